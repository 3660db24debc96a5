# The Service `scorer` is Knative's alias for its local gateway, which routes by the Host header.
defaults: {as: models/flux, in: models, kind: VirtualService}
cases:
  - name: a route may send an own name, or an outside one
    spec:
      <<: &public {hosts: [open.models.example.com], gateways: [knative-serving/knative-ingress-gateway]}
      http:
        - {<<: &alias {timeout: 5s, route: [{destination: {host: scorer}}]}, rewrite: {authority: scorer.models.svc}}
        - {<<: *alias, rewrite: {authority: bucket.example.org}}
        - {<<: *alias, headers: {request: {set: {Knative-Serving-Namespace: models}}}}
  - name: it may not send a neighbour's, in any form or place
    spec:
      <<: *public
      http:
        - {<<: *alias, rewrite: {authority: ledger.payments.svc.cluster.local}}
        - {<<: *alias, headers: {request: {set: {Host: "Ledger.payments:80"}}}}
        - timeout: 5s
          route: [{destination: {host: scorer}, headers: {request: {add: {":authority": ledger.payments.svc}}}}]
    deny:
      - isolation/destination spec.http[0].rewrite.authority
      - isolation/destination spec.http[1].headers
      - isolation/destination spec.http[2].route[0].headers
  - name: nor may an HTTPRoute
    kind: HTTPRoute
    spec:
      parentRefs: [{name: knative-ingress-gateway, namespace: knative-serving}]
      hostnames: [open.models.example.com]
      rules:
        - timeouts: {request: 5s}
          backendRefs: [{name: scorer, port: 80}]
          filters:
            - {type: URLRewrite, urlRewrite: {hostname: ledger.payments.svc.cluster.local}}
            - type: RequestHeaderModifier
              requestHeaderModifier: {set: [{name: host, value: ledger.payments}]}
    deny: ["isolation/destination spec.rules[0].filters[0]", "isolation/destination spec.rules[0].filters[1]"]
  - name: nor may a route send the activator to a neighbour's Revision
    spec: {<<: *public, http: [{<<: *alias, headers: {request: {set: {knative-serving-namespace: payments}}}}]}
    deny: ["isolation/host spec.http[0].headers"]
  - name: a route for sidecars may name a dependency
    as: shop/flux
    in: shop
    spec: {hosts: [web], http: &status [{<<: *alias, rewrite: {authority: status.payments.svc.cluster.local}}]}
  - name: a route on a gateway may not publish it
    as: shop/flux
    in: shop
    spec: {hosts: [shop.example.com], gateways: [istio-ingress/public], http: *status}
    deny: [isolation/destination]
