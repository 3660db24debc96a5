# A granted host on a granted gateway, sent to the tenant's own service, with a timeout.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: web
  namespace: shop
spec:
  hosts: [shop.example.com]
  gateways: [istio-ingress/public]
  http:
    - name: web
      timeout: 10s
      retries: {attempts: 2}
      route:
        - destination: {host: web}
