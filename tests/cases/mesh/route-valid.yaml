defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
# Header values
- name: Envoy's commands and a doubled percent sign are header values
  spec:
    hosts: [web]
    http:
    - timeout: 3s
      route: &web [{destination: {host: web}}]
      headers:
        request: {set: {x-id: "%REQ(x-request-id)%", x-from: "%DOWNSTREAM_REMOTE_ADDRESS%", host: web.internal}, remove: [x-debug]}
        response: {add: {x-width: "100%%", x-empty: ""}}
- name: a percent sign is refused on the route and on a destination, in both directions
  spec:
    hosts: [web]
    http:
    - timeout: 3s
      route: [{destination: {host: web}, headers: {request: {add: {x-user: "%USER%"}}}}]
      headers: {response: {set: {link: "</a%20b%20c.css>; rel=preload"}}}
  deny:
  - route/valid spec.http[0].headers.response.set.link
  - route/valid spec.http[0].route[0].headers.request.add
  says: ["%%"]
- name: the platform's routes are checked too
  as: flux-system/platform
  in: edge
  spec: {hosts: [web], http: [{timeout: 3s, route: *web, headers: {response: {set: {x-width: "100%"}}}}]}
  deny: ["route/valid spec.http[0].headers"]
- name: a header needs a name, and no line break in its name or value
  spec:
    hosts: [web]
    http:
    - timeout: 3s
      route: *web
      headers: {request: {set: {"": a}, add: {csp: "default-src 'self'\n"}, remove: ["x\n"]}}
  deny:
  - route/valid spec.http[0].headers.request.set
  - route/valid spec.http[0].headers.request.add.csp
  - route/valid spec.http[0].headers.request.remove[0]
  says: ["|-"]

# Matches
- name: RE2's own syntax is accepted, and a lone star tests for presence
  spec:
    hosts: [web]
    http:
    - timeout: 3s
      route: *web
      match:
      - uri: {regex: '/api/\Qv1.0\E/(?P<id>\d{1,9})/a{b'}
        headers: {x-any: {regex: "*"}, x-there: {}}
        queryParams: {page: {regex: "[[:digit:]]+"}}
      - uri: {prefix: ""}
- name: a regex is checked wherever it can stand
  spec:
    hosts: [web]
    http:
    - timeout: 3s
      route: *web
      match:
      - uri: {regex: "/(?!admin).*"}
        withoutHeaders: {a: {regex: "("}}
        queryParams: {b: {regex: 'a\1'}}
        authority: {regex: "*.example.com"}
      rewrite: {uriRegexRewrite: {match: "[z-a]", rewrite: /}}
      corsPolicy: {allowOrigins: [{regex: "*"}]}
  deny:
  - route/valid spec.http[0].match[0].uri.regex
  - route/valid spec.http[0].match[0].withoutHeaders.a.regex
  - route/valid spec.http[0].match[0].queryParams.b.regex
  - route/valid spec.http[0].match[0].authority.regex
  - route/valid spec.http[0].rewrite.uriRegexRewrite.match
  - route/valid spec.http[0].corsPolicy.allowOrigins[0].regex
- name: a query parameter needs a name, and a header's prefix a value
  spec: {hosts: [web], http: [{timeout: 3s, route: *web, match: [{queryParams: {"": {exact: a}}, headers: {a: {prefix: ""}}}]}]}
  deny: ["route/valid spec.http[0].match[0].queryParams", "route/valid spec.http[0].match[0].headers.a.prefix"]
- name: a JWT claim is matched by value, and by a path of names
  spec:
    hosts: [books.example.com]
    gateways: [edge/web]
    http:
    - timeout: 3s
      route: *web
      match: [{headers: {"@request.auth.claims.a.b": {exact: ""}}, withoutHeaders: {"@request.auth.claims[a.][b]": {regex: ".*"}}}]
- name: not for presence, nor through an empty name
  spec:
    hosts: [books.example.com]
    gateways: [edge/web]
    http:
    - timeout: 3s
      route: *web
      match:
      - headers: {"@request.auth.claims.a": {}}
      - withoutHeaders: {"@Request.auth.claims[a]": {regex: "*"}}
      - headers: {"@request.auth.claims.a..b": {exact: a}}
      - headers: {"@request.auth.claims[a][]": {exact: a}}
  deny:
  - route/valid spec.http[0].match[0].headers
  - route/valid spec.http[0].match[1].withoutHeaders
  - route/valid spec.http[0].match[2].headers
  - route/valid spec.http[0].match[3].headers

