# A match's own gateways replace those of its VirtualService.
defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
- name: a TCP route for the mesh alone takes no port of the gateway
  spec:
    hosts: [web]
    gateways: [mesh, edge/web]
    tcp: [{match: [{gateways: [mesh], port: 9000}], route: &web [{destination: {host: web}}]}]
- name: a second match that names no gateway does
  spec:
    hosts: [web]
    gateways: [mesh, edge/web]
    tcp: [{match: [{gateways: [mesh], port: 9000}, {gateways: [], port: 9001}], route: *web}]
  deny: ["isolation/gateway spec.tcp[0].match[1].port"]
- name: a match holds on its gateway under any spelling
  spec:
    hosts: [web]
    gateways: [edge/web, edge/l4]
    tcp: [{match: [{gateways: [edge/l4], port: 5432}, {gateways: [web.edge.svc.cluster.local], port: 5432}], route: *web}]
  deny: ["isolation/gateway spec.tcp[0].match[1].port"]
- name: an HTTP route for another gateway needs no hosts on the one that grants only ports
  spec:
    hosts: [books.example.com]
    gateways: [edge/web, edge/l4]
    http: [{timeout: 3s, match: [{gateways: [edge/web]}], route: *web}]
    tcp: [{match: [{gateways: [edge/l4], port: 5432}], route: *web}]
