defaults: {as: books/ci, in: books, kind: ServiceEntry}
cases:
- name: hosts, addresses and endpoints lie within egress
  spec:
    hosts: &isbn [api.isbn.example]
    exportTo: &here ["."]
    resolution: DNS
    addresses: [203.0.113.7, 203.0.113.0/24, "2001:db8:1:2::/64"]
    endpoints: [{address: 203.0.113.8}, {address: "2001:db8:1::8"}, {address: eu.covers.example}]
- name: a host outside egress is refused, even a public one
  spec: {hosts: [api.isbn.example, example.org, books.example.com], exportTo: *here, resolution: DNS}
  deny: ["baseline/egress spec.hosts[1]", "baseline/egress spec.hosts[2]"]
  says: [example.org, "#mesh-ops"]
- name: an address beside or wider than the grant is refused
  spec: {hosts: *isbn, exportTo: *here, addresses: [203.0.114.1, 203.0.113.0/23, "2001:db8:2::1", "::/0"]}
  deny:
  - baseline/egress spec.addresses[0]
  - baseline/egress spec.addresses[1]
  - baseline/egress spec.addresses[2]
  - baseline/egress spec.addresses[3]
  says: [203.0.113.0/23]
- name: an endpoint outside egress is refused
  spec:
    hosts: [vm.books.svc.cluster.local]
    exportTo: *here
    resolution: DNS
    endpoints: [{address: 10.0.0.8}, {address: example.org}, {address: invoices.billing.svc.cluster.local}]
  deny:
  - baseline/egress spec.endpoints[0].address
  - baseline/egress spec.endpoints[1].address
  - baseline/egress spec.endpoints[2].address
- name: a star grants no socket and no IP
  as: research/ci
  in: research
  spec:
    hosts: [example.org]
    exportTo: *here
    resolution: STATIC
    addresses: [198.51.100.1]
    endpoints: [{address: "unix:///var/run/app.sock"}, {address: 198.51.100.1}]
  deny: ["baseline/egress spec.addresses[0]", "baseline/egress spec.endpoints[0].address", "baseline/egress spec.endpoints[1].address"]
- name: resolution NONE is bounded by addresses
  spec: {hosts: *isbn, exportTo: *here, resolution: NONE, addresses: [203.0.113.0/25], ports: &tcp [{number: 9000, name: a, protocol: TCP}]}
- name: resolution NONE is bounded by a workloadSelector
  spec: {hosts: *isbn, exportTo: *here, resolution: NONE, workloadSelector: {labels: {app: vm}}, ports: *tcp}
- name: a workloadSelector with no labels bounds nothing
  spec: &unpinned {hosts: *isbn, exportTo: *here, resolution: NONE, workloadSelector: {}, ports: *tcp}
  deny: [baseline/egress spec.resolution]
- name: nor does one whose labels are empty
  spec: {hosts: *isbn, exportTo: *here, workloadSelector: {labels: {}}, ports: *tcp}
  deny: [baseline/egress spec.resolution]
- name: an empty selector that was already there only warns
  old: {spec: *unpinned}
  change: &relabel {metadata: {labels: {team: web}}}
  warn: [baseline/egress]
- name: wildcard hosts are fine on ports that name a host
  spec:
    hosts: &covers ["*.covers.example"]
    exportTo: *here
    ports:
    - {number: 80, name: a, protocol: HTTP}
    - {number: 81, name: b, protocol: HTTP2}
    - {number: 82, name: c, protocol: GRPC}
    - {number: 443, name: d, protocol: HTTPS}
    - &tls {number: 444, name: e, protocol: TLS}
- name: one exact host among wildcards needs a resolution
  spec: {hosts: ["*.covers.example", api.isbn.example], exportTo: *here, resolution: NONE, ports: [*tls]}
  deny: [baseline/egress spec.resolution]
  says: [DNS]
- name: one port that names no host opens the default resolution
  spec: {hosts: *covers, exportTo: *here, ports: [*tls, {number: 27017, name: db, protocol: MONGO}]}
  deny: [baseline/egress spec.resolution]
- name: a port with no protocol names no host
  spec: {hosts: *covers, exportTo: *here, addresses: [], ports: [{number: 443, name: a}]}
  deny: [baseline/egress spec.resolution]
- name: DYNAMIC_DNS is fine for a wildcard over TLS
  spec: {hosts: *covers, exportTo: *here, resolution: DYNAMIC_DNS, ports: [*tls]}
- name: DYNAMIC_DNS is refused over TCP
  spec: {hosts: *covers, exportTo: *here, resolution: DYNAMIC_DNS, ports: *tcp}
  deny: [baseline/egress spec.resolution]

