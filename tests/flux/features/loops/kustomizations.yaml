---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: plain, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: features}
  path: ./plain
  targetNamespace: plain
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: narrow, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: narrow}
  path: ./narrow
  serviceAccountName: shop
  targetNamespace: shop
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: empty, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: features}
  path: ./empty
  serviceAccountName: shop
  targetNamespace: shop
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: overlay, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: features}
  path: ./overlay
  serviceAccountName: shop
  targetNamespace: shop
  namePrefix: a-
  nameSuffix: -z
  components: [../component, ../absent]
  ignoreMissingComponents: true
  commonMetadata:
    labels: {team: shop, kustomize.toolkit.fluxcd.io/name: another}
    annotations: {cluster: '${CLUSTER}'}
  images:
    - {name: web, newTag: '2'}
    - {name: helper, newName: registry.example/helper, digest: 'sha256:abc'}
  patches:
    - target: {kind: Widget, labelSelector: team=base}
      patch: '- {op: replace, path: /spec/size, value: 3}'
    - patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: unwanted}, $patch: delete}'
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: origins, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: features}
  path: ./origins
  serviceAccountName: shop
  targetNamespace: shop
  buildMetadata: [originAnnotations]
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: no-variables, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: features}
  path: ./defaults
  serviceAccountName: shop
  targetNamespace: shop
  postBuild: {substituteFrom: []}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: always, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: features}
  path: ./defaults
  serviceAccountName: shop
  targetNamespace: shop
  namePrefix: always-
  postBuild: {substituteStrategy: Always}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: variables, namespace: loops}
spec:
  interval: 1h
  retryInterval: 2s
  prune: true
  force: false
  sourceRef: {kind: GitRepository, name: features}
  path: ./variables
  serviceAccountName: shop
  targetNamespace: shop
  commonMetadata: {annotations: {late: '$${INLINE}'}}
  postBuild:
    substitute: {INLINE: inline, NESTED: '${CLUSTER}', EMPTY: ''}
    substituteFrom:
      - {kind: ConfigMap, name: variables, optional: false}
      - {kind: Secret, name: variables, optional: false}
      - {kind: ConfigMap, name: absent, optional: true}
