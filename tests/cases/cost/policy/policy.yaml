apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: mesh}
spec:
  platform: {authority: platform, namespaces: [edge]}
  precedence: [platform]
  rules:
    "isolation/*": {mode: enforce}
    isolation/cost: {maxSubsets: 5, maxPorts: 2, maxHosts: 3, maxRoutes: 6, maxKiB: 1}
    route/subsets: {mode: "off"}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec: {subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: books}
spec:
  namespaces: [books]
  hosts: ["*.books.example.com"]
  gateways: [edge/web]
  dependencies: [billing/invoices]
