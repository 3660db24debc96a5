apiVersion: v1
kind: ConfigMap
metadata: {name: old}
data: {from: old}
