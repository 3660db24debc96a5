defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
# route/grpc
- name: a GRPCRoute is answered with both ways out
  kind: GRPCRoute
  spec: &grpc {parentRefs: &own [{group: "", kind: Service, name: web}], rules: [{backendRefs: [{name: web, port: 80}]}]}
  deny: [route/grpc]
  says: [HTTPRoute, Exception]
- name: the platform's GRPCRoute is refused too
  as: flux-system/platform
  in: edge
  kind: GRPCRoute
  spec: *grpc
  deny: [route/grpc]

# route/weight
- name: weights and percentages run from 0 to 100, with any sum
  spec:
    hosts: [web]
    http:
    - timeout: 3s
      route: [{destination: &web {host: web}, weight: 100}, {destination: *web, weight: 100}, {destination: *web, weight: 0}]
      mirrors: [{destination: *web, percentage: {value: 100}}, {destination: *web, percentage: {value: 0.5}}]
- name: a weight out of range is refused on every kind of route
  spec:
    hosts: [web]
    http: [{timeout: 3s, route: [{destination: *web, weight: -1}]}]
    tcp: [{route: &heavy [{destination: *web, weight: 101}]}]
    tls: [{match: [{sniHosts: [web.books.svc.cluster.local]}], route: *heavy}]
  deny:
  - route/weight spec.http[0].route[0].weight
  - route/weight spec.tcp[0].route[0].weight
  - route/weight spec.tls[0].route[0].weight
  says: ["101", "100"]
- name: a mirror percentage out of range is refused in every spelling
  spec:
    hosts: [web]
    http:
    - {timeout: 3s, route: &route [{destination: *web}], mirror: *web, mirrorPercentage: {value: 100.5}}
    - {timeout: 3s, route: *route, mirrors: [{destination: *web, percentage: {value: -1}}]}
    - {timeout: 3s, route: *route, mirror: *web, mirrorPercent: 101}
  deny:
  - route/weight spec.http[0].mirrorPercentage
  - route/weight spec.http[1].mirrors[0].percentage
  - route/weight spec.http[2].mirrorPercent
- name: an HTTPRoute's weights and mirrors have the same range
  kind: HTTPRoute
  spec:
    parentRefs: *own
    rules:
    - timeouts: &t {request: 3s}
      backendRefs: [{name: web, port: 80, weight: 100}, {name: canary, port: 80, weight: 1000}]
      filters:
      - {type: RequestMirror, requestMirror: {backendRef: &backend {name: web, port: 80}, percent: 100}}
      - {type: RequestMirror, requestMirror: {backendRef: *backend, percent: 101}}
  deny: ["route/weight spec.rules[0].backendRefs[1].weight", "route/weight spec.rules[0].filters[1].requestMirror.percent"]
- name: so have a TCPRoute's weights
  kind: TCPRoute
  spec: {parentRefs: *own, rules: [{backendRefs: [{name: db, port: 5432, weight: 101}]}]}
  deny: ["route/weight spec.rules[0].backendRefs[0].weight"]

# route/retries
- name: up to ten attempts are fine
  spec: {hosts: [web], http: [{timeout: 3s, route: *route, retries: {attempts: 10}}, {timeout: 3s, route: *route, retries: {attempts: 0}}]}
- name: eleven are not
  spec: {hosts: [web], http: [{timeout: 3s, route: *route, retries: {attempts: 11}}]}
  deny: ["route/retries spec.http[0].retries.attempts"]
  says: ["11", "10"]
- name: an HTTPRoute's attempts have the same limit
  kind: HTTPRoute
  spec:
    parentRefs: *own
    rules: [{timeouts: *t, backendRefs: [*backend], retry: {attempts: 10}}, {timeouts: *t, backendRefs: [*backend], retry: {attempts: 11}}]
  deny: ["route/retries spec.rules[1].retry.attempts"]

# route/subsets
- name: a destination's subset warns
  spec: {hosts: [web], tcp: [{route: [{destination: {host: web, subset: v1}}]}]}
  warn: [route/subsets]
- name: a DestinationRule's subsets warn
  kind: DestinationRule
  spec: {host: web, subsets: [{name: v1, labels: {version: v1}}]}
  warn: [route/subsets]
- name: an empty list of subsets does not
  kind: DestinationRule
  spec: {host: web, subsets: []}

# isolation/cost
- name: the limits on cost are enforced by default
  kind: DestinationRule
  spec: {host: web, trafficPolicy: {loadBalancer: {consistentHash: {useSourceIp: true, minimumRingSize: 8000000}}}}
  deny: [isolation/cost]
