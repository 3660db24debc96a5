apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: seams}
spec:
  platform: {authority: platform, namespaces: [istio-system]}
  precedence: [platform]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  contact: "#shop"
  namespaces: [shop, shop-old]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: draining}
spec:
  rules: [seam/quota]
  match: {namespaces: [shop-old]}
  reason: Nothing is to come back there.
