# The shared gateway that the policy grants as istio-ingress/public.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: public
  namespace: istio-ingress
spec:
  selector:
    istio: ingress
  servers:
    - port: {number: 443, name: https, protocol: HTTPS}
      hosts: ["*.example.com"]
      tls: {mode: SIMPLE, credentialName: public-tls}
    - port: {number: 80, name: http, protocol: HTTP}
      hosts: ["*.example.com"]
      tls: {httpsRedirect: true}
---
# The deny-all covers the gateway too, and its callers have no mesh identity.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: public
  namespace: istio-ingress
spec:
  selector:
    matchLabels:
      istio: ingress
  rules:
    - {}
