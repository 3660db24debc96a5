# The baseline has reached books, and not its previews. films has sidecars, and its pods may pick ambient mode.
apiVersion: v1
kind: Namespace
metadata: {name: books, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: demarc-baseline, namespace: books}
spec: {podSelector: {}}
---
apiVersion: v1
kind: Namespace
metadata: {name: books-pr-1, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: v1
kind: Namespace
metadata: {name: books-pr-2, labels: {istio-injection: enabled}}
---
apiVersion: v1
kind: Namespace
metadata: {name: films, labels: {istio-injection: enabled}}
---
apiVersion: v1
kind: Pod
metadata: {name: limited, namespace: books}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: unlimited, namespace: books-pr-1}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: with-sidecar, namespace: books-pr-2}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: no-admin, namespace: films}
spec:
  action: DENY
  selector: {matchLabels: {app: guarded}}
  rules: [{to: [{operation: {paths: [/admin]}}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: picks, namespace: films, labels: {app: open, istio.io/dataplane-mode: ambient, sidecar.istio.io/inject: "false"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: loses-policy, namespace: films, labels: {app: guarded, istio.io/dataplane-mode: ambient, sidecar.istio.io/inject: "false"}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: no-proxy, namespace: films, labels: {app: open, istio.io/dataplane-mode: ambient, sidecar.istio.io/inject: "false"}, annotations: {sidecar.istio.io/status: "{}"}}
spec:
  containers: [{name: istio-proxy, image: "istio/proxyv2:1"}]
