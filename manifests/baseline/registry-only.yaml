# Proxies forward only to Services and ServiceEntries.
#
# This is the default for namespaces that have no Sidecar of their own. Also set
# meshConfig.outboundTrafficPolicy.mode to REGISTRY_ONLY where you install Istio, to
# cover those that do. That setting lives in a ConfigMap which Istio's installer owns.
apiVersion: networking.istio.io/v1
kind: Sidecar
metadata:
  name: default
  namespace: istio-system
spec:
  egress:
    - hosts: ["*/*"]
  outboundTrafficPolicy:
    mode: REGISTRY_ONLY
