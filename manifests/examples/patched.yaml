# Patched: the route has no timeout, and the policy gives payments a default.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: checkout
  namespace: payments
spec:
  hosts: [pay.example.com]
  gateways: [istio-ingress/public]
  http:
    - name: checkout
      route:
        - destination: {host: api}
