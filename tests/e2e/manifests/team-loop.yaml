apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: "${TEAM}", namespace: "${HOME_NAMESPACE}", labels: {demarc-e2e/scenario: ""}}
spec:
  serviceAccountName: ${ACCOUNT}
  sourceRef: {kind: GitRepository, name: apps}
  path: ${TEAM}
  interval: 10s
  retryInterval: 5s
  prune: ${PRUNE}
