apiVersion: example.org/v1
kind: Widget
metadata: {name: 'variables-${NESTED}'}
spec:
  order: ['${INLINE}', '${LATER}']
  defaults: ['${UNSET:=a}', '${UNSET:-b}', '${UNSET=c}', '${EMPTY:=d}', '${INLINE:=e}', '${UNSET:=${INLINE}}', '${INLINE:+f}']
  escapes: ['$${INLINE}', '$INLINE', 'a$$b', '$$$${INLINE}', 'a$', '$(INLINE)']
  functions: ['${HOST,,}', '${HOST^^}', '${HOST,}', '${HOST:4}', '${HOST:4:4}', '${HOST%.*}', '${HOST%%.*}', '${HOST#*.}', '${HOST##*.}', '${HOST/./-}', '${HOST//./-}', '${#HOST}']
  types: ['${NUMBER}', '${FLAG}', '${OCTAL}', '${LIST}', '${Q}${NUMBER}${Q}', '${LINES}']
  ${INLINE}: key
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: annotated, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
spec: {value: '${INLINE}'}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: labelled, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
spec: {value: '${INLINE}'}
