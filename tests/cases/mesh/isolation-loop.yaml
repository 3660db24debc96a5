defaults: {as: books/ci, in: books, kind: Kustomization, apiVersion: kustomize.toolkit.fluxcd.io/v1}
cases:
- {name: a loop names an account, spec: {serviceAccountName: flux, sourceRef: {name: books}}}
- name: without one it would be Flux's controller
  object: &unnamed {spec: {path: ./apps, sourceRef: {name: books}}}
  deny: [isolation/loop spec.serviceAccountName]
  says: ["serviceAccountName: flux"]
- {name: an empty name is none, spec: {serviceAccountName: ""}, deny: [isolation/loop]}
- {name: the account cannot be removed, old: {spec: {serviceAccountName: flux}}, change: {spec: {serviceAccountName: null}}, deny: [isolation/loop]}
- {name: a stored loop can be suspended, old: *unnamed, change: {spec: {suspend: true}}, warn: [isolation/loop]}
- {name: but not be pointed elsewhere, old: *unnamed, change: {spec: {path: ./more}}, deny: [isolation/loop]}
- {name: the platform's own loops are not read, as: flux-system/platform, in: flux-system, object: *unnamed}
- {name: a tenant cannot write one there, in: flux-system, spec: {serviceAccountName: platform}, deny: [zone/tenant]}
- name: a kubeconfig is refused even beside an account
  spec: {serviceAccountName: flux, kubeConfig: {configMapRef: {name: here}}}
  deny: [isolation/loop spec.kubeConfig]
- name: a neighbour's source is refused
  spec: {serviceAccountName: flux, sourceRef: {name: billing, namespace: billing}}
  deny: [isolation/loop spec.sourceRef.namespace]
- {name: a shared one is fine, spec: {serviceAccountName: flux, sourceRef: {name: shared, namespace: flux-system}}}
- {name: and so is one of its other namespace, spec: {serviceAccountName: flux, sourceRef: {name: books, namespace: books-dev}}}
- name: a HelmRelease is held to the same
  kind: HelmRelease
  apiVersion: helm.toolkit.fluxcd.io/v2
  spec: {chart: {spec: {sourceRef: {name: charts, namespace: billing}}}, chartRef: {name: api, namespace: billing}}
  deny:
  - isolation/loop spec.serviceAccountName
  - isolation/loop spec.chart.spec.sourceRef.namespace
  - isolation/loop spec.chartRef.namespace
