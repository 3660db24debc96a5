# A patch on ../policy, for `--mode ambient`.
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: sweep}
spec:
  platform: {namespaces: [istio-system, istio-ingress, istio-waypoint]}
  enrollment:
    - {istio.io/dataplane-mode: ambient}
  integrations: [istio-cni]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  waypoints: [istio-waypoint/sweep]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: payments}
spec:
  waypoints: [istio-waypoint/sweep]
  egress: [api.bank.example, "*.example.com", api.partner.example, 192.0.2.0/24]
