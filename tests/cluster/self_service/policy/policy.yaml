apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: self-service}
spec:
  platform: {authority: platform}
  precedence: [platform]
  rules:
    provenance/orphan: {mode: enforce}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: "*"}
    - {kind: ServiceAccount, namespace: argocd, name: "*"}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  namespaces: [shop]
  hosts: [shop.example.com]
  rules:
    route/timeout: {mode: warn}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: books}
spec:
  namespaces: ["books-*"]
  rules:
    route/timeout: {default: 15s}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: zzzbank}
spec:
  contact: "#zzzcontact"
  namespaces: [zzzvault]
  hosts: [zzzhost.shop.example.com]
