# istiod keeps each ServiceEntry to its namespace.
apiVersion: v1
kind: ConfigMap
metadata: {name: istio, namespace: istio-system}
data:
  mesh: "serviceEntryVisibility: {defaultVisibility: NAMESPACE}"
---
apiVersion: v1
kind: Namespace
metadata: {name: books, labels: {istio.io/dataplane-mode: ambient, istio.io/use-waypoint: main}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: main, namespace: books}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: v1
kind: Namespace
metadata: {name: films, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: shared, namespace: books}
spec:
  hosts: [api.partner.example]
  exportTo: [.]
  resolution: DNS
  ports: [{number: 443, name: tls, protocol: TLS}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: on-shared, namespace: books, labels: {istio.io/use-waypoint: shared, istio.io/use-waypoint-namespace: edge}}
spec:
  hosts: [b.partner.example]
  exportTo: [.]
  resolution: DNS
  ports: [{number: 443, name: tls, protocol: TLS}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: plain, namespace: books}
spec:
  hosts: [plain.books.svc.cluster.local]
  exportTo: [.]
  resolution: STATIC
  ports: [{number: 443, name: tls, protocol: TLS}]
  endpoints: [{address: 192.0.2.100}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: tunnel, namespace: books, labels: {networking.istio.io/tunnel: http}}
spec:
  hosts: [tunnel.books.svc.cluster.local]
  exportTo: [.]
  resolution: STATIC
  ports: [{number: 443, name: tls, protocol: TLS}]
  endpoints: [{address: 192.0.2.100}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: redirected, namespace: books, annotations: {ambient.istio.io/redirection: enabled}}
spec:
  hosts: [redirected.books.svc.cluster.local]
  exportTo: [.]
  resolution: STATIC
  ports: [{number: 443, name: tls, protocol: TLS}]
  endpoints: [{address: 192.0.2.100}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: behind, namespace: books}
spec:
  hosts: [behind.books.svc.cluster.local]
  exportTo: [.]
  resolution: STATIC
  ports: [{number: 443, name: tls, protocol: TLS}]
  endpoints: [{address: 192.0.2.100, labels: {istio.io/use-waypoint: waypoint}}]
---
apiVersion: v1
kind: Namespace
metadata: {name: books-all, labels: {istio.io/dataplane-mode: ambient, istio.io/use-waypoint: waypoint}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: waypoint, namespace: books-all, labels: {istio.io/waypoint-for: all}}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: follows, namespace: books-all}
spec:
  hosts: [c.partner.example]
  exportTo: [.]
  resolution: STATIC
  ports: [{number: 443, name: tls, protocol: TLS}]
  endpoints: [{address: 192.0.2.100}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: declines, namespace: books-all}
spec:
  hosts: [d.partner.example]
  exportTo: [.]
  resolution: STATIC
  ports: [{number: 443, name: tls, protocol: TLS}]
  endpoints: [{address: 192.0.2.100, labels: {istio.io/use-waypoint: none}}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: served, namespace: istio-system, labels: {istio.io/use-waypoint: demarc-egress}}
spec:
  hosts: [served.partner.example]
  resolution: DNS
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: shadows, namespace: books}
spec:
  hosts: [served.partner.example]
  exportTo: [.]
  resolution: DNS
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: unallowed, namespace: books}
spec:
  hosts: [served.partner.example]
  exportTo: [.]
  resolution: DNS
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: to-partner, namespace: books}
spec:
  targetRefs: [{kind: ServiceEntry, group: networking.istio.io, name: shadows}]
  rules: [{from: [{source: {namespaces: [books]}}]}]
