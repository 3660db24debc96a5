apiVersion: v1
kind: ConfigMap
metadata: {name: defaults}
data: {value: '${UNSET:=default}'}
