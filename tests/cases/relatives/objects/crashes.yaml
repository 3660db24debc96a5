apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: dynamic, namespace: books}
spec:
  hosts: ["*.cdn.partner.example"]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DYNAMIC_DNS
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: dynamic, namespace: books}
spec:
  host: "*.cdn.partner.example"
  exportTo: ["."]
  trafficPolicy: {outlierDetection: {consecutive5xxErrors: 3}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: wider, namespace: books}
spec:
  host: "*.partner.example"
  exportTo: ["."]
  subsets: [{name: a, trafficPolicy: {portLevelSettings: [{port: {number: 443}, outlierDetection: {consecutive5xxErrors: 3}}]}}]
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: narrower, namespace: books}
spec:
  host: one.cdn.partner.example
  exportTo: ["."]
  trafficPolicy: {outlierDetection: {consecutive5xxErrors: 3}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: neighbours, namespace: films}
spec:
  host: "*.cdn.partner.example"
  exportTo: ["."]
  trafficPolicy: {outlierDetection: {consecutive5xxErrors: 3}}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: regions, namespace: books}
spec:
  hosts: [eu.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints: [{address: a.eu.partner.example, locality: west/1}, {address: b.eu.partner.example, locality: east/1}]
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: priorities, namespace: books}
spec:
  host: eu.partner.example
  exportTo: ["."]
  trafficPolicy: {loadBalancer: {localityLbSetting: {failoverPriority: [topology.kubernetes.io/zone]}}, outlierDetection: {consecutive5xxErrors: 3}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: zones, namespace: books}
spec:
  host: eu.partner.example
  exportTo: ["."]
  trafficPolicy: {loadBalancer: {zoneAwareLbSetting: {failoverPriority: [topology.kubernetes.io/zone]}}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: failover, namespace: books}
spec:
  host: eu.partner.example
  exportTo: ["."]
  trafficPolicy: {outlierDetection: {consecutive5xxErrors: 3}}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: close, namespace: books, annotations: {networking.istio.io/traffic-distribution: PreferClose}}
spec:
  hosts: [close.partner.example]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints: [{address: a.eu.partner.example, locality: west/1}, {address: b.eu.partner.example, locality: east/1}]
