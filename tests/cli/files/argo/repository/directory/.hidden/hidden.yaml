apiVersion: v1
kind: ConfigMap
metadata: {name: hidden}
data: {from: hidden}
