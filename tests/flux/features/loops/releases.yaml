---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: values, namespace: loops}
spec:
  interval: 1h
  serviceAccountName: shop
  chart:
    spec:
      chart: ./charts/web
      version: '*'
      reconcileStrategy: ChartVersion
      sourceRef: {kind: GitRepository, name: features}
  targetNamespace: shop
  releaseName: named
  valuesFrom:
    - {kind: ConfigMap, name: values}
    - {kind: ConfigMap, name: values, valuesKey: word, targetPath: shown.later}
    - {kind: ConfigMap, name: values, valuesKey: second.yaml}
    - {kind: ConfigMap, name: values, valuesKey: word, targetPath: shown.inline}
    - {kind: ConfigMap, name: values, valuesKey: word, targetPath: top}
    - {kind: ConfigMap, name: values, valuesKey: number, targetPath: shown.number}
    - {kind: ConfigMap, name: values, valuesKey: quoted, targetPath: shown.twice}
    - {kind: ConfigMap, name: values, valuesKey: word, targetPath: shown.twice}
    - {kind: ConfigMap, name: values, valuesKey: quoted, targetPath: shown.quoted}
    - {kind: ConfigMap, name: values, valuesKey: list, targetPath: shown.list}
    - {kind: ConfigMap, name: values, valuesKey: word, targetPath: 'shown.items[0].name'}
    - {kind: ConfigMap, name: values, valuesKey: literal, targetPath: 'shown.a\.b', literal: true}
    - {kind: ConfigMap, name: values, valuesKey: absent, optional: true}
    - {kind: Secret, name: absent, optional: true}
  values: {top: inline, shown: {inline: inline, items: [{name: inline, kept: inline}]}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: target-first, namespace: loops}
spec:
  interval: 1h
  serviceAccountName: shop
  chart:
    spec:
      chart: ./charts/web
      version: '*'
      reconcileStrategy: ChartVersion
      sourceRef: {kind: GitRepository, name: features}
  targetNamespace: shop
  valuesFrom:
    - {kind: ConfigMap, name: values, valuesKey: word, targetPath: shown.first}
    - {kind: ConfigMap, name: values, valuesKey: word, targetPath: shown.inline}
    - {kind: ConfigMap, name: values}
  values: {shown: {first: inline, inline: inline}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: files, namespace: loops}
spec:
  interval: 1h
  serviceAccountName: root
  chart:
    spec:
      chart: ./charts/web
      version: '*'
      reconcileStrategy: ChartVersion
      sourceRef: {kind: GitRepository, name: features}
      valuesFiles: [./charts/web/prod.yaml, ./values/east.yaml]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: a-release-whose-name-is-longer-than-helm-would-ever-accept, namespace: loops}
spec:
  interval: 1h
  serviceAccountName: shop
  chart:
    spec:
      chart: ./charts/web
      version: '*'
      reconcileStrategy: ChartVersion
      sourceRef: {kind: GitRepository, name: features}
  targetNamespace: shop
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: combined, namespace: loops}
spec:
  interval: 1h
  serviceAccountName: shop
  chart:
    spec:
      chart: ./charts/hooked
      version: '*'
      reconcileStrategy: ChartVersion
      sourceRef: {kind: GitRepository, name: features}
  targetNamespace: shop
  test: {enable: true}
  commonMetadata: {labels: {team: shop, helm.toolkit.fluxcd.io/name: another}, annotations: {note: common}}
  postRenderers:
    - kustomize:
        patches: [{target: {name: '.*'}, patch: '- {op: add, path: /metadata/labels, value: {patched: once}}'}]
    - kustomize:
        images: [{name: web, newTag: '2'}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: nohooks, namespace: loops}
spec:
  interval: 1h
  serviceAccountName: shop
  chart:
    spec:
      chart: ./charts/hooked
      version: '*'
      reconcileStrategy: ChartVersion
      sourceRef: {kind: GitRepository, name: features}
  targetNamespace: shop
  postRenderStrategy: nohooks
  install: {crds: Skip}
  commonMetadata: {labels: {team: shop, helm.toolkit.fluxcd.io/name: another}, annotations: {note: common}}
  postRenderers:
    - kustomize:
        patches: [{target: {name: '.*'}, patch: '- {op: add, path: /metadata/labels, value: {patched: once}}'}]
    - kustomize:
        images: [{name: web, newTag: '2'}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: umbrella, namespace: loops}
spec:
  interval: 1h
  serviceAccountName: shop
  chart:
    spec:
      chart: ./charts/umbrella
      version: '*'
      reconcileStrategy: ChartVersion
      sourceRef: {kind: GitRepository, name: features}
  targetNamespace: shop
  values: {global: {zone: east}, front: {top: inline}}
