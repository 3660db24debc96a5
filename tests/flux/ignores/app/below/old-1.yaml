apiVersion: v1
kind: ConfigMap
metadata: {name: old-1}
