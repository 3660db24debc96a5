# Listing payments/api under shop's dependencies lets no request in. This does.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: api
  namespace: payments
spec:
  selector:
    matchLabels: {app: api}
  rules:
    - from:
        - source:
            principals: [cluster.local/ns/shop/sa/web]
