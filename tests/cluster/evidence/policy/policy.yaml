apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: evidence}
spec:
  platform: {authority: platform}
  precedence: [platform]
  provenance: {stamp: true}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: "*"}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  namespaces: ["shop-*"]
  subjects: [{kind: Group, name: shop-team}]
  hosts: [shop.example.com]
  gateways: [istio-system/public]
  rules:
    route/timeout: {default: 15s}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: bank}
spec:
  namespaces: ["bank-*"]
  subjects: [{kind: Group, name: shop-team}]
  rules:
    provenance/commit: {mode: enforce}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: annotations}
spec:
  authority: platform
  match: {kinds: [VirtualService.networking.istio.io], names: [shared]}
  annotations: ["*"]
  fields: ["$.spec.http[*].retries"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: settings}
spec:
  authority: shop
  match: {kinds: [ConfigMap], namespaces: ["shop-*"], names: [settings]}
