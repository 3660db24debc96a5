# A route inside the mesh: its parent is the tenant's own Service.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: api
  namespace: payments
spec:
  parentRefs:
    - {group: "", kind: Service, name: api}
  rules:
    - timeouts: {request: 5s}
      backendRefs:
        - {name: api, port: 80}
