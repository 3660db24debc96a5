---
# For a mesh that has none. It goes into Git, or `drift` would report it as an orphan.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: deny-all, namespace: demarc-e2e}
spec: {}
