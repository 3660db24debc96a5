# A policy at the start of its rollout. policies/ in demarc's repository is a fuller one.
apiVersion: demarc.dev/v1
kind: Mesh
metadata:
  name: fleet
spec:
  platform:
    authority: platform
    namespaces: [istio-system]
  precedence: [platform]
  mode: audit
---
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: platform
spec:
  contact: "#platform-help"
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: platform}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: shop
spec:
  contact: "#shop"
  namespaces: [shop]
  subjects:
    - {kind: ServiceAccount, namespace: shop, name: flux}
