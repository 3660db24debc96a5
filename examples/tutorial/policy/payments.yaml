apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: payments}
spec:
  contact: "#payments"
  namespaces: [payments]
  hosts: [pay.example.com]
  gateways: [istio-ingress/public]
