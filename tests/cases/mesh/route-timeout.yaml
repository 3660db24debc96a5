defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
- name: a timeout runs from above zero to an hour
  spec: {hosts: [web], http: [{timeout: 1ms, route: &web [{destination: {host: web}}]}, {timeout: 0.5s, route: *web}, {timeout: 60m, route: *web}]}
- name: a missing timeout is refused, whatever the tries have
  spec: {hosts: [web], http: [{timeout: 3s, route: *web}, {name: catalogue, route: *web, retries: {attempts: 1, perTryTimeout: 1s}}]}
  deny: ["route/timeout spec.http[1].timeout"]
  says: [catalogue, 1h]
- name: zero, negative, long and unreadable timeouts are refused
  spec:
    hosts: [web]
    http: [{timeout: 0s, route: *web}, {timeout: -5s, route: *web}, {timeout: 1h1ms, route: *web}, {timeout: soon, route: *web}, {timeout: "", route: *web}]
  deny:
  - route/timeout spec.http[0].timeout
  - route/timeout spec.http[1].timeout
  - route/timeout spec.http[2].timeout
  - route/timeout spec.http[3].timeout
  - route/timeout spec.http[4].timeout
  says: [soon]
- name: a route with no destinations needs none, nor does TCP
  spec:
    hosts: [web]
    http: [{redirect: {uri: /}, route: []}, {directResponse: {status: 503}}, {delegate: {name: leaf}}]
    tcp: [{route: *web}]
- name: a delegate's own routes need one
  spec: {http: &bare [{route: *web}]}
  deny: &first ["route/timeout spec.http[0].timeout"]
- name: a namespace of no zone is held to route rules
  as: flux-system/platform
  in: scratch
  spec: {hosts: [web], http: *bare}
  deny: *first

- name: an HTTPRoute rule with backends has a request timeout
  kind: HTTPRoute
  spec:
    parentRefs: &own [{group: "", kind: Service, name: web}]
    rules: [{timeouts: {request: 59m60s}, backendRefs: &backend [{name: web, port: 80}]}, {backendRefs: []}, {}]
- name: a missing one is refused, whatever backendRequest says
  kind: HTTPRoute
  spec: {parentRefs: *own, rules: [{backendRefs: *backend}, {timeouts: {backendRequest: 1s}, backendRefs: *backend}]}
  deny: &both ["route/timeout spec.rules[0].timeouts.request", "route/timeout spec.rules[1].timeouts.request"]
- name: any spelling of zero is refused
  kind: HTTPRoute
  spec: {parentRefs: *own, rules: [{timeouts: {request: 0h0m}, backendRefs: *backend}, {timeouts: {request: 000ms}, backendRefs: *backend}]}
  deny: *both
- name: the platform's HTTPRoute keeps to the maximum
  as: flux-system/platform
  in: edge
  kind: HTTPRoute
  spec: {parentRefs: *own, rules: [{timeouts: {request: 61m}, backendRefs: *backend}]}
  deny: &request ["route/timeout spec.rules[0].timeouts.request"]
  says: [1h]

- name: the default fills missing and null timeouts only
  as: research/ci
  in: research
  spec: {hosts: [web], http: [{route: *web}, {timeout: null, route: *web}, {timeout: 1s, route: *web}, {delegate: {name: leaf}}]}
  patched: {spec: {http: [{timeout: 20s, route: *web}, {timeout: 20s, route: *web}, {timeout: 1s, route: *web}, {delegate: {name: leaf}}]}}
  warn: [route/timeout]
- name: the default does not replace a written zero
  as: research/ci
  in: research
  spec: {hosts: [web], http: [{timeout: 0s, route: *web}]}
  deny: *first
- name: the default stays out of a delegate
  as: research/ci
  in: research
  spec: {hosts: [], http: *bare}
  deny: *first
- name: the default stays out of an object with a controller
  as: research/ci
  in: research
  object:
    metadata: {ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: trial, uid: a, controller: true}]}
    spec: {hosts: [web], http: *bare}
  deny: *first
  says: [Canary, trial]
- name: an owner that is no controller does not stop the default
  as: research/ci
  in: research
  object:
    metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: trial, uid: a, controller: false}]}
    spec: {hosts: [web], http: *bare}
  patched: {spec: {http: [{timeout: 20s, route: *web}]}}
  warn: [route/timeout]
- name: the default reaches an HTTPRoute, up to an equal backendRequest
  as: research/ci
  in: research
  kind: HTTPRoute
  spec:
    parentRefs: *own
    rules: [{backendRefs: *backend}, {timeouts: null, backendRefs: *backend}, {timeouts: {backendRequest: 20s}, backendRefs: *backend}]
  patched:
    spec:
      rules:
      - {timeouts: {request: 20s}, backendRefs: *backend}
      - {timeouts: {request: 20s}, backendRefs: *backend}
      - {timeouts: {request: 20s, backendRequest: 20s}, backendRefs: *backend}
  warn: [route/timeout]
- name: the default is not written below backendRequest
  as: research/ci
  in: research
  kind: HTTPRoute
  spec: {parentRefs: *own, rules: [{timeouts: {backendRequest: 20s1ms}, backendRefs: *backend}]}
  deny: *request
