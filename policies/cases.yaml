# yaml-language-server: $schema=../schema/cases.json
#
# What this policy is meant to do. `demarc test --policy policies` runs these; they are no part of the policy.
defaults: {as: shop/flux, in: shop, kind: VirtualService}
cases:
  - name: shop serves its own host
    spec: &site
      hosts: [shop.example.com]
      gateways: [istio-ingress/public]
      http: [{timeout: 5s, route: &web [{destination: {host: web}}]}]
  - name: shop may not take payments' host
    spec: {<<: *site, hosts: [pay.example.com]}
    deny: [isolation/host spec.hosts]
  - name: shop may not write in payments' namespace
    in: payments
    spec: *site
    deny: [zone/tenant]
  - name: payments' routes get a default timeout
    as: payments/flux
    in: payments
    spec: {hosts: [web], http: [{route: *web}]}
    patched: {spec: {http: [{route: *web, timeout: 15s}]}}
    warn: [route/timeout]
