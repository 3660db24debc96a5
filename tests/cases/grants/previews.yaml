defaults: {as: shop-pr-7/flux, in: shop-pr-7, kind: VirtualService}
cases:
  - name: a preview falls back on its tenant's main service
    spec: &preview
      hosts: [pr-7.preview.example.com]
      gateways: [istio-ingress/public]
      http: [{route: [{destination: {host: cart.shop.svc.cluster.local}}]}]
  - name: but not on a neighbour's
    spec: {<<: *preview, http: [{route: [{destination: {host: ledger.payments.svc.cluster.local}}]}]}
    deny: [isolation/destination]
  - name: a preview cannot take production's name
    spec: {<<: *preview, hosts: [shop.example.com]}
    deny: [isolation/host spec.hosts]
  - name: production can
    in: shop
    spec: {<<: *preview, hosts: [shop.example.com]}
  - name: without the grant a tenant's namespaces stay apart
    as: payments/flux
    in: payments-test
    spec: {hosts: [web], http: [{route: [{destination: {host: ledger.payments.svc.cluster.local}}]}]}
    deny: [isolation/destination]
