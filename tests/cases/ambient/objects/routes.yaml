# cart is behind the waypoint, and plain is behind none.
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
metadata: {name: bound, namespace: books-old, labels: {istio.io/use-waypoint: waypoint}}
spec:
  selector: {app: bound}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: free, namespace: books-old}
spec:
  selector: {app: free}
  ports: [{name: http, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: held, namespace: books}
spec:
  parentRefs: [{kind: Service, group: "", name: cart}]
  rules: [{timeouts: {request: 1s}, backendRefs: [{name: cart, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: waiting, namespace: books}
spec:
  parentRefs: [{kind: Service, group: "", name: plain}]
  rules: [{timeouts: {request: 1s}, backendRefs: [{name: plain, port: 80}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: waiting-istio, namespace: books}
spec:
  hosts: [plain]
  exportTo: [.]
  http: [{timeout: 1s, route: [{destination: {host: plain}}]}]
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TCPRoute
metadata: {name: stream, namespace: books}
spec:
  parentRefs: [{kind: Service, group: "", name: plain}]
  rules: [{backendRefs: [{name: plain, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: consumer, namespace: books}
spec:
  parentRefs: [{kind: Service, group: "", name: catalogue, namespace: films}]
  rules: [{timeouts: {request: 1s}, backendRefs: [{name: catalogue, namespace: films, port: 80}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: consumer-istio, namespace: books}
spec:
  hosts: [catalogue.films.svc.cluster.local]
  exportTo: [.]
  http: [{timeout: 1s, route: [{destination: {host: catalogue.films.svc.cluster.local}}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: old-consumer, namespace: books-old}
spec:
  hosts: [catalogue.films.svc.cluster.local]
  exportTo: [.]
  http: [{timeout: 1s, route: [{destination: {host: catalogue.films.svc.cluster.local}}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: lends, namespace: books}
spec:
  hosts: [cart]
  exportTo: [.]
  http: [{timeout: 1s, route: [{destination: {host: catalogue.films.svc.cluster.local}}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: old-lends, namespace: books-old}
spec:
  hosts: [bound]
  exportTo: [.]
  http: [{timeout: 1s, route: [{destination: {host: catalogue.films.svc.cluster.local}}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: old-private, namespace: books-old}
spec:
  hosts: [free]
  exportTo: [.]
  http: [{timeout: 1s, route: [{destination: {host: catalogue.films.svc.cluster.local}}]}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: outside, namespace: books}
spec:
  hosts: [b.partner.example]
  exportTo: [.]
  resolution: DNS
  ports: [{number: 443, name: tls, protocol: TLS}]
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: pool, namespace: books}
spec:
  host: b.partner.example
  exportTo: [.]
  trafficPolicy: {connectionPool: {tcp: {maxConnections: 64}}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: held-pool, namespace: books}
spec:
  host: cart
  exportTo: [.]
  trafficPolicy: {connectionPool: {tcp: {maxConnections: 64}}}
---
apiVersion: v1
kind: Service
metadata: {name: far, namespace: books, labels: {istio.io/use-waypoint: shared, istio.io/use-waypoint-namespace: edge}}
spec:
  selector: {app: far}
  ports: [{name: http, port: 80}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: private, namespace: books}
spec:
  hosts: [far]
  exportTo: [.]
  http: [{timeout: 1s, route: [{destination: {host: far}}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: lends-egress, namespace: books}
spec:
  hosts: [cart]
  exportTo: [.]
  http: [{timeout: 1s, route: [{destination: {host: cart}}], mirror: {host: b.partner.example}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: for-egress, namespace: books}
spec:
  hosts: [b.partner.example]
  exportTo: [.]
  http: [{timeout: 1s, route: [{destination: {host: b.partner.example}}]}]
