apiVersion: v1
kind: ConfigMap
metadata: {name: chart}
data: {from: chart}
