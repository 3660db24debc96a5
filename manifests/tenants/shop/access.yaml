# Opens the deny-all for one workload, to callers of one namespace.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: web
  namespace: shop
spec:
  selector:
    matchLabels: {app: web}
  rules:
    - from:
        - source:
            namespaces: [istio-ingress]
