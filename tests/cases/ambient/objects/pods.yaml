# books and films are in ambient mode, and books-old has sidecars.
apiVersion: v1
kind: Namespace
metadata: {name: books, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: v1
kind: Namespace
metadata: {name: films, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: v1
kind: Namespace
metadata: {name: books-old, labels: {istio-injection: enabled}}
---
apiVersion: v1
kind: Pod
metadata: {name: declines, namespace: books, labels: {sidecar.istio.io/inject: "false"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: asks, namespace: books, labels: {sidecar.istio.io/inject: "true"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: revision, namespace: books, labels: {istio.io/rev: default}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: allowed, namespace: films, labels: {sidecar.istio.io/inject: "true"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: allowed-proxy-id, namespace: films, labels: {sidecar.istio.io/inject: "true"}}
spec:
  containers: [{name: app, image: app}]
  securityContext: {runAsUser: 1337}
---
apiVersion: v1
kind: Pod
metadata: {name: proxy-id, namespace: books}
spec:
  containers: [{name: app, image: app}]
  securityContext: {runAsUser: 1337}
---
apiVersion: v1
kind: Pod
metadata: {name: old-proxy-id, namespace: books-old}
spec:
  containers: [{name: app, image: app}]
  securityContext: {runAsUser: 1337}
---
apiVersion: v1
kind: Pod
metadata: {name: old-picks, namespace: books-old, labels: {sidecar.istio.io/inject: "false", istio.io/dataplane-mode: ambient}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: excludes, namespace: books, annotations: {traffic.sidecar.istio.io/excludeOutboundPorts: "80"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: status, namespace: books, annotations: {sidecar.istio.io/status: "{}"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: dns, namespace: books, annotations: {ambient.istio.io/dns-capture: "false"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: old-dns, namespace: books-old, annotations: {ambient.istio.io/dns-capture: "false"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: docker, namespace: books, annotations: {istio.io/reroute-virtual-interfaces: docker0}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: every-interface, namespace: books, annotations: {istio.io/reroute-virtual-interfaces: "docker0, eth+"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: marked, namespace: books, labels: {security.istio.io/tlsMode: istio}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: marked-waypoint, namespace: books}
spec:
  gatewayClassName: istio-waypoint
  listeners: [{name: mesh, port: 15008, protocol: HBONE}]
  infrastructure: {labels: {security.istio.io/tlsMode: istio}}
