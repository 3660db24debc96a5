apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: all, namespace: books}
spec:
  host: "*.partner.example"
  exportTo: ["."]
  trafficPolicy: {loadBalancer: {localityLbSetting: {failoverPriority: [topology.kubernetes.io/zone]}}, outlierDetection: {consecutive5xxErrors: 3}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: split, namespace: books}
spec:
  host: "split.partner.example"
  exportTo: ["."]
  trafficPolicy: {loadBalancer: {localityLbSetting: {failoverPriority: [topology.kubernetes.io/zone]}}, outlierDetection: {consecutive5xxErrors: 3}}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: labelled, namespace: books}
spec:
  hosts: [labelled.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints:
    - {address: a.partner.example, labels: {topology.istio.io/locality: west}}
    - {address: b.partner.example, labels: {topology.istio.io/locality: east}}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: draining, namespace: books}
spec:
  hosts: [draining.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints:
    - {address: a.partner.example, labels: {istio.io/draining: "true"}}
    - {address: b.partner.example}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: west, namespace: books}
spec:
  hosts: [split.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints:
    - {address: a.partner.example, locality: west/1}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: east, namespace: books}
spec:
  hosts: [split.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints:
    - {address: b.partner.example, locality: east/1}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: near, namespace: books}
spec:
  hosts: [together.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints:
    - {address: a.partner.example, locality: west/1}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: nearer, namespace: books}
spec:
  hosts: [together.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints:
    - {address: b.partner.example, locality: west/1}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: alone, namespace: films, annotations: {networking.istio.io/traffic-distribution: PreferClose}}
spec:
  hosts: [alone.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints: [{address: a.partner.example, locality: west/1}, {address: b.partner.example, locality: east/1}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: local, namespace: films, annotations: {networking.istio.io/traffic-distribution: PreferClose}}
spec:
  hosts: [local.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints: [{address: a.partner.example, locality: west/1}, {address: b.partner.example, locality: west/1}]
