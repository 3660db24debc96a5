apiVersion: v1
kind: ConfigMap
metadata: {name: variables, namespace: loops}
data: {INLINE: map, LATER: map, HOST: Web.shop.example, NUMBER: '3', FLAG: 'yes', OCTAL: '010', LINES: "a\nb\n", LIST: '[a, b]', Q: '"'}
---
apiVersion: v1
kind: Secret
metadata: {name: variables, namespace: loops}
type: Opaque
data: {LATER: c2VjcmV0}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: values, namespace: loops}
data:
  values.yaml: '{shown: {first: first, second: first, inline: first}}'
  second.yaml: '{shown: {second: second, later: second}}'
  word: target
  number: '1000000'
  quoted: '"3"'
  list: '{a,b}'
  literal: 'a,b={c}\d'
