apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  contact: "#shop"
  namespaces: [shop]
  hosts: [shop.example.com]
  gateways: [istio-ingress/public]
