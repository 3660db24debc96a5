apiVersion: v1
kind: Namespace
metadata:
  name: payments
  labels:
    istio-injection: enabled
