apiVersion: v1
kind: ConfigMap
metadata: {name: both}
data: {from: both}
