apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: waypoint, namespace: demarc-e2e}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: v1
kind: Service
metadata: {name: guarded, namespace: demarc-e2e, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: vault}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
# The pod sees only the waypoint's identity.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: from-waypoint, namespace: demarc-e2e}
spec:
  selector: {matchLabels: {app: vault}}
  rules: [{from: [{source: {serviceAccounts: [demarc-e2e/waypoint]}}]}]
