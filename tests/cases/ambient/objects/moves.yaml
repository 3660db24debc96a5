# Namespaces with sidecars. Only books-ready has a waypoint to take over its DENY.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: no-debug, namespace: istio-system}
spec:
  action: DENY
  rules: [{to: [{operation: {paths: [/debug]}}]}]
---
apiVersion: v1
kind: Namespace
metadata: {name: books, labels: {istio-injection: enabled}}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: books}
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: no-admin, namespace: books}
spec:
  action: DENY
  selector: {matchLabels: {app: cart}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: v1
kind: Namespace
metadata: {name: books-routes, labels: {istio-injection: enabled}}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: books-routes}
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: slow, namespace: books-routes}
spec:
  parentRefs: [{kind: Service, group: "", name: cart}]
  rules: [{timeouts: {request: 1s}, backendRefs: [{name: cart, port: 80}]}]
---
apiVersion: v1
kind: Namespace
metadata: {name: books-ready, labels: {istio-injection: enabled}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: waypoint, namespace: books-ready}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: books-ready, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: no-admin, namespace: books-ready}
spec:
  action: DENY
  selector: {matchLabels: {app: cart}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: no-admin-at-waypoint, namespace: books-ready}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: cart}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: v1
kind: Namespace
metadata: {name: books-other, labels: {istio-injection: enabled}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: waypoint, namespace: books-other}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: books-other, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: no-admin, namespace: books-other}
spec:
  action: DENY
  selector: {matchLabels: {app: cart}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: no-films, namespace: books-other}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: cart}]
  rules: [{from: [{source: {namespaces: [films]}}]}]
