# The loops may do anything, so that every refusal is demarc's.
apiVersion: v1
kind: ServiceAccount
metadata: {name: security, namespace: demarc-e2e-platform}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: platform, namespace: demarc-e2e-platform}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: demarc-e2e}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, namespace: demarc-e2e-platform, name: security}
  - {kind: ServiceAccount, namespace: demarc-e2e-platform, name: platform}
  - {kind: ServiceAccount, namespace: demarc-e2e, name: flux}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: apps, namespace: demarc-e2e-platform}
spec:
  url: http://git.demarc-e2e-platform.svc/cgi-bin/git
  ref: {branch: main}
  interval: 2s
