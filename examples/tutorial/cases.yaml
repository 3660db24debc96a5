defaults: {as: shop/flux, in: shop, kind: VirtualService}
cases:
  - name: shop may not take payments' host
    file: route.yaml
    deny: [isolation/host]
  - name: a route needs a name
    spec: {hosts: [web], http: [{timeout: 5s, route: [{destination: {host: web}}]}]}
    deny: [custom/named-routes]
