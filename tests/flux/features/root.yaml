---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: features, namespace: loops}
spec:
  url: https://git.example/shop/deploy
  ref: {branch: features}
  interval: 1h
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: narrow, namespace: loops}
spec:
  url: https://git.example/shop/deploy
  ref: {branch: features}
  interval: 1h
  ignore: |
    /*
    !/narrow/
    draft-*.yaml
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: root, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: features}
  path: ./loops
  serviceAccountName: root
  postBuild: {substitute: {CLUSTER: east}}
