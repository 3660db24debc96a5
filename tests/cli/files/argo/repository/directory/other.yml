apiVersion: v1
kind: ConfigMap
metadata: {name: other}
data: {from: other}
