defaults: {as: books/ci, in: books, kind: Service}
cases:
- name: an alias may point at an own service
  spec: {type: ExternalName, externalName: db.books.svc.cluster.local.}
- name: an alias may point at an egress host
  spec: {type: ExternalName, externalName: eu.covers.example}
- name: an alias may not point at another outside host
  spec: {type: ExternalName, externalName: example.org}
  deny: [isolation/service spec.externalName]
  says: [example.org]
- name: an alias may not point at a dependency
  spec: {type: ExternalName, externalName: invoices.billing.svc.cluster.local}
  deny: [isolation/service spec.externalName]
- name: a dotless alias is a cluster name
  as: research/ci
  in: research
  spec: {type: ExternalName, externalName: db}
  deny: [isolation/service spec.externalName]
- name: external IPs are refused even within egress
  spec: {externalIPs: [203.0.113.9]}
  deny: [isolation/service spec.externalIPs]
- name: an empty list of external IPs is none
  spec: {externalIPs: [], ports: [{port: 80}]}
- name: the keys that make a network gateway are refused
  object:
    metadata:
      labels: {networking.istio.io/gatewayPort: "15443", topology.istio.io/network: west}
      annotations: {traffic.istio.io/nodeSelector: "{}"}
  deny:
  - isolation/service metadata.labels[networking.istio.io/gatewayPort]
  - isolation/service metadata.labels[topology.istio.io/network]
  - isolation/service metadata.annotations[traffic.istio.io/nodeSelector]
- name: the platform's own Service may be a network gateway
  as: flux-system/platform
  in: edge
  object: {metadata: {labels: {topology.istio.io/network: west}}, spec: {externalIPs: [203.0.113.9]}}
- name: TCP and SCTP may not share a port number
  spec: {ports: [{name: tcp, port: 3868}, {name: sctp, port: 3868, protocol: SCTP}]}
  deny: ["isolation/service spec.ports[1]"]
  says: [another number]
- name: TCP and UDP may, and SCTP may have its own
  spec: {ports: [{name: tcp, port: 53}, {name: dns, port: 53, protocol: UDP}, {name: sctp, port: 3868, protocol: SCTP}]}
- name: a port that Istio takes for UDP makes no cluster
  spec: {ports: [{name: tcp, port: 3868}, {name: sctp, appProtocol: udp, port: 3868, protocol: SCTP}]}
