# A mesh with both modes. Each file under objects/ says which one its namespaces are in.
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: main}
spec:
  platform: {authority: platform, namespaces: [istio-system, edge]}
  precedence: [platform]
  enrollment: [{istio-injection: enabled}, {istio.io/dataplane-mode: ambient}]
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
  namespaces: [books, "books-*"]
  hosts: [books.example.com]
  gateways: [edge/public]
  waypoints: [edge/shared]
  dependencies: [films/catalogue]
  egress: ["*.partner.example", 192.0.2.0/24]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: films}
spec:
  namespaces: [films]
  hosts: [films.example.com]
  kinds: [Gateway.gateway.networking.k8s.io]
  egress: [api.partner.example, 192.0.2.0/28]
  rules:
    baseline/injection:
      allow: {istio.io/dataplane-mode: [ambient], sidecar.istio.io/inject: ["true"]}
