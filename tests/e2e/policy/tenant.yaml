# This joins whatever policy the cluster has, so it sets every mode and limit that a check relies on.
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: demarc-e2e}
spec:
  namespaces: [demarc-e2e, demarc-e2e-shared]
  hosts: [demarc-e2e.test]
  gateways: [demarc-e2e-platform/public]
  rules:
    "baseline/*": {mode: enforce}
    "isolation/*": {mode: enforce}
    "route/*": {mode: enforce}
    route/timeout: {default: 1s, max: 1m}
    provenance/commit: {mode: audit}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: demarc-e2e-setup}
spec:
  reason: Whoever runs the end-to-end test acts as the platform team in its namespaces.
  rules: ["zone/*", "ownership/*", provenance/commit]
  subjects: [{kind: User, name: "${USER_NAME}"}]
  match: {namespaces: [demarc-e2e, demarc-e2e-platform, demarc-e2e-shared]}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: demarc-e2e-rejected-route}
spec:
  reason: The end-to-end test needs a route that Envoy rejects.
  rules: ["route/*"]
  match: {namespaces: [demarc-e2e], names: [rejected]}
