defaults: {as: metallb-system/controller, in: istio-ingress, kind: Service, named: public}
cases:
  - name: the gateway gets its address, and the pool is noted in the same write
    subResource: status
    old: &gateway
      spec: &spec {type: LoadBalancer, selector: {istio: ingress}, ports: [{name: https, port: 443}]}
    change: &allocated
      metadata: &pool {annotations: {metallb.io/ip-allocated-from-pool: edge}}
      status: &address {loadBalancer: {ingress: [{ip: 198.51.100.7}]}}
  - name: an older release from the Helm chart uses the other prefix
    as: metallb-system/metallb-controller
    subResource: status
    old: *gateway
    change:
      metadata: {annotations: {metallb.universe.tf/ip-allocated-from-pool: edge}}
      status: *address
  - name: the note goes when the address is released
    subResource: status
    old: {metadata: *pool, spec: *spec, status: *address}
    change: {metadata: {annotations: null}, status: {loadBalancer: {ingress: null}}}
  - name: the choice of pool stays the platform's
    subResource: status
    old: *gateway
    change: {metadata: {annotations: {metallb.io/address-pool: internal}}}
    deny: [zone/platform metadata.annotations]
  - name: the note does not cover a change of selector in the same write
    old: *gateway
    change: {metadata: *pool, spec: {selector: {istio: other}}}
    deny: [zone/platform spec.selector]
  - name: the speaker may not write the note
    as: metallb-system/speaker
    subResource: status
    old: *gateway
    change: *allocated
    deny: [zone/platform]
  - name: a tenant's Services share an address under a key that names its namespace
    as: shop/flux
    in: shop
    object: {metadata: {annotations: {metallb.io/allow-shared-ip: shop-dns}}, spec: *spec}
  - name: they may not join anyone else's
    as: shop/flux
    in: shop
    object: {metadata: {annotations: {metallb.universe.tf/allow-shared-ip: edge}}, spec: *spec}
    deny: [isolation/host metadata.annotations]
    says: [shop-public]