# Actions
- name: a redirect, a direct response and a delegate are actions
  spec:
    hosts: [web]
    http: [{redirect: {uri: /new, redirectCode: 308}}, {directResponse: {status: 410}}, {delegate: {name: inner}}]
- name: a fault is no action
  spec: {hosts: [web], http: [{fault: {abort: {httpStatus: 410}}}]}
  deny: ["route/valid spec.http[0]"]
  says: [directResponse]
- name: a status is one that Envoy can send
  spec: {hosts: [web], http: [{redirect: {uri: /new, redirectCode: 304}}, {directResponse: {status: 600}}]}
  deny: ["route/valid spec.http[0].redirect.redirectCode", "route/valid spec.http[1].directResponse.status"]
- name: a rewrite or a redirect holds no line break
  spec:
    hosts: [web]
    http:
    - {timeout: 3s, route: *web, rewrite: {uri: "/a\n", authority: "web\r"}}
    - {timeout: 3s, route: *web, rewrite: {uriRegexRewrite: {match: "/(.*)", rewrite: "/\\1\n"}}}
    - redirect: {uri: "/a\n"}
  deny:
  - route/valid spec.http[0].rewrite.uri
  - route/valid spec.http[0].rewrite.authority
  - route/valid spec.http[1].rewrite.uriRegexRewrite.rewrite
  - route/valid spec.http[2].redirect.uri

# Old objects
- name: a stored route that Envoy rejects only warns while another is edited
  old: {spec: {hosts: [web], http: [&bad {name: a, timeout: 3s, route: *web, rewrite: {uri: "/a\n"}}]}}
  change: {spec: {http: [*bad, {name: b, timeout: 3s, route: *web}]}}
  warn: [route/valid]

# The Gateway API
- name: an HTTPRoute's regexes, header values and paths are checked
  kind: HTTPRoute
  spec:
    parentRefs: &own [{group: "", kind: Service, name: web}]
    rules:
    - timeouts: {request: 3s}
      matches: [{path: {type: RegularExpression, value: "/a++"}, queryParams: [{type: RegularExpression, name: q, value: "?"}]}]
      filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: "/a\n"}}}]
      backendRefs:
      - {name: web, port: 80, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: a, value: "5%"}]}}]}
  deny:
  - route/valid spec.rules[0].matches[0].path.value
  - route/valid spec.rules[0].matches[0].queryParams[0].value
  - route/valid spec.rules[0].filters[0].urlRewrite.path
  - route/valid spec.rules[0].backendRefs[0].filters[0].requestHeaderModifier.add[0].value
- name: an exact match of an HTTPRoute is not a regex
  kind: HTTPRoute
  spec:
    parentRefs: *own
    rules: [{timeouts: {request: 3s}, matches: [{headers: [{name: accept, value: "*/*"}]}], backendRefs: [{name: web, port: 80}]}]
- name: a GRPCRoute's service and method are one regex
  kind: GRPCRoute
  named: stream
  spec: {parentRefs: *own, rules: [{matches: [{method: {type: RegularExpression, service: "a(", method: Get}}]}]}
  deny: ["route/valid spec.rules[0].matches[0].method"]

# DestinationRules
- name: ordinary hashing is accepted
  kind: DestinationRule
  spec:
    host: web
    trafficPolicy:
      loadBalancer: {consistentHash: {httpCookie: {name: user, ttl: 0s}, maglev: {tableSize: 65537}}}
      connectionPool: {tcp: {connectTimeout: 30ms, idleTimeout: 0s}}
- name: a hash needs a name, also for one port of a private rule
  kind: DestinationRule
  spec:
    host: web
    exportTo: ["."]
    trafficPolicy:
      loadBalancer: {consistentHash: {httpQueryParameterName: ""}}
      portLevelSettings: [{port: {number: 80}, loadBalancer: {consistentHash: {httpHeaderName: "x-user\n"}}}]
  deny:
  - route/valid spec.trafficPolicy.loadBalancer.consistentHash.httpQueryParameterName
  - route/valid spec.trafficPolicy.portLevelSettings[0].loadBalancer.consistentHash.httpHeaderName
