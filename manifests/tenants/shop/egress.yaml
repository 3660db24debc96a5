# A granted outside host. Without exportTo, this would open it to the whole mesh.
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata:
  name: partner
  namespace: shop
spec:
  hosts: [api.partner.example]
  exportTo: ["."]
  resolution: DNS
  ports:
    - {number: 443, name: tls, protocol: TLS}
