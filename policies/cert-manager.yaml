# yaml-language-server: $schema=../schema/policy.json
#
# An Exception lifts the rules that it names, for the writers and objects that it names.
# Delete this file if you do not use cert-manager's HTTP-01 solver.
#
# For each challenge cert-manager creates a Pod, a Service, and an Ingress or an HTTPRoute
# in the Certificate's namespace. They are matched by label: their names are generated
# (cm-acme-http-solver-*), and do not exist yet when demarc decides what to patch.
# Anyone can copy a label, so it is `subjects` that makes these Exceptions safe.
#
# A tenant's solver Service and Ingress need no Exception. isolation/* is not lifted, so
# a tenant can answer a challenge only for its own hosts, on its own gateways.
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: cert-manager-solver-pod
spec:
  reason: cert-manager annotates its solver Pod with sidecar.istio.io/inject=false.
  rules: [baseline/injection]
  subjects:
    - {kind: ServiceAccount, namespace: cert-manager, name: cert-manager}
  match:
    kinds: [Pod]
    selector:
      matchLabels: {acme.cert-manager.io/http01-solver: "true"}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: cert-manager-solver-route
spec:
  reason: cert-manager's solver HTTPRoute has no timeout, and no setting adds one.
  # zone/unknown-writer only records by default. Lifting it lets you enforce it later.
  rules: [route/timeout, zone/unknown-writer]
  subjects:
    - {kind: ServiceAccount, namespace: cert-manager, name: cert-manager}
  match:
    kinds: [HTTPRoute.gateway.networking.k8s.io]
    selector:
      matchLabels: {acme.cert-manager.io/http01-solver: "true"}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: cert-manager-gateway-solver
spec:
  reason: The shared gateway's certificates are solved beside it, in the platform zone.
  rules: [zone/platform]
  subjects:
    - {kind: ServiceAccount, namespace: cert-manager, name: cert-manager}
  match:
    namespaces: [istio-ingress]
    kinds: [Service, HTTPRoute.gateway.networking.k8s.io]
    selector:
      matchLabels: {acme.cert-manager.io/http01-solver: "true"}
