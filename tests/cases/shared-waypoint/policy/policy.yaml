# A tenant's Services may be behind a waypoint that other teams share. Only the two rules on what it holds are on.
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: mesh}
spec:
  platform: {authority: platform, namespaces: [edge]}
  precedence: [platform]
  enrollment: [{istio.io/dataplane-mode: ambient}]
  rules:
    "*": {mode: "off"}
    route/valid: {mode: enforce}
    isolation/cost: {mode: enforce, maxPorts: 2, maxKiB: 24}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec: {subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: books}
spec:
  namespaces: [books]
  waypoints: [edge/shared]
