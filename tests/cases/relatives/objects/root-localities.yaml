apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: east, namespace: books}
spec:
  hosts: [split.partner.example]
  exportTo: [.]
  resolution: DNS
  ports: [{number: 443, name: tls, protocol: TLS}]
  endpoints: [{address: east.partner.example, locality: east}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: west, namespace: books}
spec:
  hosts: [split.partner.example]
  exportTo: [.]
  resolution: DNS
  ports: [{number: 443, name: tls, protocol: TLS}]
  endpoints: [{address: west.partner.example, locality: west}]
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: priorities, namespace: istio-system}
spec:
  host: "*.partner.example"
  trafficPolicy:
    loadBalancer: {localityLbSetting: {failoverPriority: [topology.kubernetes.io/region]}}
