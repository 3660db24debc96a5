defaults: {as: shop/flux, in: shop, kind: Deployment}
cases:
  - name: an object that keeps the rule is admitted
    spec: {replicas: 10}
  - name: one that breaks it is told why, at the path
    spec: {replicas: 11}
    deny: [custom/replicas spec.replicas]
    says: ["shop may run 10 replicas, not 11."]
  - name: an error in the expression is a finding
    spec: {replicas: [1]}
    deny: [custom/replicas]
    says: [Set at most 10 replicas., "The rule's expression failed here"]
  - name: a field that is left out has the API server's default
    spec: {}
  - name: it holds outside tenants' namespaces too
    as: flux-system/platform
    in: istio-system
    spec: {replicas: 11}
    deny: [custom/replicas]
  - name: a controller is not held to it
    as: kube-system/deployment-controller
    spec: {replicas: 11}
  - name: a Tenant can set its mode
    as: lab/flux
    in: lab
    spec: {replicas: 11}
    warn: [custom/replicas]
  - name: an Exception lifts the value that it names
    in: shop-test
    spec: {replicas: 50}
  - name: and no other
    in: shop-test
    spec: {replicas: 51}
    deny: [custom/replicas]
  - name: a stored value only warns while it stays
    old: {spec: {replicas: 11}}
    change: {spec: {paused: true}}
    warn: [custom/replicas]
  - name: and is refused when it changes
    old: {spec: {replicas: 11}}
    change: {spec: {replicas: 12}}
    deny: [custom/replicas]
  - name: an object that breaks it can be deleted
    old: {spec: {replicas: 11}}
    delete: true
  - name: a rule sees the old object, and what is outside spec
    kind: ConfigMap
    old: &settings {metadata: &labelled {labels: {app: settings}}, data: {region: east}}
    change: {data: {region: west}}
    deny: [custom/settings]
  - name: dropping the label in the same write is no way out
    kind: ConfigMap
    old: *settings
    change: {metadata: {labels: null}, data: {region: west}}
    deny: [custom/settings]
  - name: an object that the selector leaves out is free
    kind: ConfigMap
    object: {data: {debug: "yes"}}
  - name: a rule sees the writer
    kind: ConfigMap
    object: &debug {metadata: *labelled, data: {debug: "yes"}}
    deny: [custom/settings]
  - name: and admits the right one
    as: {user: alice, groups: [developers]}
    kind: ConfigMap
    object: *debug
  - name: a Rule's own mode holds against the Mesh's star
    kind: ServiceAccount
    object: {}
    warn: [custom/on-trial]
  - name: a rule may ask for deletions
    kind: PersistentVolumeClaim
    old: &kept {metadata: {labels: {kept: "yes"}}}
    delete: true
    deny: [custom/kept]
  - name: and tell one account from another
    as: shop/janitor
    kind: PersistentVolumeClaim
    old: *kept
    delete: true
  - name: a user who is no service account has no account's name
    as: {user: janitor, groups: [developers]}
    kind: PersistentVolumeClaim
    old: *kept
    delete: true
    deny: [custom/kept]
  - name: a rule is asked only about its operations
    kind: PersistentVolumeClaim
    object: *kept
