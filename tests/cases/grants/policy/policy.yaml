apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: grants}
spec:
  platform: {authority: platform, namespaces: [istio-ingress]}
  precedence: [platform]
  rules:
    route/timeout: {mode: "off"}
    isolation/gateway: {selectorScope: mesh}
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
  namespaces: [shop, "shop-pr-*"]
  ownNamespaces: shared
  hosts:
    - {host: shop.example.com, namespaces: [shop]}
    - "*.preview.example.com"
    - {host: api.example.com, paths: [/shop]}
  gateways: [istio-ingress/public]
  kinds: [Gateway.networking.istio.io, Gateway.gateway.networking.k8s.io]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: payments}
spec:
  namespaces: [payments, payments-test, shop-admin]
  hosts: [pay.example.com, {host: api.example.com, paths: [/shopping, /pay]}]
  gateways: [istio-ingress/public]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: lab}
spec:
  namespaces: [lab]
  hosts: [{host: "*", paths: [/notebook/lab]}]
  gateways: [istio-ingress/public]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: any-host}
spec:
  reason: The notebook controller writes no other host.
  rules: [isolation/host]
  subjects: [{kind: ServiceAccount, namespace: notebooks, name: controller}]
  fields: ["$.spec.hosts[*]"]
  values: ["*"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: short-names}
spec:
  reason: The notebook controller names a Service by its namespace.
  rules: [isolation/destination]
  subjects: [{kind: ServiceAccount, namespace: notebooks, name: controller}]
  values: ["*.$namespace"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: database-port}
spec:
  reason: The database has TLS of its own.
  rules: ["baseline/*"]
  match: {namespaces: [payments]}
  annotations: [traffic.sidecar.istio.io/excludeOutboundPorts]
  values: ["54*"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: cost-label}
spec:
  reason: The cost report labels every Service.
  rules: [zone/platform]
  subjects: [{kind: ServiceAccount, namespace: costs, name: labeller}]
  labels: ["cost.example.com/*"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: no-hostnames}
spec:
  reason: The route is on the tenant's own gateway.
  rules: [isolation/host]
  match: {namespaces: [shop], names: [any-host]}
  fields: ["$.spec.hostnames"]
  values: [""]
