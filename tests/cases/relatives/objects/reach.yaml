apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: ledger, namespace: books}
spec:
  hosts: [ledger.books.svc.cluster.local]
  exportTo: ["."]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DNS
  endpoints:
    - {address: a.partner.example, locality: west/1}
    - {address: b.partner.example, locality: east/1}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: short, namespace: books}
spec:
  host: ledger
  exportTo: ["."]
  trafficPolicy: {loadBalancer: {localityLbSetting: {failoverPriority: [topology.kubernetes.io/zone]}}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: private, namespace: films}
spec:
  host: "*.cdn.partner.example"
  exportTo: ["."]
  trafficPolicy: {outlierDetection: {consecutive5xxErrors: 3}}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: exported, namespace: istio-egress}
spec:
  hosts: ["*.cdn.partner.example"]
  ports: [{number: 443, name: tls, protocol: TLS}]
  resolution: DYNAMIC_DNS
