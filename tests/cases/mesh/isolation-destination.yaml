defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
- name: own destinations are fine in every place
  spec:
    hosts: &apex [books.example.com]
    gateways: [inner]
    http: [{timeout: 3s, route: &own [{destination: {host: web.books.svc.cluster.local}}], mirror: {host: shadow}, mirrors: *own}]
    tcp: [{route: *own}]
    tls: [{match: [{sniHosts: *apex}], route: *own}]
- name: a neighbour is refused in every place
  spec:
    hosts: *apex
    exportTo: ["."]
    http:
    - timeout: 3s
      route: [{destination: {host: web}}, {destination: &ledger {host: ledger.billing.svc.cluster.local}}]
      mirror: *ledger
      mirrors: [{destination: *ledger}]
    tcp: [{route: [{destination: *ledger}]}]
    tls: [{match: [{sniHosts: *apex}], route: [{destination: *ledger}]}]
  deny:
  - isolation/destination spec.http[0].route[1].destination.host
  - isolation/destination spec.http[0].mirror.host
  - isolation/destination spec.http[0].mirrors[0].destination.host
  - isolation/destination spec.tcp[0].route[0].destination.host
  - isolation/destination spec.tls[0].route[0].destination.host
  says: [ledger.billing.svc.cluster.local]
- name: a local object routes to outbound hosts
  spec:
    hosts: [web]
    exportTo: ["."]
    http: &outbound
    - {timeout: 3s, route: [{destination: {host: api.isbn.example}}, {destination: {host: invoices.billing.svc.cluster.local}}]}
- name: an object on a gateway does not
  spec: {hosts: *apex, gateways: [edge/web], http: *outbound}
  deny: &outboundRefused
  - isolation/destination spec.http[0].route[0].destination.host
  - isolation/destination spec.http[0].route[1].destination.host
- name: a delegate is not local
  spec: {exportTo: ["."], http: *outbound}
  deny: *outboundRefused
- name: a public host is no destination
  spec: {hosts: [web], tcp: [{route: [{destination: {host: books.example.com}}]}]}
  deny: ["isolation/destination spec.tcp[0].route[0].destination.host"]
- name: a half-written destination is answered with the full name
  spec: {hosts: [web], tcp: [{route: [{destination: {host: db.books}}]}]}
  deny: ["isolation/destination spec.tcp[0].route[0].destination.host"]
  says: [db.books.svc.cluster.local]
- name: a delegate's namespace may be missing, empty or own
  spec: {hosts: [web], http: [{delegate: {name: a}}, {delegate: {name: b, namespace: ""}}, {delegate: {name: c, namespace: books}}]}
- name: a delegate may not be in another namespace of the tenant
  spec: {hosts: [web], http: [{delegate: {name: a, namespace: books-dev}}]}
  deny: ["isolation/destination spec.http[0].delegate.namespace"]
  says: [books-dev]
