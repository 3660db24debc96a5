---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: ignores, namespace: loops}
spec:
  url: https://git.example/shop/deploy
  ref: {branch: ignores}
  interval: 1h
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ignores, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: ignores}
  path: ./app
  serviceAccountName: shop
  targetNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ignores, namespace: loops}
spec:
  interval: 1h
  serviceAccountName: shop
  chart:
    spec:
      chart: ./charts/small
      version: '*'
      reconcileStrategy: ChartVersion
      sourceRef: {kind: GitRepository, name: ignores}
  targetNamespace: shop
