---
# For a mesh that has none. A waypoint ignores the deny-all of pods.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: waypoint-deny-all, namespace: demarc-e2e}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]
