defaults: {as: books/ci, in: books, kind: HTTPRoute}
cases:
# isolation/host
- name: public hostnames attach to a granted Gateway
  spec:
    parentRefs: &web [{group: gateway.networking.k8s.io, kind: Gateway, namespace: edge, name: web, sectionName: https}]
    hostnames: [books.example.com, "*.read.example.com"]
- name: an own or outbound hostname is not public
  spec: {parentRefs: *web, hostnames: [books.example.com, web.books.svc.cluster.local, api.isbn.example]}
  deny: ["isolation/host spec.hostnames[1]", "isolation/host spec.hostnames[2]"]
- name: empty hostnames mean every host
  spec: {parentRefs: *web, hostnames: []}
  deny: [isolation/host spec.hostnames]
- name: an own Gateway needs hostnames too
  kind: TLSRoute
  spec: {parentRefs: [{name: inner}]}
  deny: [isolation/host spec.hostnames]
- name: a ListenerSet needs hostnames too
  spec: {parentRefs: [{kind: ListenerSet, name: extra}]}
  deny: [isolation/host spec.hostnames]
- name: a Service parent may be own or a dependency
  spec:
    parentRefs:
    - &service {group: "", kind: Service, name: web, namespace: books}
    - &invoices {group: "", kind: Service, name: invoices, namespace: billing}
- name: any other Service parent is refused
  spec:
    parentRefs:
    - {group: "", kind: Service, name: ledger, namespace: billing}
    - {group: "", kind: Service, name: invoices, namespace: books-dev}
  deny: ["isolation/host spec.parentRefs[0]", "isolation/host spec.parentRefs[1]"]
- name: a GRPCRoute attaches to a dependency and an own ServiceEntry
  kind: GRPCRoute
  named: stream
  spec: {parentRefs: [*invoices, &entry {group: networking.istio.io, kind: ServiceEntry, name: isbn}]}
- name: a TLSRoute attaches to neither
  kind: TLSRoute
  spec: {parentRefs: [*service, *invoices, *entry]}
  deny: ["isolation/host spec.parentRefs[1]", "isolation/host spec.parentRefs[2]"]
- name: a ServiceEntry parent may not be elsewhere
  spec: {parentRefs: [{group: networking.istio.io, kind: ServiceEntry, name: invoices, namespace: billing}]}
  deny: ["isolation/host spec.parentRefs[0]"]

# isolation/gateway
- name: parents in the route's namespace need no grant
  spec: {parentRefs: [{name: inner}, {kind: ListenerSet, name: extra, namespace: books}], hostnames: &apex [books.example.com]}
- name: a Gateway or ListenerSet elsewhere needs a grant
  spec:
    parentRefs: [{name: web, namespace: edge}, {name: admin, namespace: edge}, {kind: ListenerSet, name: extra, namespace: edge}]
    hostnames: *apex
  deny: ["isolation/gateway spec.parentRefs[1]", "isolation/gateway spec.parentRefs[2]"]
  says: [edge/admin]
- name: hostnames lie within the grant's hosts
  spec: {parentRefs: &b2b [{name: b2b, namespace: edge}], hostnames: [api.books.example.com, "*.eu.read.example.com"]}
- name: a hostname wider than the grant's hosts is refused
  spec: {parentRefs: *b2b, hostnames: ["*.read.example.com"]}
  deny: [isolation/gateway]
  says: [edge/b2b]
- name: a grant of ports alone admits no HTTPRoute
  spec: {parentRefs: &redis [{name: l4, namespace: edge, port: 6379}], hostnames: *apex}
  deny: ["isolation/gateway spec.parentRefs[0]"]
- name: a TCPRoute names a granted port and needs no hostnames
  kind: TCPRoute
  spec: {parentRefs: *redis}
- name: a TCPRoute may not name another port, or only a section
  kind: TCPRoute
  spec: {parentRefs: [{name: l4, namespace: edge, port: 22}, {name: l4, namespace: edge, sectionName: redis}]}
  deny: ["isolation/gateway spec.parentRefs[0]", "isolation/gateway spec.parentRefs[1]"]
