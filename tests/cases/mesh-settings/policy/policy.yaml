# Every setting of the Mesh differs from its default, and there is no enrollment.
apiVersion: demarc.dev/v1
kind: Mesh
metadata:
  name: corp
spec:
  rootNamespace: mesh-root
  clusterDomain: k8s.corp.example
  platform:
    authority: infra
    namespaces: [gateways]
  precedence: [infra]
  controllers:
    - {kind: ServiceAccount, namespace: operators, name: "*"}
    - {kind: Group, name: restore-jobs}
  rules:
    zone/unknown-writer: {mode: enforce}
    isolation/host: {ingressClasses: [corp]}
    baseline/proxy: {images: ["registry.corp.example/mesh/*"]}
    route/timeout: {max: 30s, default: 10s}
    route/weight: {max: 1000}
    route/retries: {max: 3}
    route/subsets: {mode: enforce}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: infra
spec:
  contact: infra@corp.example
  subjects:
    - {kind: ServiceAccount, namespace: mesh-root, name: istiod-installer}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: maps
spec:
  namespaces: [maps]
  subjects:
    - {kind: ServiceAccount, namespace: operators, name: maps-sync}
  egress: ["*"]
  dependencies: [video/thumbnails]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: video
spec:
  namespaces: [video]
  subjects:
    - {kind: Group, name: video-team}
  rules:
    route/timeout: {max: 10m}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: canaries
spec:
  rules: [zone/unknown-writer]
  subjects:
    - {kind: ServiceAccount, namespace: flagger-system, name: flagger}
  reason: Flagger writes the routes of every tenant's canaries.
