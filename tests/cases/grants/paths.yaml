defaults: {as: shop/flux, in: shop, kind: VirtualService}
cases:
  - name: a tenant serves its path and what is below it
    spec: &api
      hosts: [api.example.com]
      gateways: [istio-ingress/public]
      http:
        - match: [{uri: {exact: /shop}}, {uri: {prefix: /shop/}}, {uri: {regex: "/shop/[0-9]+"}}]
          route: &web [{destination: {host: web}}]
  - name: a prefix of text reaches into a neighbour's longer name
    spec: {<<: *api, http: [{match: [{uri: {prefix: /shop}}], route: *web}]}
    deny: ["isolation/host spec.http[0].match[0].uri"]
    says: [/shopping of tenant payments, "prefix: /shop/"]
  - name: a route with no match takes every path
    spec: {<<: *api, http: [{match: [{uri: {prefix: /shop/}}], route: *web}, {route: *web}]}
    deny: ["isolation/host spec.http[1]"]
  - name: so does a match on a header alone
    spec: {<<: *api, http: [{match: [{headers: {x-team: {exact: shop}}}], route: *web}]}
    deny: ["isolation/host spec.http[0].match[0]"]
  - name: an alternative in a regex can start anywhere
    spec: {<<: *api, http: [{match: [{uri: {regex: "/shop/a|/pay"}}], route: *web}]}
    deny: ["isolation/host spec.http[0].match[0].uri"]
  - name: a quantifier can drop the slash
    spec: {<<: *api, http: [{match: [{uri: {regex: "/shop/?ping"}}], route: *web}]}
    deny: ["isolation/host spec.http[0].match[0].uri"]
  - name: other spellings are not granted
    spec: {<<: *api, http: [{match: [{uri: {prefix: /shop/}, ignoreUriCase: true}], route: *web}]}
    deny: ["isolation/host spec.http[0].match[0].ignoreUriCase"]
  - name: on sidecars one route takes the whole host
    spec: {<<: *api, gateways: [istio-ingress/public, mesh]}
    deny: [isolation/host spec.gateways]
  - name: an HTTPRoute's prefix goes by segments
    kind: HTTPRoute
    spec: &route
      parentRefs: [{name: public, namespace: istio-ingress}]
      hostnames: [api.example.com]
      rules: [{matches: [{path: {type: PathPrefix, value: /shop}}], backendRefs: &backend [{name: web, port: 80}]}]
  - name: an HTTPRoute cannot name a neighbour's path
    kind: HTTPRoute
    spec: {<<: *route, rules: [{matches: [{path: {type: Exact, value: /pay/login}}], backendRefs: *backend}]}
    deny: ["isolation/host spec.rules[0].matches[0]"]
  - name: a TLSRoute takes all of a host
    kind: TLSRoute
    spec: {<<: *route, rules: [{backendRefs: *backend}]}
    deny: [isolation/host spec.hostnames]
