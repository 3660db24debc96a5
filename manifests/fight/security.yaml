# What security's loop applies. Its claim pod-security covers this label.
apiVersion: v1
kind: Namespace
metadata:
  name: shop-pr-1
  labels:
    pod-security.kubernetes.io/enforce: restricted
