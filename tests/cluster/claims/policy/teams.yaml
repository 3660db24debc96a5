apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: test}
spec:
  platform: {authority: platform, namespaces: [istio-system]}
  precedence: [security, platform, data, ml]
  enrollment: [{istio-injection: enabled}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: security}
spec:
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: security}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: data}
spec:
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: data}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: ml}
spec:
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: ml}]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  namespaces: [shop, "shop-pr-*"]
