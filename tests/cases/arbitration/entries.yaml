defaults: {as: books/flux, in: books, kind: VirtualService}
cases:
- name: the same split in another order changes no weight
  old: &split {spec: {hosts: [web], http: [{timeout: 5s, route: [&stable {destination: {host: stable}, weight: 100}, &canary {destination: {host: canary}, weight: 0}]}]}}
  change: {spec: {http: [{timeout: 5s, route: [*canary, *stable]}]}}
- name: each weight goes back to its own destination
  old: *split
  change: {spec: {http: [{timeout: 5s, route: [{destination: {host: canary}, weight: 30, headers: &mark {request: {set: {x-canary: "1"}}}}, {destination: {host: stable}, weight: 70, headers: *mark}]}]}}
  patched: {spec: {http: [{timeout: 5s, route: [{destination: {host: canary}, weight: 0, headers: *mark}, {destination: {host: stable}, weight: 100, headers: *mark}]}]}}
  warn: [ownership/field]
- name: subsets and ports tell destinations apart
  old: {spec: {hosts: [web], http: [{timeout: 5s, route: [{destination: &v1 {host: web, subset: v1}, weight: 60}, {destination: &v2 {host: web, subset: v2}, weight: 30}, {destination: &alt {host: web, subset: v2, port: {number: 81}}, weight: 10}]}]}}
  change: {spec: {http: [{timeout: 5s, route: [{destination: *alt, weight: 60}, {destination: *v2, weight: 20}, {destination: *v1, weight: 20}]}]}}
  patched: {spec: {http: [{timeout: 5s, route: [{destination: *alt, weight: 10}, {destination: *v2, weight: 30}, {destination: *v1, weight: 60}]}]}}
  warn: [ownership/field]
- name: one destination that is renamed keeps its weight
  old: *split
  change: {spec: {http: [{timeout: 5s, route: [{destination: {host: stable}, weight: 50}, {destination: {host: next}, weight: 50}]}]}}
  patched: {spec: {http: [{timeout: 5s, route: [*stable, {destination: {host: next}, weight: 0}]}]}}
  warn: [ownership/field]
- name: a promotion does not give the new canary the old version's weight
  old: *split
  change: {spec: {http: [{timeout: 5s, route: [{destination: {host: canary}, weight: 100}, {destination: {host: next}, weight: 0}]}]}}
  deny: ["ownership/field spec.http[0].route[1].weight"]
  says: [not clear which stored entry]
- name: a repeated destination does not shift the weights
  old: *split
  change: {spec: {http: [{timeout: 5s, route: [*canary, *stable, *canary]}]}}
  deny: ["ownership/field spec.http[0].route[0].weight", "ownership/field spec.http[0].route[1].weight"]
- name: a twin of a route, put before it, takes its weights
  old: *split
  change: {spec: {http: [{timeout: 5s, route: [{destination: {host: stable}, weight: 0}, {destination: {host: canary}, weight: 100}]}, &kept {timeout: 5s, route: [*stable, *canary]}]}}
  patched: {spec: {http: [*kept, *kept]}}
  warn: [ownership/field]
- name: two that are renamed at once get no guess
  old: *split
  change: {spec: {http: [{timeout: 5s, route: [{destination: {host: green}, weight: 0}, {destination: {host: blue}, weight: 100}]}]}}
  deny: ["ownership/field spec.http[0].route[0].weight", "ownership/field spec.http[0].route[1].weight"]
  says: [not clear which stored entry]
- name: a nameless route is known by its match
  old: {spec: {hosts: [web], http: [{match: &api [{uri: {prefix: /api}}], timeout: 5s, route: &half [{destination: {host: stable}, weight: 50}, {destination: {host: canary}, weight: 50}]}, {timeout: 5s, route: [*stable, *canary]}]}}
  change: {spec: {http: [&docs {match: [{uri: {prefix: /docs}}], timeout: 1s, route: [*stable]}, {match: *api, timeout: 9s, route: [*stable, *canary]}, {timeout: 9s, route: [*stable, *canary]}]}}
  patched: {spec: {http: [*docs, {match: *api, timeout: 9s, route: *half}, {timeout: 9s, route: [*stable, *canary]}]}}
  warn: [ownership/field]
- name: a backend is known by its reference
  kind: HTTPRoute
  old: &backends {spec: {parentRefs: [{group: "", kind: Service, name: web}], rules: [{timeouts: {request: 5s}, backendRefs: [&main {name: web, port: 80, weight: 100}, &trial {name: web, port: 81, weight: 0}]}]}}
  change: {spec: {rules: [{timeouts: {request: 5s}, backendRefs: [{name: web, port: 81, weight: 100}, {name: web, port: 80, weight: 0}]}]}}
  patched: {spec: {rules: [{timeouts: {request: 5s}, backendRefs: [*trial, *main]}]}}
  warn: [ownership/field]
- name: one backend that is renamed keeps its weight
  kind: HTTPRoute
  old: *backends
  change: {spec: {rules: [{timeouts: {request: 5s}, backendRefs: [*main, {name: next, port: 80, weight: 50}]}]}}
  patched: {spec: {rules: [{timeouts: {request: 5s}, backendRefs: [*main, {name: next, port: 80, weight: 0}]}]}}
  warn: [ownership/field]
- name: routes that are all claimed keep their order
  named: guarded
  old: &guarded {spec: {hosts: [web], http: [&block {match: [{uri: {prefix: /api/admin}}], directResponse: {status: 403}}, &open {match: *api, timeout: 5s, route: [*stable]}]}}
  change: {spec: {http: [*open, *block]}}
  patched: *guarded
  warn: [ownership/field]