- name: a ring is at most 8,388,608 entries, and a table a prime
  kind: DestinationRule
  spec:
    host: web
    trafficPolicy:
      loadBalancer: {consistentHash: {useSourceIp: true, minimumRingSize: 8388609}}
      portLevelSettings: [{port: {number: 80}, loadBalancer: {consistentHash: {useSourceIp: true, maglev: {tableSize: 65536}}}}]
  deny:
  - isolation/cost spec.trafficPolicy.loadBalancer.consistentHash.minimumRingSize
  - route/valid spec.trafficPolicy.loadBalancer.consistentHash.minimumRingSize
  - route/valid spec.trafficPolicy.portLevelSettings[0].loadBalancer.consistentHash.maglev.tableSize
- name: a duration that may be zero may not be negative
  kind: DestinationRule
  spec:
    host: web
    trafficPolicy:
      retryBudget: {budgetInterval: -1s}
      connectionPool: {tcp: {idleTimeout: -0.000001s}}
      loadBalancer: {consistentHash: {httpCookie: {name: user, ttl: -1ms}}}
  deny:
  - route/valid spec.trafficPolicy.retryBudget.budgetInterval
  - route/valid spec.trafficPolicy.connectionPool.tcp.idleTimeout
  - route/valid spec.trafficPolicy.loadBalancer.consistentHash.httpCookie.ttl
- name: a budget's interval may be zero, and an SNI name may be odd
  kind: DestinationRule
  spec: {host: web, trafficPolicy: {retryBudget: {budgetInterval: 0s}, tls: {mode: ISTIO_MUTUAL, sni: "a b\n"}}}
- name: an SNI name holds no NUL
  kind: DestinationRule
  spec: {host: web, trafficPolicy: {tls: {mode: ISTIO_MUTUAL, sni: "a\0b"}}}
  deny: [route/valid spec.trafficPolicy.tls.sni]

# Filter chains
- name: a match lists an SNI name once
  spec:
    hosts: [books.example.com]
    gateways: [edge/web]
    tls: [{match: [{sniHosts: [books.example.com, books.example.com]}], route: *web}]
  deny: ["route/valid spec.tls[0].match[0].sniHosts[1]"]
- name: so does a TLSRoute
  kind: TLSRoute
  spec: {parentRefs: &gateway [{name: web, namespace: edge}], hostnames: [books.example.com, books.example.com]}
  deny: ["route/valid spec.hostnames[1]"]
- name: a TLSRoute may have several names
  kind: TLSRoute
  spec: {parentRefs: *gateway, hostnames: [books.example.com, a.books.example.com]}
- name: on a gateway, two matches may share a name
  spec:
    hosts: [a.books.example.com, b.books.example.com]
    gateways: [edge/web]
    tls: [{match: [{sniHosts: [a.books.example.com, b.books.example.com]}, {sniHosts: [a.books.example.com]}], route: *web}]
- name: for sidecars, two matches share no name
  spec:
    hosts: &covers ["*.covers.example"]
    exportTo: ["."]
    tls: [{match: [{sniHosts: &both [a.covers.example, b.covers.example]}, {sniHosts: [a.covers.example]}], route: *web}]
  deny: ["route/valid spec.tls[0].match[1].sniHosts[0]"]
- name: unless they have the same names, or are for different ports
  spec:
    hosts: *covers
    exportTo: ["."]
    tls: [{match: [{port: 443, sniHosts: *both}, {port: 443, sniHosts: *both}, {port: 8443, sniHosts: [a.covers.example]}], route: *web}]

# Ingresses
- name: plain prefixes, wildcards and any exact path are Ingress paths
  kind: Ingress
  spec: {ingressClassName: istio, rules: [{host: books.example.com, http: {paths: [{path: /, pathType: Prefix}, {path: /a/, pathType: Prefix}, {path: "/a?b", pathType: Exact}, {path: /*}, {path: /.*}, {path: /api/.*}, {path: "/a(/|$)(.*)"}]}}]}
- name: a prefix with a query or a fragment is refused
  kind: Ingress
  spec: {ingressClassName: istio, rules: &odd [{host: books.example.com, http: {paths: [{path: "/api/?.*", pathType: ImplementationSpecific}, {path: "/#/app", pathType: Prefix}, {path: /a///*}]}}]}
  deny: ["route/valid spec.rules[0].http.paths[0].path", "route/valid spec.rules[0].http.paths[1].path", "route/valid spec.rules[0].http.paths[2].path"]
  says: ["pathType: Prefix"]
- name: another controller's Ingress may have them
  kind: Ingress
  spec: {ingressClassName: nginx, rules: *odd}
