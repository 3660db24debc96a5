defaults: {as: books/ci, in: books, kind: DestinationRule}
cases:
- name: a dot, the namespace and a tilde are all private
  spec: {host: api.isbn.example, exportTo: [".", books, "~"]}
- name: a missing exportTo means every namespace
  spec: {host: invoices.billing.svc.cluster.local}
  deny: [isolation/export spec.exportTo]
- name: an empty exportTo is not private
  spec: {host: api.isbn.example, exportTo: []}
  deny: [isolation/export spec.exportTo]
- name: another namespace of the tenant is not private
  spec: {host: api.isbn.example, exportTo: [".", books-dev]}
  deny: [isolation/export spec.exportTo]
- name: a workloadSelector makes a DestinationRule private
  spec: {host: api.isbn.example, workloadSelector: &selector {matchLabels: {app: web}}}
- name: a DestinationRule for an own host may be exported
  spec: {host: web, exportTo: ["*"], trafficPolicy: {loadBalancer: {simple: LEAST_REQUEST}}}
- name: a credential must not be exported
  spec: {host: web, trafficPolicy: {tls: {mode: ISTIO_MUTUAL, credentialName: client}}}
  deny: [isolation/export spec.exportTo]
- name: a client certificate must not be exported
  spec: {host: web, trafficPolicy: {tls: {mode: ISTIO_MUTUAL, clientCertificate: /etc/certs/cert.pem}}}
  deny: [isolation/export spec.exportTo]
- name: a key file on one port must not be exported
  spec: {host: web, trafficPolicy: {portLevelSettings: [{port: {number: 80}, tls: {mode: ISTIO_MUTUAL, privateKey: /etc/certs/key.pem}}]}}
  deny: [isolation/export spec.exportTo]
- name: a CA file in a subset must not be exported
  spec: {host: web, subsets: [{name: v1, trafficPolicy: {tls: {mode: ISTIO_MUTUAL, caCertificates: /etc/certs/ca.pem}}}]}
  deny: [isolation/export spec.exportTo]
- name: a tunnel must not be exported
  spec: {host: web, trafficPolicy: {tunnel: &tunnel {targetHost: api.isbn.example, targetPort: 443}}}
  deny: [isolation/export spec.exportTo]
- name: the proxy protocol must not be exported
  spec: {host: web, trafficPolicy: {proxyProtocol: {}}}
  deny: [isolation/export spec.exportTo]
- name: a private DestinationRule may set all of them
  spec:
    host: web
    exportTo: ["."]
    trafficPolicy: {tunnel: *tunnel, proxyProtocol: {version: V2}, tls: {mode: ISTIO_MUTUAL, credentialName: client}}

- name: a local VirtualService with an outbound host is private
  kind: VirtualService
  spec: {hosts: [web, api.isbn.example], exportTo: ["*"]}
  deny: [isolation/export spec.exportTo]
- name: an outbound destination needs privacy too
  kind: VirtualService
  spec: {hosts: [web], tcp: [{route: [{destination: {host: invoices.billing.svc.cluster.local}}]}]}
  deny: [isolation/export spec.exportTo]
- name: so does an outbound mirror
  kind: VirtualService
  spec: {hosts: [web], http: [{timeout: 3s, route: &web [{destination: {host: web}}], mirror: {host: api.isbn.example}}]}
  deny: [isolation/export spec.exportTo]
- name: subnets on a TCP route need privacy
  kind: VirtualService
  spec: {hosts: [web], tcp: &subnets [{match: [{destinationSubnets: [10.0.0.0/8]}], route: *web}]}
  deny: [isolation/export spec.exportTo]
- name: subnets on a TLS route need privacy, local or not
  kind: VirtualService
  spec:
    hosts: [books.example.com]
    gateways: [mesh, edge/web]
    tls: [{match: [{sniHosts: [books.example.com], destinationSubnets: [10.0.0.0/8]}], route: *web}]
  deny: [isolation/export spec.exportTo]
- name: a private VirtualService may match subnets
  kind: VirtualService
  spec: {hosts: [web], exportTo: [books], tcp: *subnets}

- name: a ServiceEntry is private even for an own host
  kind: ServiceEntry
  spec: {hosts: [vm.books.svc.cluster.local], resolution: DNS}
  deny: [isolation/export spec.exportTo]
- name: a workloadSelector does not make a ServiceEntry private
  kind: ServiceEntry
  spec: {hosts: [api.isbn.example], resolution: STATIC, workloadSelector: {labels: {app: vm}}}
  deny: [isolation/export spec.exportTo]

- name: the default makes a ServiceEntry private
  as: research/ci
  in: research
  kind: ServiceEntry
  spec: {hosts: [example.org], resolution: DNS}
  patched: &private {spec: {exportTo: ["."]}}
  warn: [isolation/export]
- name: the default fills a null exportTo
  as: research/ci
  in: research
  spec: {host: example.org, exportTo: null}
  patched: *private
  warn: [isolation/export]
- name: the default leaves alone what need not be private
  as: research/ci
  in: research
  spec: {host: web}
- name: the default leaves alone what a selector makes private
  as: research/ci
  in: research
  spec: {host: example.org, workloadSelector: *selector}
- name: the default never changes a written exportTo
  as: research/ci
  in: research
  spec: {host: example.org, exportTo: [books]}
  deny: [isolation/export spec.exportTo]
- name: an empty exportTo counts as written
  as: research/ci
  in: research
  spec: {host: example.org, exportTo: []}
  deny: [isolation/export spec.exportTo]
- name: two defaults are patched into one object
  as: research/ci
  in: research
  kind: VirtualService
  spec: {hosts: [example.org], http: [{route: &outside [{destination: {host: example.org}}]}]}
  patched: {spec: {exportTo: ["."], http: [{timeout: 20s, route: *outside}]}}
  warn: [isolation/export, route/timeout]

# Istio applies a tcp or tls route to anyone's ServiceEntry for a wildcard above its host.
- name: a TCP route for a public host is not for every sidecar
  kind: VirtualService
  spec: &publicStream {hosts: &public [books.example.com], tcp: &stream [{route: *web}]}
  deny: [isolation/export spec.exportTo]
  says: ['Write `exportTo: ["."]`']
- name: nor is a TLS route
  kind: VirtualService
  spec: {hosts: *public, gateways: [mesh], tls: &sni [{match: [{port: 443, sniHosts: *public}], route: *web}]}
  deny: [isolation/export spec.exportTo]
- name: one that a shared gateway needs too must be split
  kind: VirtualService
  spec: {hosts: *public, gateways: [mesh, edge/web], tls: *sni}
  deny: [isolation/export spec.exportTo]
  says: [a second VirtualService]
- name: it may be private
  kind: VirtualService
  spec: {hosts: *public, exportTo: ["."], tcp: *stream, tls: *sni}
- name: it may be for the gateway alone
  kind: VirtualService
  spec: {hosts: *public, gateways: [edge/web], tls: *sni}
- name: its match may keep it off the mesh
  kind: VirtualService
  spec:
    hosts: *public
    gateways: [mesh, edge/web]
    http: [{timeout: 3s, route: *web}]
    tls: [{match: [{gateways: [edge/web], sniHosts: *public}], route: *web}]
- name: a TCP route for an own host may be exported
  kind: VirtualService
  spec: {hosts: [web], tcp: *stream}
- name: an exported one that was already there only warns
  kind: VirtualService
  old: {spec: *publicStream}
  change: {metadata: {labels: {team: web}}}
  warn: [isolation/export]