- name: a parent of an unknown kind is refused
  spec: {parentRefs: [{group: example.com, kind: Router, name: web}, {group: example.com, kind: Gateway, name: inner}], hostnames: *apex}
  deny: ["isolation/gateway spec.parentRefs[0]", "isolation/gateway spec.parentRefs[1]"]

# isolation/destination
- name: own targets are fine in every place
  spec:
    parentRefs: *web
    hostnames: *apex
    rules:
    - timeouts: &t {request: 3s}
      filters: &ownFilters
      - {type: RequestMirror, requestMirror: {backendRef: {name: shadow, port: 80}}}
      - {type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: auth, namespace: books, port: 80}}}
      backendRefs: [{name: web, namespace: books, port: 80, filters: *ownFilters}]
- name: a neighbour is refused in every place
  spec:
    parentRefs: *web
    hostnames: *apex
    rules:
    - timeouts: *t
      filters: &foreignFilters
      - {type: RequestMirror, requestMirror: {backendRef: &ledger {name: ledger, namespace: billing, port: 80}}}
      - {type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: *ledger}}
      backendRefs: [{name: web, port: 80, filters: *foreignFilters}, *ledger]
  deny:
  - isolation/destination spec.rules[0].filters[0].requestMirror.backendRef
  - isolation/destination spec.rules[0].filters[1].externalAuth.backendRef
  - isolation/destination spec.rules[0].backendRefs[0].filters[0].requestMirror.backendRef
  - isolation/destination spec.rules[0].backendRefs[0].filters[1].externalAuth.backendRef
  - isolation/destination spec.rules[0].backendRefs[1]
- name: a route on a Gateway may use a dependency
  spec:
    parentRefs: *web
    hostnames: *apex
    rules: &toInvoices [{timeouts: *t, backendRefs: &dependency [{name: invoices, namespace: billing, port: 80}]}]
- name: a GRPCRoute on a dependency may use it
  kind: GRPCRoute
  named: stream
  spec: {parentRefs: [*invoices], rules: [{backendRefs: *dependency}]}
- name: one own Service among the parents forbids a dependency
  spec: {parentRefs: [*invoices, *service], rules: *toInvoices}
  deny: &backend ["isolation/destination spec.rules[0].backendRefs[0]"]
- name: an own ServiceEntry parent forbids a dependency
  spec: {parentRefs: [*entry], rules: *toInvoices}
  deny: *backend
- name: a TCPRoute may not use a dependency
  kind: TCPRoute
  spec: {parentRefs: *redis, rules: [{backendRefs: *dependency}]}
  deny: *backend
- name: a Hostname backend may be an own full name
  spec:
    parentRefs: *web
    hostnames: *apex
    rules: [{timeouts: *t, backendRefs: [{group: networking.istio.io, kind: Hostname, name: web.books.svc.cluster.local, port: 80}]}]
- name: a Hostname backend is not expanded
  spec:
    parentRefs: [*service]
    rules: [{timeouts: *t, backendRefs: [{group: networking.istio.io, kind: Hostname, name: web, port: 80}]}]
  deny: *backend
- name: a Hostname backend may be an egress host under a ServiceEntry
  spec:
    parentRefs: [*entry]
    rules: &toIsbn [{timeouts: *t, backendRefs: [{group: networking.istio.io, kind: Hostname, name: api.isbn.example, port: 80}]}]
- name: for that, every parent must be a ServiceEntry
  spec: {parentRefs: [*entry, *service], rules: *toIsbn}
  deny: *backend
- name: a dependency is no Hostname backend
  spec:
    parentRefs: [*entry]
    rules: [{timeouts: *t, backendRefs: [{group: networking.istio.io, kind: Hostname, name: invoices.billing.svc.cluster.local, port: 80}]}]
  deny: *backend
- name: no content rule reads a UDPRoute
  as: flux-system/platform
  apiVersion: gateway.networking.k8s.io/v1alpha2
  kind: UDPRoute
  spec: {parentRefs: [{name: admin, namespace: edge}], rules: [{backendRefs: [*ledger]}]}
