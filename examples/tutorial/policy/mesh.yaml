apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: tutorial}
spec:
  platform: {authority: platform, namespaces: [istio-ingress]}
  precedence: [platform]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  contact: "#platform-help"
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]
