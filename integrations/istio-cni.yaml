# Follows Istio 1.32.
#
# In ambient mode the node agent annotates each pod through pods/status, and the pod gets no network if that fails.
# No rule refuses the write, so it needs no Exception.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: istio-cni}
spec:
  summary: Lets Istio's CNI enroll ambient pods while demarc is down.
  subjects:
    - {kind: ServiceAccount, namespace: istio-system, name: istio-cni}
    - {kind: ServiceAccount, namespace: kube-system, name: istio-cni}
  images: ["*/install-cni:*", "*/install-cni@*"]
  podStatusAnnotations: [ambient.istio.io/redirection]
