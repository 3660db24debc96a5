# The loop may do anything in its namespace, so that every refusal is demarc's.
apiVersion: v1
kind: ServiceAccount
metadata: {name: flux, namespace: demarc-e2e}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: flux, namespace: demarc-e2e}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: demarc-e2e, name: flux}]
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: apps, namespace: demarc-e2e}
spec:
  url: http://git.demarc-e2e-platform.svc/cgi-bin/git
  ref: {branch: main}
  interval: 2s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: demarc-e2e}
spec:
  serviceAccountName: flux
  sourceRef: {kind: GitRepository, name: apps}
  path: apps
  # A commit is applied at once, and a hand edit lasts until the next one.
  interval: 1h
  retryInterval: 10s
  prune: true
