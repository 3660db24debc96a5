defaults: {as: books/ci, in: books, kind: EndpointSlice}
cases:
- name: a slice may list granted addresses
  object: &granted
    metadata: {labels: {kubernetes.io/service-name: db}}
    addressType: IPv4
    endpoints: [{addresses: [203.0.113.7, 203.0.113.8]}]
- {name: of either family, object: {addressType: IPv6, endpoints: [{addresses: ["2001:db8:1::7"]}]}}
- {name: or none, object: {addressType: IPv4, endpoints: null}}
- name: every address counts, ready or not
  object:
    endpoints:
    - {addresses: [203.0.113.7]}
    - {addresses: [203.0.113.8, 10.96.0.20], conditions: {ready: false}}
  deny: ["isolation/endpoints endpoints[1].addresses[1]"]
  says: [not within your egress, selector]
- name: a reference to an own pod proves nothing about the address
  object: {endpoints: [{addresses: [10.244.0.9], targetRef: {kind: Pod, namespace: books, name: web}}]}
  deny: ["isolation/endpoints endpoints[0].addresses[0]"]
- name: a granted address may not pose as a neighbour's pod
  object: {endpoints: [{addresses: [203.0.113.7], targetRef: {kind: Pod, namespace: billing, name: api}}]}
  deny: ["isolation/endpoints endpoints[0].targetRef.namespace"]
  says: [tenant billing]
- name: a grant of every name covers no address
  as: research/ci
  in: research
  object: {endpoints: [{addresses: [198.51.100.1]}]}
  deny: [isolation/endpoints]
- name: the controller's label earns nothing
  object: &controllers
    metadata:
      labels: {kubernetes.io/service-name: web, endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}
    endpoints: [{addresses: [10.244.0.9]}]
    ports: [{port: 8080}]
  deny: [isolation/endpoints]
- {name: the controller itself is free, as: kube-system/endpointslice-controller, object: *controllers}
- {name: and so is the one that mirrors, as: kube-system/endpointslicemirroring-controller, object: *controllers}
- {name: a granted name is fine, object: {addressType: FQDN, endpoints: [{addresses: [api.isbn.example]}]}}
- name: a neighbour's name is not
  object: {addressType: FQDN, endpoints: [{addresses: [invoices.billing.svc.cluster.local]}]}
  deny: [isolation/endpoints]
- name: a slice cannot name a neighbour's Service
  object: {metadata: {labels: {kubernetes.io/service-name: invoices.billing}}}
  deny: [isolation/endpoints metadata.labels]
- {name: or stand in its namespace, in: billing, object: *granted, deny: [zone/tenant]}

- {name: a stored slice only warns, old: *controllers, change: {metadata: {labels: {a: b}}}, warn: [isolation/endpoints]}
- {name: until it gets another port, old: *controllers, change: {ports: [{port: 22}]}, deny: [isolation/endpoints]}
- name: or another Service
  old: *controllers
  change: {metadata: {labels: {kubernetes.io/service-name: public}}}
  deny: [isolation/endpoints]
- name: or is taken from its controller
  old: *controllers
  change: {metadata: {labels: {endpointslice.kubernetes.io/managed-by: null}}}
  deny: [isolation/endpoints]
- {name: it can be deleted, old: *controllers, delete: true}

- {name: Endpoints may list granted addresses, kind: Endpoints, object: {subsets: [{addresses: [{ip: 203.0.113.7}]}]}}
- name: and no others
  kind: Endpoints
  object:
    subsets:
    - addresses: [{ip: 10.244.0.9}, {ip: 203.0.113.7, targetRef: {kind: Pod, namespace: billing, name: api}}]
      notReadyAddresses: [{ip: 192.168.0.4}]
  deny:
  - isolation/endpoints subsets[0].addresses[0].ip
  - isolation/endpoints subsets[0].addresses[1].targetRef
  - isolation/endpoints subsets[0].notReadyAddresses[0].ip
