defaults: {as: notebooks/controller, in: lab, kind: VirtualService}
cases:
  - name: the named value is lifted
    spec: &notebook
      hosts: ["*"]
      gateways: [istio-ingress/public]
      http: [{match: &own [{uri: {prefix: /notebook/lab/one/}}], route: &one [{destination: {host: one.lab}}]}]
  - name: a lone star lifts no other host
    spec: {<<: *notebook, hosts: ["*", pay.example.com]}
    deny: ["isolation/host spec.hosts[1]"]
  - name: nor a path that is not granted
    spec: {<<: *notebook, http: [{match: [{uri: {prefix: /login}}], route: *one}]}
    deny: ["isolation/host spec.http[0].match[0].uri"]
  - name: $namespace is the object's own
    spec: {<<: *notebook, http: [{match: *own, route: [{destination: {host: ledger.payments}}]}]}
    deny: [isolation/destination]
  - name: an operator's denial offers the narrowest Exception
    spec: {<<: *notebook, gateways: [istio-ingress/internal]}
    deny: [isolation/gateway]
    says: ["kind: Exception", 'fields: ["$.spec.gateways[*]"]', 'values: ["istio-ingress/internal"]']
  - name: one annotation with one value is lifted on a pod template
    as: payments/flux
    in: payments
    kind: Deployment
    spec: {template: {metadata: {annotations: {traffic.sidecar.istio.io/excludeOutboundPorts: "5432"}}}}
  - name: a glob takes in no further entry of its list
    as: payments/flux
    in: payments
    kind: Deployment
    spec: {template: {metadata: {annotations: {traffic.sidecar.istio.io/excludeOutboundPorts: "5432,443"}}}}
    deny: [baseline/capture]
  - name: nor another annotation with that value
    as: payments/flux
    in: payments
    kind: Deployment
    spec: {template: {metadata: {annotations: {traffic.sidecar.istio.io/excludeInboundPorts: "5432"}}}}
    deny: [baseline/capture]
  - name: a label is lifted from the platform zone
    as: costs/labeller
    in: istio-ingress
    kind: Service
    old: &service {spec: {ports: [{port: 443}]}}
    change: {metadata: &label {labels: {cost.example.com/centre: edge}}}
  - name: but not a change beside it
    as: costs/labeller
    in: istio-ingress
    kind: Service
    old: *service
    change: {metadata: *label, spec: {type: NodePort}}
    deny: [zone/platform spec.type]
  - name: nor the object's deletion
    as: costs/labeller
    in: istio-ingress
    kind: Service
    old: {metadata: *label}
    delete: true
    deny: [zone/platform]
  - name: the empty text lifts a missing value
    as: shop/flux
    in: shop
    kind: HTTPRoute
    named: any-host
    spec: {parentRefs: [{name: own}]}
  - name: and no value that is there
    as: shop/flux
    in: shop
    kind: HTTPRoute
    named: any-host
    spec: {parentRefs: [{name: own}], hostnames: [pay.example.com]}
    deny: [isolation/host spec.hostnames]
