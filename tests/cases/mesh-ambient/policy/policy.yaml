# Every tenant namespace is in ambient mode.
apiVersion: demarc.dev/v1
kind: Mesh
metadata:
  name: main
spec:
  platform: {authority: platform, namespaces: [egress]}
  precedence: [platform]
  enrollment: [{istio.io/dataplane-mode: ambient}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: platform
spec: {}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: books
spec:
  namespaces: [books, books-dev]
  egress: [api.isbn.example]
  waypoints: [egress/outside]
  rules:
    baseline/injection: {waypointNames: [waypoint, "waypoint-v?"]}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: billing
spec:
  namespaces: [billing]
