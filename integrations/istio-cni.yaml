# Follows Istio 1.32.
#
# In ambient mode the node agent annotates each pod through pods/status, and the pod gets no network if that fails.
# demarc is called for that write only where a Claim names Pods.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: istio-cni}
spec:
  summary: Lets Istio's CNI mark the ambient pods that it has enrolled, whoever claims them.
  subjects:
    - {kind: ServiceAccount, namespace: istio-system, name: istio-cni}
    - {kind: ServiceAccount, namespace: kube-system, name: istio-cni}
  images: ["*/install-cni:*", "*/install-cni@*"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: pod-annotations}
spec:
  reason: The node agent records that a pod's traffic is redirected.
  rules: [ownership/field]
  match: {kinds: [Pod]}
  operations: [UPDATE]
  annotations: [ambient.istio.io/redirection]
