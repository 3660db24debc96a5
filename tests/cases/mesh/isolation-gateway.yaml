defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
- name: every spelling of an own gateway is fine
  spec: {hosts: &apex [books.example.com], gateways: [mesh, inner, ./inner, books/inner, inner.books, inner.books.svc.cluster.local]}
- name: every spelling of a granted gateway is fine
  spec: {hosts: *apex, gateways: [edge/web, web.edge, web.edge.anything.at.all]}
- name: a grant names one gateway of one namespace
  spec: {hosts: *apex, gateways: [edge/web, edge/admin, billing/web, books-dev/inner]}
  deny: ["isolation/gateway spec.gateways[1]", "isolation/gateway spec.gateways[2]", "isolation/gateway spec.gateways[3]"]
  says: [edge/admin, "#mesh-ops"]
- name: the second label of a dotted gateway is its namespace
  spec: {hosts: *apex, gateways: [admin.edge.books, books.edge]}
  deny: ["isolation/gateway spec.gateways[0]", "isolation/gateway spec.gateways[1]"]
- name: gateways inside every kind of match are read
  spec:
    hosts: *apex
    http: [{match: [{gateways: [mesh, edge/admin]}], redirect: {uri: /}}]
    tls: [{match: [{sniHosts: *apex, gateways: [edge/admin]}], route: &db [{destination: {host: db}}]}]
  deny: ["isolation/gateway spec.http[0].match[0].gateways[1]", "isolation/gateway spec.tls[0].match[0].gateways[0]"]
- name: a gateway inside a TCP match is read
  spec: {hosts: *apex, tcp: [{match: [{port: 5432, gateways: [edge/admin]}], route: *db}]}
  deny: ["isolation/gateway spec.tcp[0].match[0]"]
- name: a grant's hosts limit only the public hosts
  spec: {hosts: [api.books.example.com, fr.eu.read.example.com, web], gateways: [mesh, edge/b2b]}
- name: one public host outside the grant is refused
  spec: {hosts: [api.books.example.com, us.read.example.com], gateways: [edge/web, edge/b2b]}
  deny: [isolation/gateway]
  says: [us.read.example.com, edge/b2b]
- name: an SNI name is held to the grant's hosts
  spec: {hosts: [api.books.example.com], gateways: [edge/b2b], tls: [{match: [{sniHosts: *apex}], route: *db}]}
  deny: [isolation/gateway]
- name: TCP routes match granted ports
  spec: {hosts: &dbHost [db.books.example.com], gateways: [edge/l4], tcp: &both [{match: [{port: 5432}, {port: 6379}], route: *db}]}
- name: a TCP route may not match another port
  spec: {hosts: *dbHost, gateways: [edge/l4], tcp: [{match: [{port: 5432}, {port: 22}], route: *db}]}
  deny: ["isolation/gateway spec.tcp[0].match[1]"]
  says: ["22"]
- name: one match without a port takes every port
  spec: {hosts: *dbHost, gateways: [edge/l4], tcp: [{match: [{port: 5432}, {sourceNamespace: books}], route: *db}]}
  deny: ["isolation/gateway spec.tcp[0].match[1]"]
- name: an empty match list takes every port
  spec: {hosts: *dbHost, gateways: [edge/l4], tcp: [{match: [], route: *db}]}
  deny: ["isolation/gateway spec.tcp[0]"]
- name: a port must be granted on each gateway
  spec: {hosts: *dbHost, gateways: [edge/l4, edge/mixed], tcp: *both}
  deny: ["isolation/gateway spec.tcp[0].match[1]"]
- name: a plain grant gives no TCP port
  spec: {hosts: *dbHost, gateways: [edge/web], tcp: &postgres [{match: [{port: 5432}], route: *db}]}
  deny: ["isolation/gateway spec.tcp[0]"]
- name: an own gateway needs no port grant
  spec: {hosts: *dbHost, gateways: [inner], tcp: [{route: *db}]}
- name: a grant of ports alone admits no HTTP route
  spec: {hosts: *dbHost, gateways: [edge/l4], http: &http [{match: [{port: 5432}], timeout: 3s, route: *db}]}
  deny: [isolation/gateway]
- name: a grant of ports alone admits no TLS route
  spec: {hosts: *dbHost, gateways: [edge/l4], tls: [{match: [{port: 5432, sniHosts: *dbHost}], route: *db}]}
  deny: [isolation/gateway]
- name: a grant of hosts and ports admits both kinds of route
  spec: {hosts: *dbHost, gateways: [edge/mixed], http: *http, tcp: *postgres}
