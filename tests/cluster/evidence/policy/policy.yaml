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
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: joint-route}
spec:
  authority: bank
  match: {kinds: [VirtualService.networking.istio.io], namespaces: ["bank-*"], names: [joint]}
  fields: [$.spec.hosts, $.spec.http]
  lifecycle: true
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: joint-export}
spec:
  authority: platform
  match: {kinds: [VirtualService.networking.istio.io], namespaces: ["bank-*"], names: [joint]}
  fields: [$.spec.exportTo]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: operator}
spec:
  reason: An operator makes this one, with no owner reference.
  rules: [provenance/orphan]
  match: {namespaces: [shop-leftover], names: [made]}
