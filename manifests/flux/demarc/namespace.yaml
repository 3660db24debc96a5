apiVersion: v1
kind: Namespace
metadata:
  name: demarc-system
  labels:
    istio-injection: disabled
    pod-security.kubernetes.io/enforce: restricted
