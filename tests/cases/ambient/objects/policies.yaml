# cart and web are behind the waypoint, and plain is behind none.
apiVersion: v1
kind: Namespace
metadata: {name: books, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: v1
kind: Namespace
metadata: {name: books-old, labels: {istio-injection: enabled}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: waypoint, namespace: books}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: books, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: plain, namespace: books}
spec:
  selector: {app: plain}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: books, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: twin, namespace: books, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: twin}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: twin-direct, namespace: books}
spec:
  selector: {app: twin}
  ports: [{name: http, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: public, namespace: books}
spec:
  parentRefs: [{name: public, namespace: edge}]
  hostnames: [books.example.com]
  rules: [{timeouts: {request: 1s}, backendRefs: [{name: web, port: 80}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: path, namespace: books}
spec:
  action: DENY
  selector: {matchLabels: {app: plain}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: old-path, namespace: books-old}
spec:
  action: DENY
  selector: {matchLabels: {app: plain}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: custom, namespace: books}
spec:
  action: CUSTOM
  provider: {name: sso}
  selector: {matchLabels: {app: plain}}
  rules: [{}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: header, namespace: books}
spec:
  action: DENY
  rules: [{when: [{key: 'request.headers[x-debug]', values: ['*']}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: port, namespace: books}
spec:
  action: DENY
  selector: {matchLabels: {app: plain}}
  rules: [{to: [{operation: {ports: ["9000"]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: of-gateway, namespace: books}
spec:
  action: DENY
  selector: {matchLabels: {gateway.networking.k8s.io/gateway-name: own}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: of-waypoint, namespace: books}
spec:
  action: DENY
  selector: {matchLabels: {gateway.networking.k8s.io/gateway-name: waypoint}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: class, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: GatewayClass, group: gateway.networking.k8s.io, name: istio-waypoint}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: held, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: cart}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: waiting, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: plain}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: published, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: web}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: twin, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: twin}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: callers, namespace: books}
spec:
  action: DENY
  selector: {matchLabels: {app: cart}}
  rules: [{from: [{source: {namespaces: [films]}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: own, namespace: books}
spec:
  gatewayClassName: istio
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: of-no-gateway, namespace: books}
spec:
  action: DENY
  selector: {matchLabels: {gateway.networking.k8s.io/gateway-name: later}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: by-version, namespace: books}
spec:
  action: DENY
  selector: {matchLabels: {version: v1}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: only-waypoint, namespace: books}
spec:
  action: DENY
  selector: {matchLabels: {app: cart}}
  rules: [{from: [{source: {notPrincipals: [cluster.local/ns/books/sa/waypoint]}}]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: twin-get, namespace: books}
spec:
  targetRefs: [{kind: Service, group: "", name: twin}]
  rules: [{from: [{source: {namespaces: [books]}}], to: [{operation: {methods: [GET]}}]}]
---
apiVersion: v1
kind: Service
metadata: {name: stream, namespace: books, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: stream}
  ports: [{name: tcp, port: 80}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: on-stream, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: stream}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: v1
kind: Service
metadata: {name: ingress, namespace: books, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: ingress}
  ports: [{name: http, port: 80}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: by-ingress, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: ingress}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: v1
kind: Service
metadata: {name: delegate, namespace: books, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: delegate}
  ports: [{name: http, port: 80}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: by-delegate, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: delegate}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: v1
kind: Service
metadata: {name: entry, namespace: books, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: entry}
  ports: [{name: http, port: 80}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: by-entry, namespace: books}
spec:
  action: DENY
  targetRefs: [{kind: Service, group: "", name: entry}]
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: books}
spec:
  rules: [{host: books.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: ingress}}}]}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: root, namespace: books}
spec: {hosts: [books.example.com], gateways: [edge/public], http: [{delegate: {name: leaf}}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: leaf, namespace: books}
spec: {http: [{timeout: 1s, route: [{destination: {host: delegate}}]}]}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: second, namespace: books}
spec: {hosts: [second.books.svc.cluster.local], exportTo: [.], resolution: STATIC, workloadSelector: {labels: {app: entry}}}
