defaults: {as: shop/ci, in: shop, kind: Kustomization, apiVersion: kustomize.toolkit.fluxcd.io/v1}
cases:
- {name: a loop with no account gets its namespace's, spec: {path: ./apps}}
- {name: a kubeconfig is still refused, spec: {kubeConfig: {secretRef: {name: remote}}}, deny: [isolation/loop spec.kubeConfig]}
- {name: a tenant may not borrow the platform's account, spec: {serviceAccountName: platform}, deny: [isolation/loop], says: [acts as platform]}
- {name: nor a controller's, spec: {serviceAccountName: operator}, deny: [isolation/loop], says: [a controller]}
- {name: the platform may name its own, as: flux-system/platform, spec: {serviceAccountName: platform}}
