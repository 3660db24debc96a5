# A mesh of sidecars. Each tenant's parameters describe another installation.
apiVersion: demarc.dev/v1
kind: Mesh
metadata:
  name: main
spec:
  platform: {authority: platform, namespaces: [egress]}
  precedence: [platform]
  enrollment: [{istio-injection: enabled}]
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
  name: exposed
spec:
  namespaces: [exposed]
  hosts: [exposed.example.com]
  gateways: [egress/shared]
  kinds: [Sidecar.networking.istio.io]
  rules:
    isolation/host: {ingressControllerMode: DEFAULT}
    isolation/export: {default: private}
    baseline/egress: {meshConfigMode: ALLOW_ANY}
    baseline/capture: {cni: absent, platform: openshift}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: sheltered
spec:
  namespaces: [sheltered]
  kinds: [Sidecar.networking.istio.io]
  rules:
    isolation/host: {ingressControllerMode: STRICT}
    baseline/egress: {meshConfigMode: REGISTRY_ONLY}
    baseline/capture: {cni: installed, platform: other}
    baseline/proxy: {volumes: [workload-socket]}
    baseline/mtls:
      allow: {security.istio.io/tlsMode: [disabled]}
