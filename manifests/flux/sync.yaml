# Goes where Flux already looks, such as clusters/NAME/. It expects this folder at platform/ in the same repository.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: demarc
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./platform/demarc
  interval: 10m
  prune: true
  # Give each tenant's Kustomization `dependsOn: [{name: demarc, namespace: flux-system}]`, so that on a new cluster
  # nothing is applied before demarc can judge it.
  wait: true
  timeout: 5m
