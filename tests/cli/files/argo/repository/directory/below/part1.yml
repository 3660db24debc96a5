apiVersion: v1
kind: ConfigMap
metadata: {name: part}
data: {from: part}
