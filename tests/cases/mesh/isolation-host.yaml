defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
- name: an object bound to the mesh alone is local
  spec:
    hosts: [api.isbn.example]
    gateways: [mesh]
    exportTo: ["."]
    tls: [{match: [{sniHosts: [api.isbn.example], gateways: [mesh]}], route: [{destination: {host: api.isbn.example}}]}]
- name: an outbound host is refused on a gateway
  spec: {hosts: [api.isbn.example], gateways: [mesh, edge/web], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]"]
- name: a gateway inside a match ends locality too
  spec: {hosts: [api.isbn.example], exportTo: ["."], http: [{match: [{gateways: [edge/web]}], redirect: {uri: /}}]}
  deny: ["isolation/host spec.hosts[0]"]
- name: each SNI name on a gateway is own or public
  spec:
    hosts: [books.example.com]
    gateways: [edge/web]
    tls: [{match: [{sniHosts: [books.example.com, billing.example.com, api.isbn.example]}], route: [{destination: {host: web}}]}]
  deny: ["isolation/host spec.tls[0].match[0].sniHosts[1]", "isolation/host spec.tls[0].match[0].sniHosts[2]"]
- name: content rules hold the platform too in a tenant's namespace
  as: flux-system/platform
  spec: {hosts: [billing.example.com]}
  deny: ["isolation/host spec.hosts[0]"]
- name: every version of a kind is read
  apiVersion: networking.istio.io/v1beta1
  spec: {hosts: [billing.example.com]}
  deny: ["isolation/host spec.hosts[0]"]
- name: a kind of the same name in another group is not read
  apiVersion: appmesh.k8s.aws/v1beta2
  spec: {hosts: [billing.example.com]}

- name: a DestinationRule configures a dependency
  kind: DestinationRule
  spec: {host: invoices.billing.svc.cluster.local, exportTo: ["."]}
- name: a DestinationRule may not configure another service, even privately
  kind: DestinationRule
  spec: {host: ledger.billing.svc.cluster.local, exportTo: ["."]}
  deny: [isolation/host spec.host]
- name: a public host is not enough for a DestinationRule
  kind: DestinationRule
  spec: {host: books.example.com, exportTo: ["."]}
  deny: [isolation/host spec.host]

- name: a ServiceEntry may hold an own full name
  kind: ServiceEntry
  spec: {hosts: [vm.books.svc.cluster.local], exportTo: ["."], resolution: DNS}
- name: a ServiceEntry holds no other cluster name, short or depended on
  kind: ServiceEntry
  spec: {hosts: [vm, invoices.billing.svc.cluster.local, api.isbn.example], exportTo: ["."], resolution: DNS}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]"]

- name: an Ingress serves public hosts
  kind: Ingress
  spec: {ingressClassName: istio, rules: [{host: books.example.com}, {host: "*.read.example.com"}]}
- name: every rule of an Ingress has a public host
  kind: Ingress
  spec: {ingressClassName: istio, rules: [{host: books.example.com}, {http: {paths: []}}, {host: billing.example.com}]}
  deny: ["isolation/host spec.rules[1]", "isolation/host spec.rules[2].host"]
- name: an Ingress has no default backend
  kind: Ingress
  spec: {ingressClassName: istio, defaultBackend: {service: {name: web, port: {number: 80}}}}
  deny: [isolation/host spec.defaultBackend]
- name: the class annotation brings an Ingress in
  kind: Ingress
  object:
    metadata: {annotations: {kubernetes.io/ingress.class: istio}}
    spec: {ingressClassName: nginx, rules: &taken [{host: billing.example.com}]}
  deny: ["isolation/host spec.rules[0].host"]
- name: the class annotation takes an Ingress out
  kind: Ingress
  object:
    metadata: {annotations: {kubernetes.io/ingress.class: nginx}}
    spec: {ingressClassName: istio, rules: *taken}
- name: an Ingress with no class is not read, since Istio does not serve it by default
  kind: Ingress
  spec: {rules: *taken}
- name: an Ingress with no class is fine for a public host
  kind: Ingress
  spec: {rules: &own [{host: books.example.com}]}
- name: an Ingress holds a certificate for a public host
  kind: Ingress
  spec: {ingressClassName: istio, rules: *own, tls: [{hosts: [books.example.com], secretName: web}]}
- name: it holds none for a neighbour's host, nor for every host
  kind: Ingress
  spec: &certificates
    ingressClassName: istio
    rules: *own
    tls: [{hosts: [books.example.com, billing.example.com], secretName: web}, {secretName: any}]
  deny: ["isolation/host spec.tls[0].hosts[1]", "isolation/host spec.tls[1].hosts"]
- name: such certificates that were already there only warn
  kind: Ingress
  old: {spec: *certificates}
  change: {metadata: {labels: {team: web}}}
  warn: [isolation/host]
- name: an Ingress is not handed to Istio through its status
  kind: Ingress
  subResource: status
  old: {spec: {rules: *taken}}
  change: {metadata: {annotations: {kubernetes.io/ingress.class: istio}}}
  deny: ["isolation/host spec.rules[0].host"]
