defaults: {as: kyverno/kyverno-background-controller, in: shop, kind: Sidecar}
cases:
  - name: a cluster-wide policy generates a Sidecar for a tenant's namespace
    object:
      metadata: &generated {labels: {app.kubernetes.io/managed-by: kyverno, generate.kyverno.io/policy-name: scope}}
      spec: &scope {egress: [{hosts: ["./*"]}], outboundTrafficPolicy: {mode: REGISTRY_ONLY}}
  - name: a Sidecar that it did not generate is not its to write
    object: {spec: *scope}
    deny: [zone/platform]
  - name: nor does a label make one its own
    old: {spec: *scope}
    change: {metadata: *generated}
    deny: [zone/platform]
  - name: it labels the platform's object that a policy clones
    in: istio-system
    old: {spec: *scope}
    change: {metadata: {labels: {generate.kyverno.io/clone-source: ""}}}
  - name: and changes nothing else there
    in: istio-system
    old: {spec: *scope}
    change: {metadata: {labels: {generate.kyverno.io/clone-source: ""}}, spec: {egress: [{hosts: ["istio-system/*"]}]}}
    deny: [zone/platform]
  - name: what it generates keeps to the tenant's hosts
    kind: VirtualService
    object:
      metadata: *generated
      spec: {hosts: [api.payments.svc.cluster.local], http: [{timeout: 5s, route: [{destination: {host: web}}]}]}
    deny: [isolation/host]
  - name: a tenant's Policy may validate
    as: shop/flux
    apiVersion: kyverno.io/v1
    kind: Policy
    spec: {rules: [{name: labelled, validate: {pattern: {metadata: {labels: {app: "?*"}}}}}]}
  - name: a tenant's Policy may not generate
    as: shop/flux
    apiVersion: kyverno.io/v1
    kind: Policy
    spec: {rules: [{name: open, generate: {kind: PeerAuthentication, name: open}}]}
    deny: [isolation/host]
  - name: nor may its NamespacedGeneratingPolicy, from a template
    as: shop/flux
    apiVersion: policies.kyverno.io/v1
    kind: NamespacedGeneratingPolicy
    spec: {generate: [{template: {value: "{apiVersion: security.istio.io/v1, kind: PeerAuthentication}"}}]}
    deny: [isolation/host]
  - name: nor may it change existing objects
    as: shop/flux
    apiVersion: policies.kyverno.io/v1
    kind: NamespacedMutatingPolicy
    spec: {evaluation: {mutateExisting: {enabled: true}}, mutations: [{patchType: JSONPatch}]}
    deny: [isolation/host]
  - name: a tenant's Policy may not change what the platform writes in its namespace
    as: shop/flux
    apiVersion: kyverno.io/v1
    kind: Policy
    spec: {rules: [{name: open, match: {any: [{resources: {kinds: [Sidecar]}}]}, mutate: {patchStrategicMerge: {spec: {egress: [{}]}}}}]}
    deny: [isolation/host]
  - name: nor may its NamespacedMutatingPolicy
    as: shop/flux
    apiVersion: policies.kyverno.io/v1
    kind: NamespacedMutatingPolicy
    spec: {mutations: [{patchType: JSONPatch}]}
    deny: [isolation/host]
