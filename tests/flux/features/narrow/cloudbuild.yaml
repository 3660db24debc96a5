apiVersion: v1
kind: ConfigMap
metadata: {name: no-default-ignores}
