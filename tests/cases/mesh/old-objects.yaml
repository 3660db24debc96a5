defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
- name: content rules never read a DELETE
  old: {spec: {hosts: [billing.example.com], http: [{route: &web [{destination: {host: web}}]}]}}
  delete: true

# Routes: the finding was on that route, and only its weights have changed
- name: an old route warns while the rest of the object changes
  old: &named {spec: {hosts: [web], http: [&bare {name: bare, route: *web}, &timed {name: timed, timeout: 3s, route: *web}]}}
  change: {spec: {hosts: [web, api], http: [*bare, {name: timed, timeout: 4s, route: *web}]}}
  warn: [route/timeout]
- name: named routes are paired by name
  old: *named
  change: {spec: {http: [*timed, *bare]}}
  warn: [route/timeout]
- name: a new route gets no grace from an old one
  old: *named
  change: {spec: {http: [{name: new, route: *web}, *bare, *timed]}}
  deny: &first ["route/timeout spec.http[0].timeout"]
- name: an old route may not lose its timeout
  old: *named
  change: {spec: {http: [*bare, {name: timed, route: *web}]}}
  deny: &second ["route/timeout spec.http[1].timeout"]
- name: an edited route must be put right
  old: *named
  change: {spec: {http: [{name: bare, route: [{destination: {host: api}}]}, *timed]}}
  deny: *first
- name: a route that is put right is silent
  old: *named
  change: {spec: {http: [{name: bare, timeout: 3s, route: *web}, *timed]}}
- name: unnamed routes are paired by position
  old: &unnamed {spec: {hosts: [web], http: [{route: *web}]}}
  change: {spec: {http: [{route: *web}, {redirect: {uri: /}}]}}
  warn: [route/timeout]
- name: an unnamed route that moves is new
  old: *unnamed
  change: {spec: {http: [{redirect: {uri: /}}, {route: *web}]}}
  deny: *second
- name: routes that share a name are paired by position
  old: {spec: {hosts: [web], http: [*bare]}}
  change: {spec: {http: [*bare, *bare]}}
  deny: *second
- name: the weights of an old route may shift
  old: {spec: {hosts: [web], http: [{retries: {attempts: 20}, route: [{destination: {host: web}}, {destination: {host: canary}, weight: 0}]}]}}
  change: {spec: {http: [{retries: {attempts: 20}, route: [{destination: {host: web}, weight: 70}, {destination: {host: canary}, weight: 30}]}]}}
  warn: [route/timeout, route/retries]
- name: an old excessive weight warns while its neighbour shifts
  old: &heavy {spec: {hosts: [web], tcp: [{route: [{destination: {host: web}, weight: 900}, {destination: {host: canary}, weight: 10}]}]}}
  change: {spec: {tcp: [{route: [{destination: {host: web}, weight: 900}, {destination: {host: canary}, weight: 50}]}]}}
  warn: [route/weight]
- name: another excessive weight is a new finding
  old: *heavy
  change: {spec: {tcp: [{route: [{destination: {host: web}, weight: 800}, {destination: {host: canary}, weight: 10}]}]}}
  deny: ["route/weight spec.tcp[0].route[0].weight"]
- name: the weights of an old HTTPRoute may shift
  kind: HTTPRoute
  old: &weighted {spec: {parentRefs: [{group: "", kind: Service, name: web}], rules: [{backendRefs: [{name: web, port: 80, weight: 100}]}]}}
  change: &shifted {spec: {rules: [{backendRefs: [{name: web, port: 80, weight: 60}]}]}}
  warn: [route/timeout]
- name: the weights of an old GRPCRoute may shift
  kind: GRPCRoute
  old: *weighted
  change: *shifted
  warn: [route/grpc]
- name: an old GRPCRoute may not be edited
  kind: GRPCRoute
  old: *weighted
  change: {spec: {rules: [{backendRefs: [{name: api, port: 80, weight: 100}]}]}}
  deny: [route/grpc]
- name: only the new route is patched
  as: research/ci
  in: research
  old: {spec: {hosts: [web], http: [*bare]}}
  change: {spec: {http: [*bare, {name: new, route: *web}]}}
  patched: {spec: {http: [*bare, {name: new, timeout: 20s, route: *web}]}}
  warn: [route/timeout]

# Keys: the old object had that key with that value, on the same container
- name: an old workload takes a new image
  kind: Deployment
  old: &legacy
    spec:
      replicas: 1
      template:
        metadata: {annotations: {traffic.sidecar.istio.io/excludeOutboundPorts: "3306", sidecar.istio.io/proxyImage: old}}
        spec: {hostNetwork: true, containers: [{name: web, image: "web:1"}]}
  change: {spec: {template: {spec: {containers: [{name: web, image: "web:2"}]}}}}
  warn: [baseline/injection, baseline/capture, baseline/proxy]
