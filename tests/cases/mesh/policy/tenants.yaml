# One grant of every shape.
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: books
spec:
  contact: "#books"
  namespaces: [books, books-dev, "books-pr-*"]
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: "books-*"}
    - {kind: Group, name: books-team}
    - {kind: User, name: "*@books.example"}
  hosts: [books.example.com, "*.books.example.com", "*.read.example.com"]
  gateways:
    - edge/web
    - {name: edge/b2b, hosts: [api.books.example.com, "*.eu.read.example.com"]}
    - {name: edge/l4, ports: [5432, 6379]}
    - {name: edge/mixed, hosts: [db.books.example.com], ports: [5432]}
  egress: [api.isbn.example, "*.covers.example", 203.0.113.0/24, "2001:db8:1::/48"]
  dependencies: [billing/invoices]
---
# No egress and no dependencies; a wildcard carved out of one that books holds.
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: billing
spec:
  contact: "#billing"
  namespaces: [billing]
  subjects:
    - {kind: Group, name: billing-team}
  hosts: [billing.example.com, "*.pay.books.example.com"]
  gateways: [edge/web]
---
# Any outside name, some platform-only kinds, patches and allowed values.
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: research
spec:
  namespaces: [research]
  subjects:
    - {kind: Group, name: research-team}
  egress: ["*"]
  kinds:
    - Sidecar.networking.istio.io
    - PeerAuthentication.security.istio.io
    - RequestAuthentication.security.istio.io
    - Gateway.gateway.networking.k8s.io
  rules:
    route/timeout: {default: 20s}
    route/grpc: {mode: "off"}
    isolation/export: {default: private}
    baseline/injection:
      allow: {istio.io/use-waypoint: [none]}
    baseline/capture:
      allow: {traffic.sidecar.istio.io/excludeOutboundPorts: ["3306", "90*"]}
    baseline/proxy:
      allow: {inject.istio.io/templates: [grpc-agent]}
---
# Lets the isolation rules be seen alone on a GRPCRoute.
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: grpc-streams
spec:
  rules: [route/grpc]
  match: {namespaces: [books], names: [stream]}
  reason: The route carries long-lived streams.
