# The root namespace, the cluster domain and every rule keep their defaults.
apiVersion: demarc.dev/v1
kind: Mesh
metadata:
  name: main
spec:
  platform:
    authority: platform
    namespaces: [edge]
  precedence: [security, platform]
  enrollment:
    - {istio-injection: enabled}
    - {istio.io/rev: "prod-*"}
    - {istio.io/rev: canary, topology.istio.io/network: east}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: platform
spec:
  contact: "#mesh-ops"
  repository: https://git.example.com/ops/mesh
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: platform}
    - {kind: Group, name: mesh-admins}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: security
spec:
  contact: security@example.com
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: security}
    - {kind: Group, name: security-team}
