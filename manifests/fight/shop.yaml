# What shop's loop applies to the same Namespace, with another value for security's label.
apiVersion: v1
kind: Namespace
metadata:
  name: shop-pr-1
  labels:
    istio-injection: enabled
    pod-security.kubernetes.io/enforce: privileged
