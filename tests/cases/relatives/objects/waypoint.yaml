apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: theirs, namespace: films, labels: {istio.io/use-waypoint: shared, istio.io/use-waypoint-namespace: istio-egress}}
spec:
  hosts: [api.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: same, namespace: books, labels: {istio.io/use-waypoint: shared, istio.io/use-waypoint-namespace: istio-egress}}
spec:
  hosts: [api.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: other, namespace: books, labels: {istio.io/use-waypoint: shared, istio.io/use-waypoint-namespace: istio-egress}}
spec:
  hosts: [api.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints: [{address: test.partner.example}]
---
apiVersion: v1
kind: Namespace
metadata: {name: films, labels: {istio.io/dataplane-mode: ambient}}
