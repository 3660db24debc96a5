apiVersion: v1
kind: ConfigMap
metadata: {name: plain}
data: {from: plain}
