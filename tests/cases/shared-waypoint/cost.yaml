defaults: {as: books/ci, in: books, kind: AuthorizationPolicy}
cases:
- name: a policy within the limit
  spec:
    targetRefs: [&web {group: "", kind: Service, name: web}]
    rules: &few [{from: [&one {source: {ipBlocks: [192.0.2.1]}}], when: &four [{key: source.namespace, values: [a, b, c, d]}]}]
- name: a condition counts for each source
  spec: {targetRefs: [*web], rules: &many [{from: [*one, *one, *one], when: *four}]}
  deny: [isolation/cost spec.rules]
  says: [maxKiB]
- name: it does not count for each operation
  spec: {targetRefs: [*web], rules: [{to: [&get {operation: {methods: [GET]}}, *get, *get], when: *four}]}
- name: a policy counts for each target
  spec: {targetRefs: [*web, {group: "", kind: Service, name: api}, {group: networking.istio.io, kind: ServiceEntry, name: out}], rules: *few}
  deny: [isolation/cost spec.rules]
- name: a template counts for each operator
  spec: {targetRefs: [*web], rules: [{to: [{operation: {paths: ["/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}/{*}"]}}]}]}
  deny: [isolation/cost spec.rules]
- name: the tenant's own waypoint is its own affair
  spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}], rules: *many}
- name: a waypoint serves a private Service too
  kind: Service
  object:
    metadata: {annotations: {networking.istio.io/exportTo: "."}}
    spec: {ports: [{name: a, port: 1}, {name: b, port: 2}, {name: c, port: 3}]}
  deny: [isolation/cost spec.ports]
- name: a route on a ServiceEntry runs in the waypoint
  kind: HTTPRoute
  spec:
    parentRefs: [{group: networking.istio.io, kind: ServiceEntry, name: out}]
    rules: [{filters: [{type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: a, value: "%ENVIRONMENT(POD_NAME)%"}]}}]}]
  deny: [isolation/cost]
