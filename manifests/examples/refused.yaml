# Refused: pay.example.com belongs to payments, and the route has no timeout.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: checkout
  namespace: shop
spec:
  hosts: [pay.example.com]
  gateways: [istio-ingress/public]
  http:
    - name: checkout
      route:
        - destination: {host: web}
