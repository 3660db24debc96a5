defaults: {as: books/ci, in: books, kind: Service}
cases:
- name: no pod needs a sidecar
  kind: Pod
  object: {metadata: {labels: {sidecar.istio.io/inject: "false"}}}
- name: a Service stays behind its waypoint
  object: &none {metadata: {labels: {istio.io/use-waypoint: none}}}
  deny: &name ["baseline/injection metadata.labels[istio.io/use-waypoint]"]
- name: so does a ServiceEntry
  kind: ServiceEntry
  object:
    metadata: {labels: {istio.io/use-waypoint: none}}
    spec: &isbn {hosts: [api.isbn.example], exportTo: ["."], resolution: DNS}
  deny: *name
- {name: an empty name is no waypoint, object: {metadata: {labels: {istio.io/use-waypoint: ""}}}, deny: *name}
- {name: a Service that was already outside only warns, old: *none, change: {spec: {ports: [{port: 80}]}}, warn: [baseline/injection]}
- name: a Service does not pass for a waypoint, whoever it says owns it
  object:
    metadata:
      labels: {gateway.istio.io/managed: istio.io-mesh-controller}
      ownerReferences: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: waypoint}]
  deny: ["baseline/injection metadata.labels[gateway.istio.io/managed]"]
- name: istiod makes a real waypoint's Service
  as: istio-system/istiod
  object: {metadata: {labels: {gateway.istio.io/managed: istio.io-mesh-controller}}}
- name: traffic from gateways does not go round the waypoint
  object: {metadata: {labels: {istio.io/ingress-use-waypoint: "false"}}}
  deny: ["baseline/injection metadata.labels[istio.io/ingress-use-waypoint]"]
- {name: it may be sent through it, object: {metadata: {labels: {istio.io/ingress-use-waypoint: "true"}}}}
- name: on a Namespace that label is the platform's
  kind: Namespace
  named: books
  old: &strict {metadata: {labels: {istio.io/dataplane-mode: ambient, istio.io/ingress-use-waypoint: "true"}}}
  change: {metadata: {labels: {istio.io/ingress-use-waypoint: null}}}
  deny: ["zone/platform metadata.labels[istio.io/ingress-use-waypoint]"]
- {name: a new Namespace may switch it on, kind: Namespace, named: books-dev, object: *strict}

- {name: an own waypoint needs no grant, object: {metadata: {labels: {istio.io/use-waypoint: waypoint}}}}
- name: nor does one in another namespace of the tenant
  object: {metadata: {labels: {istio.io/use-waypoint: waypoint-v2, istio.io/use-waypoint-namespace: books-dev}}}
- name: its name is a known one
  kind: Deployment
  spec: {template: {metadata: {labels: {istio.io/use-waypoint: waypiont}}}}
  deny: ["baseline/injection spec.template.metadata.labels[istio.io/use-waypoint]"]
  says: [waypointNames]
- {name: any name is fine until the policy lists them, as: billing/ci, in: billing, object: {metadata: {labels: {istio.io/use-waypoint: mine}}}}
- name: a granted waypoint is fine
  kind: ServiceEntry
  object: {metadata: {labels: {istio.io/use-waypoint: outside, istio.io/use-waypoint-namespace: egress}}, spec: *isbn}
- name: the grant is for that name alone
  object: &ungranted {metadata: {labels: {istio.io/use-waypoint: waypoint, istio.io/use-waypoint-namespace: egress}}}
  deny: &namespace ["baseline/injection metadata.labels[istio.io/use-waypoint-namespace]"]
  says: [egress/outside, "`waypoints`"]
- name: a neighbour's waypoint is refused as a canary too
  object: {metadata: {labels: {istio.io/use-waypoint-canary: waypoint, istio.io/use-waypoint-canary-namespace: billing}}}
  deny: ["baseline/injection metadata.labels[istio.io/use-waypoint-canary-namespace]"]
- {name: one that was already in use only warns, old: *ungranted, change: {spec: {ports: [{port: 80}]}}, warn: [baseline/injection]}
- {name: another beside it is new, old: *ungranted, change: {metadata: {labels: {istio.io/use-waypoint: other}}}, deny: *namespace}
