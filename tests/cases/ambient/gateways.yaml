defaults: {as: films/flux, in: films, kind: HTTPRoute}
cases:
  - name: a route on the tenant's own Gateway needs no hostnames
    spec: {parentRefs: [{name: own}], rules: &rules [{timeouts: {request: 1s}, backendRefs: [{name: web, port: 80}]}]}
  - name: a Gateway that the tenant may not write is not its own
    as: books/flux
    in: books
    spec: {parentRefs: [{name: own}], rules: *rules}
    deny: [isolation/host spec.hostnames]
  - name: a ListenerSet adds to another's Gateway
    spec: {parentRefs: [{name: own}, {kind: ListenerSet, name: added}], rules: *rules}
    deny: [isolation/host spec.hostnames]
