# The policy of an install that was given none: every finding is recorded, and none refuses.
apiVersion: demarc.dev/v1
kind: Mesh
metadata:
  name: default
spec:
  platform:
    authority: platform
    namespaces: [istio-system]
  precedence: [platform]
  mode: audit
---
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: platform
spec:
  contact: the cluster's administrators
  subjects:
    - {kind: Group, name: "system:masters"}
    - {kind: Group, name: "kubeadm:cluster-admins"}
