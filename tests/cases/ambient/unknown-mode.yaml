# Without the Namespace object, a pod is held to the rules of both modes.
defaults: {as: books/flux, in: books, kind: Pod}
cases:
  - name: a pod keeps its sidecar
    object: {metadata: {labels: {istio.io/dataplane-mode: ambient, sidecar.istio.io/inject: "false"}}}
    deny: [baseline/injection]
    says: [Namespace object]
  - name: unless the platform allows ambient mode
    as: films/flux
    in: films
    object: {metadata: {labels: {istio.io/dataplane-mode: ambient, sidecar.istio.io/inject: "false"}}}
  - name: it cannot then drop the label for ambient mode
    as: films/flux
    in: films
    old: {metadata: {labels: {istio.io/dataplane-mode: ambient, sidecar.istio.io/inject: "false"}}}
    change: {metadata: {labels: {istio.io/dataplane-mode: null}}}
    deny: [baseline/injection]
  - name: a policy that ztunnel could not enforce only warns
    kind: AuthorizationPolicy
    spec: {action: DENY, rules: [{to: [{operation: {paths: [/admin]}}]}]}
    warn: [baseline/effect]
  - name: so does an entry that may take a neighbour's calls
    kind: ServiceEntry
    spec: {hosts: [api.partner.example], exportTo: [.], resolution: DNS}
    warn: [isolation/entry]
