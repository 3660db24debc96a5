defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
# Own
- name: short, full, wildcard and per-pod names are own
  spec: {hosts: [web, api.books.svc.cluster.local, "*.books.svc.cluster.local", db-0.db.books.svc.cluster.local]}
- name: case and one trailing dot do not count
  spec: {hosts: [Web.BOOKS.svc.cluster.local., Books.Example.COM.]}
- name: only one trailing dot is dropped
  spec: {hosts: [web.books.svc.cluster.local..]}
  deny: ["isolation/host spec.hosts[0]"]
- name: a short name with a trailing dot is not expanded
  spec: {hosts: [web.]}
  deny: ["isolation/host spec.hosts[0]"]
- name: an IP literal is never a short name
  spec: {hosts: ["fd00::1", 10.0.0.1]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]"]
- name: another namespace of the same tenant is not own
  spec: {hosts: [web.books-dev.svc.cluster.local]}
  deny: ["isolation/host spec.hosts[0]"]
- name: a neighbour's service is named with its owner
  spec: {hosts: [web, ledger.billing.svc.cluster.local]}
  deny: ["isolation/host spec.hosts[1]"]
  says: [ledger.billing.svc.cluster.local, tenant billing, "#mesh-ops"]
- name: names are compared label by label
  spec: {hosts: [web.ebooks.svc.cluster.local, books.billing.svc.cluster.local, web.books.svc.cluster.local.example.org]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]", "isolation/host spec.hosts[2]"]
- name: a half-written name is answered with the full one
  spec: {hosts: [web.books, api.books.svc]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]"]
  says: [web.books.svc.cluster.local, api.books.svc.cluster.local]
- name: a star anywhere but in a leading label is foreign
  spec: {hosts: ["*books.svc.cluster.local", "web*.books.svc.cluster.local", "a.*.read.example.com", "*.*.read.example.com", "web*"]}
  deny:
  - isolation/host spec.hosts[0]
  - isolation/host spec.hosts[1]
  - isolation/host spec.hosts[2]
  - isolation/host spec.hosts[3]
  - isolation/host spec.hosts[4]
- name: a lone star is not a short name
  spec: {hosts: ["*"], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]"]

# Public
- name: a wildcard grant covers itself, narrower wildcards and names at any depth
  spec: {hosts: ["*.read.example.com", "*.eu.read.example.com", a.read.example.com, a.b.read.example.com], gateways: [edge/web]}
- name: a wildcard grant does not cover its apex or a lookalike
  spec: {hosts: [read.example.com, a.misread.example.com], gateways: [edge/web]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]"]
- name: an exact grant covers no name below it
  as: billing/ci
  in: billing
  spec: {hosts: [billing.example.com, eu.billing.example.com], gateways: [edge/web]}
  deny: ["isolation/host spec.hosts[1]"]
- name: the more specific grant owns a name
  as: billing/ci
  in: billing
  spec: {hosts: [card.pay.books.example.com, "*.pay.books.example.com"], gateways: [edge/web]}
- name: the wider grant loses that name
  spec: {hosts: [card.pay.books.example.com], gateways: [edge/web]}
  deny: ["isolation/host spec.hosts[0]"]
  says: [billing]
- name: a wildcard may not reach into a neighbour's grant
  spec: {hosts: ["*.books.example.com"], gateways: [edge/web]}
  deny: ["isolation/host spec.hosts[0]"]
  says: [billing]
- name: the wider grant keeps what lies beside the narrower one
  spec: {hosts: [pay.books.example.com, "*.shelf.books.example.com"], gateways: [edge/web]}

# Outbound
- name: egress names and a dependency's full name are outbound
  spec: {hosts: [api.isbn.example, a.b.covers.example, "*.covers.example", invoices.billing.svc.cluster.local], exportTo: ["."]}
- name: an egress grant covers no more than it says
  spec: {hosts: [v2.api.isbn.example, covers.example, "*.isbn.example"], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]", "isolation/host spec.hosts[2]"]
- name: a dependency is outbound by its full name only
  spec: {hosts: [invoices.billing, invoices.billing.svc, "*.billing.svc.cluster.local"], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]", "isolation/host spec.hosts[2]"]
- name: omitted egress means none
  as: billing/ci
  in: billing
  spec: {hosts: [api.isbn.example], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]"]
- name: a star grants any outside name
  as: research/ci
  in: research
  spec: {hosts: [example.org, "*.data.example.org", printer.office.local, web.scratch], exportTo: ["."]}
- name: a star grants no name with a cluster suffix
  as: research/ci
  in: research
  spec: {hosts: [web.scratch.svc, 10-0-0-1.books.pod.cluster.local, web.books.svc.clusterset.local], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]", "isolation/host spec.hosts[2]"]
- name: a star grants no wildcard that could match a cluster name
  as: research/ci
  in: research
  spec: {hosts: ["*", "*.local", "*.cluster.local", "*.svc"], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]", "isolation/host spec.hosts[2]", "isolation/host spec.hosts[3]"]
- name: a star grants no name that a search path resolves into a zone
  as: research/ci
  in: research
  spec: {hosts: [ledger.billing, istiod.istio-system, web.books-pr-4], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]", "isolation/host spec.hosts[2]"]
- name: a star grants no IP
  as: research/ci
  in: research
  spec: {hosts: [198.51.100.1], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]"]
