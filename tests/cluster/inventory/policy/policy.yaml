apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: test}
spec:
  rootNamespace: istio-system
  platform: {authority: platform, namespaces: ["istio-*"]}
  precedence: [security, platform]
  rules: {route/timeout: {max: 5m}}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  contact: "#platform-help"
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: security}
spec:
  contact: "#security"
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: security}]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  contact: "#shop"
  namespaces: [shop, "shop-*"]
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: shop}]
  hosts: [shop.example.com]
  gateways: [istio-system/public]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: payments}
spec:
  contact: "#payments"
  namespaces: [payments]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: tier}
spec:
  authority: security
  match: {kinds: [Deployment.apps]}
  labels: [security.example.com/tier]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: network}
spec:
  authority: security
  match: {kinds: [NetworkPolicy.networking.k8s.io]}
---
# No test installs this kind's CRD.
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: widgets}
spec:
  authority: platform
  match: {kinds: [Widget.example.com]}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: streaming}
spec:
  rules: [route/timeout]
  match: {namespaces: [shop], names: [stream]}
  reason: A stream has no end.
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: needless}
spec:
  rules: [route/retries]
  match: {namespaces: [shop]}
  reason: The route that needed it is gone.
