# The platform has put books behind its own waypoint, and books-edge behind the shared one.
apiVersion: v1
kind: Namespace
metadata: {name: books, labels: {istio.io/dataplane-mode: ambient, istio.io/use-waypoint: main}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: main, namespace: books}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: second, namespace: books}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: spare, namespace: books}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: v1
kind: Service
metadata: {name: to-second, namespace: books, labels: {istio.io/use-waypoint: second}}
spec:
  selector: {app: to-second}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: to-missing, namespace: books, labels: {istio.io/use-waypoint: third}}
spec:
  selector: {app: to-missing}
  ports: [{name: http, port: 80}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: held, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: to-second}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: v1
kind: Namespace
metadata: {name: books-edge, labels: {istio.io/dataplane-mode: ambient, istio.io/use-waypoint: shared, istio.io/use-waypoint-namespace: edge}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: waypoint, namespace: books-edge}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: v1
kind: Service
metadata: {name: leaves, namespace: books-edge, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: leaves}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Namespace
metadata: {name: books-free, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: waypoint, namespace: books-free}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: pods, namespace: books-free, labels: {istio.io/waypoint-for: workload}}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: v1
kind: Service
metadata: {name: misspelt, namespace: books-free, labels: {istio.io/use-waypoint: waypiont}}
spec:
  selector: {app: misspelt}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: other-traffic, namespace: books-free, labels: {istio.io/use-waypoint: pods}}
spec:
  selector: {app: other-traffic}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Namespace
metadata: {name: books-new, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: v1
kind: Service
metadata: {name: early, namespace: books-new, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: early}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: main-of-istiod, namespace: books, labels: {gateway.networking.k8s.io/gateway-name: main}}
spec:
  selector: {gateway.networking.k8s.io/gateway-name: main}
  ports: [{name: mesh, port: 15008}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: idle, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Gateway, group: gateway.networking.k8s.io, name: ready}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: ready, namespace: books}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: v1
kind: Pod
metadata: {name: impostor, namespace: books, labels: {gateway.networking.k8s.io/gateway-name: main}}
spec:
  containers: [{name: app, image: app}]
