defaults: {as: edge/flux, in: edge, apiVersion: gateway.networking.k8s.io/v1, kind: Gateway}
cases:
  - name: a Gateway publishes a whole host of its tenant
    object:
      metadata: &target {annotations: {external-dns.kubernetes.io/target: 192.0.2.7}}
      spec:
        gatewayClassName: istio
        infrastructure: {annotations: {external-dns.kubernetes.io/hostname: edge.example.com}}
        listeners: &own [{name: http, port: 80, protocol: HTTP, hostname: edge.example.com}]
  - name: the annotations that istiod copies to its Service may not name a neighbour's
    object:
      metadata: &foreign {annotations: {external-dns.alpha.kubernetes.io/internal-hostname: pay.example.com}}
      spec: {gatewayClassName: istio, infrastructure: *foreign, listeners: *own}
    deny: [isolation/host metadata.annotations, isolation/host spec.infrastructure.annotations]
  - name: a listener for a shared host would give it this gateway's address
    spec: {gatewayClassName: istio, listeners: [{name: http, port: 80, protocol: HTTP, hostname: api.example.com}]}
    deny: ["isolation/host spec.listeners[0].hostname"]
  - name: so would one for every host
    kind: ListenerSet
    spec: {parentRef: {name: web}, listeners: [{name: http, port: 80, protocol: HTTP}]}
    deny: ["isolation/host spec.listeners[0].hostname"]
    says: [api.example.com]
  - name: a waypoint has no host
    spec: {gatewayClassName: istio-waypoint, listeners: [{name: mesh, port: 15008, protocol: HBONE}]}
  - name: Istio's Gateway may serve an outside host for egress
    apiVersion: networking.istio.io/v1
    spec: &egress
      selector: &pods {istio: edge-gateway}
      servers: [{port: &port {number: 80, name: http, protocol: HTTP}, hosts: [./edge.example.com, api.example.org]}]
  - name: but may not give that host a target
    apiVersion: networking.istio.io/v1
    object: {metadata: *target, spec: *egress}
    deny: ["isolation/host spec.servers[0].hosts[1]"]
  - name: egress to everything gives no right to a neighbour's record
    apiVersion: networking.istio.io/v1
    spec: {selector: *pods, servers: [{port: *port, hosts: [./pay.example.com]}]}
    deny: ["isolation/host spec.servers[0].hosts[0]"]