- name: PASSTHROUGH is refused wherever a load balancer stands
  kind: DestinationRule
  spec:
    host: api.isbn.example
    exportTo: *here
    trafficPolicy: &everywhere
      loadBalancer: &passthrough {simple: PASSTHROUGH}
      portLevelSettings: [{port: {number: 80}, loadBalancer: *passthrough}]
    subsets: [{name: v1, trafficPolicy: *everywhere}]
  deny:
  - baseline/egress spec.trafficPolicy.loadBalancer.simple
  - baseline/egress spec.trafficPolicy.portLevelSettings[0].loadBalancer.simple
  - baseline/egress spec.subsets[0].trafficPolicy.loadBalancer.simple
  - baseline/egress spec.subsets[0].trafficPolicy.portLevelSettings[0].loadBalancer.simple
- name: PASSTHROUGH is refused for an own host too
  kind: DestinationRule
  spec: &anyAddress {host: web, trafficPolicy: {loadBalancer: *passthrough}}
  deny: [baseline/egress spec.trafficPolicy.loadBalancer.simple]
- name: another load balancer is fine
  kind: DestinationRule
  spec: {host: api.isbn.example, exportTo: *here, trafficPolicy: {loadBalancer: {simple: RANDOM}}}
- name: PASSTHROUGH that was already there only warns
  kind: DestinationRule
  old: {spec: *anyAddress}
  change: *relabel
  warn: [baseline/egress]

- name: a Sidecar with no outbound policy is refused by default
  as: research/ci
  in: research
  kind: Sidecar
  spec: {egress: [{hosts: ["./*"]}]}
  deny: [baseline/egress spec.outboundTrafficPolicy]
- name: an empty outbound policy means REGISTRY_ONLY
  as: research/ci
  in: research
  kind: Sidecar
  spec: {outboundTrafficPolicy: {}}
- name: a Sidecar may keep REGISTRY_ONLY
  as: research/ci
  in: research
  kind: Sidecar
  spec: {outboundTrafficPolicy: {mode: REGISTRY_ONLY}, egress: [{hosts: ["./*"]}]}
- name: a Sidecar may not allow any destination
  as: research/ci
  in: research
  kind: Sidecar
  spec: {outboundTrafficPolicy: {mode: ALLOW_ANY}}
  deny: [baseline/egress spec.outboundTrafficPolicy.mode]
  says: [ALLOW_ANY]
- name: a Sidecar has no egress proxy and no ingress
  as: research/ci
  in: research
  kind: Sidecar
  spec:
    outboundTrafficPolicy: {mode: REGISTRY_ONLY, egressProxy: {host: proxy.example.org}}
    ingress: [{port: {number: 80, protocol: HTTP, name: http}, defaultEndpoint: "127.0.0.1:8080"}]
  deny: [baseline/egress spec.outboundTrafficPolicy.egressProxy, baseline/egress spec.ingress]

- name: keys come from an own service, an egress host or the object itself
  as: research/ci
  in: research
  kind: RequestAuthentication
  spec:
    jwtRules:
    - {issuer: a, jwksUri: "http://auth.research.svc.cluster.local:8080/keys"}
    - {issuer: b, jwks_uri: "https://login.example.org/keys?v=2"}
    - {issuer: c, jwks: "{}"}
- name: keys come from no other cluster name and no IP, under either spelling
  as: research/ci
  in: research
  kind: RequestAuthentication
  spec:
    jwtRules:
    - {issuer: a, jwksUri: "http://auth:8080/keys"}
    - {issuer: b, jwks_uri: "http://ledger.billing/keys"}
    - {issuer: c, jwksUri: "https://[2001:db8::1]:8443/keys"}
  deny:
  - baseline/egress spec.jwtRules[0].jwksUri
  - baseline/egress spec.jwtRules[1].jwks_uri
  - baseline/egress spec.jwtRules[2].jwksUri
- name: only the host of the URI counts
  as: flux-system/platform
  kind: RequestAuthentication
  spec:
    jwtRules:
    - {issuer: a, jwksUri: "https://API.isbn.example:8443/keys"}
    - {issuer: b, jwksUri: "https://api.isbn.example@example.org/keys"}
    - {issuer: c, jwksUri: "https://example.org#.covers.example"}
    - {issuer: d, jwksUri: "http://invoices.billing.svc.cluster.local/keys"}
  deny:
  - baseline/egress spec.jwtRules[1].jwksUri
  - baseline/egress spec.jwtRules[2].jwksUri
  - baseline/egress spec.jwtRules[3].jwksUri
