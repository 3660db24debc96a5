apiVersion: v1
kind: ConfigMap
metadata: {name: above-b}