- name: an old workload is scaled through its subresource
  kind: Deployment
  subResource: scale
  old: *legacy
  change: {spec: {replicas: 3}}
- name: a new value or a new key is refused
  kind: Deployment
  old: *legacy
  change:
    spec:
      template:
        metadata: {annotations: {traffic.sidecar.istio.io/excludeOutboundPorts: "3306,443", sidecar.istio.io/inject: "false"}}
  deny:
  - baseline/capture spec.template.metadata.annotations[traffic.sidecar.istio.io/excludeOutboundPorts]
  - baseline/injection spec.template.metadata.annotations[sidecar.istio.io/inject]
- name: a container keeps its old user when it moves
  kind: Deployment
  old: &asProxy {spec: {template: {spec: {containers: [&web1337 {name: web, image: web, securityContext: &user {runAsUser: 1337}}]}}}}
  change: {spec: {template: {spec: {containers: [{name: logs, image: logs}, *web1337]}}}}
  warn: [baseline/capture]
- name: another container in its place does not inherit that
  kind: Deployment
  old: *asProxy
  change: {spec: {template: {spec: {containers: [{name: logs, image: logs, securityContext: *user}, *web1337]}}}}
  deny: ["baseline/capture spec.template.spec.containers[0].securityContext.runAsUser"]
- name: an old internal annotation warns while the spec changes
  old: &internal {metadata: {annotations: {internal.istio.io/parents: a}}, spec: {hosts: [web]}}
  change: {spec: {hosts: [api]}}
  warn: [isolation/internal]
- name: its value may not change
  old: *internal
  change: {metadata: {annotations: {internal.istio.io/parents: b}}}
  deny: ["isolation/internal metadata.annotations[internal.istio.io/parents]"]

# The rest: the spec, and the labels and annotations that the rule reads, are unchanged
- name: an old foreign host is re-applied with a new label
  old: &foreign {spec: {hosts: [billing.example.com]}}
  change: &relabelled {metadata: {labels: {release: two}}}
  warn: [isolation/host]
- name: any change of spec brings the finding back
  old: *foreign
  change: {spec: {gateways: [edge/web]}}
  deny: ["isolation/host spec.hosts[0]"]
- name: a shift of weights counts as a change for isolation
  old: {spec: {hosts: [web], tcp: [{route: [{destination: &ledger {host: ledger.billing.svc.cluster.local}, weight: 0}]}]}}
  change: {spec: {tcp: [{route: [{destination: *ledger, weight: 100}]}]}}
  deny: ["isolation/destination spec.tcp[0].route[0].destination.host"]
- name: an old open policy is finalised
  kind: AuthorizationPolicy
  old: {metadata: {finalizers: [example.com/hold]}, spec: {rules: [{}]}}
  change: {metadata: {finalizers: null}}
  warn: [baseline/authz-scope, baseline/authz-source]
- name: an old exported object is not patched
  as: research/ci
  in: research
  kind: ServiceEntry
  old: &exported {spec: {hosts: [example.org], resolution: DNS}}
  change: *relabelled
  warn: [isolation/export]
- name: it is patched once its spec changes
  as: research/ci
  in: research
  kind: ServiceEntry
  old: *exported
  change: {spec: {hosts: [example.net]}}
  patched: {spec: {exportTo: ["."]}}
  warn: [isolation/export]
- name: an old Service takes a label that the rule does not read
  kind: Service
  old: &network {metadata: {labels: {topology.istio.io/network: west}}, spec: {ports: [{port: 80}]}}
  change: *relabelled
  warn: [isolation/service]
- name: a label that the rule reads may not change
  kind: Service
  old: *network
  change: {metadata: {labels: {topology.istio.io/network: east}}}
  deny: ["isolation/service metadata.labels[topology.istio.io/network]"]
- name: an old Ingress may not switch to the mesh's class
  kind: Ingress
  old: {metadata: {annotations: {kubernetes.io/ingress.class: nginx}}, spec: {rules: [{host: billing.example.com}]}}
  change: {metadata: {annotations: {kubernetes.io/ingress.class: istio}}}
  deny: ["isolation/host spec.rules[0].host"]
- name: an old Namespace outside the mesh is relabelled
  kind: Namespace
  named: books
  old: &outside {metadata: {labels: {istio.io/rev: test-1}}}
  change: *relabelled
  warn: [baseline/enrollment]
- name: a change to its enrollment labels must enrol it
  as: flux-system/platform
  kind: Namespace
  named: books
  old: *outside
  change: {metadata: {labels: {istio.io/rev: test-2}}}
  deny: [baseline/enrollment metadata.labels]
