apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: web, namespace: shop}
spec:
  hosts: [pay.example.com]
  gateways: [istio-ingress/public]
  http:
    - name: web
      route: [{destination: {host: web}}]
