# Objects that have not been through the API server's pruning and type checks.
defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
- name: a key that the server would drop is not honoured
  kind: ServiceEntry
  spec: {hosts: [api.isbn.example], export_to: ["."], resolution: DNS}
  deny: [isolation/export spec.exportTo]
- name: a dropped selector makes nothing private
  kind: DestinationRule
  spec: {host: api.isbn.example, workload_selector: {matchLabels: {app: web}}}
  deny: [isolation/export spec.exportTo]
- name: null is absent
  spec: {hosts: [web], http: [{timeout: 3s, route: &web [{destination: {host: web, subset: null}, weight: null}], mirror: null, retries: null}]}
- name: a null timeout is a missing one
  spec: {hosts: [web], http: [{timeout: null, route: *web}]}
  deny: ["route/timeout spec.http[0].timeout"]
- name: hosts that are no list are reported once
  spec: {hosts: web}
  deny: [isolation/host spec.hosts]
- name: a host that is no string is refused
  spec: {hosts: [web, 7]}
  deny: ["isolation/host spec.hosts[1]"]
- name: an exportTo that is no list is refused and not patched
  as: research/ci
  in: research
  kind: ServiceEntry
  spec: {hosts: [example.org], exportTo: ".", resolution: DNS}
  deny: [isolation/export spec.exportTo]
- name: each rule reports the wrong type that it reads
  spec: {hosts: [web], http: [{timeout: 5, route: [{destination: {host: web}, weight: "50"}], retries: {attempts: many}}]}
  deny:
  - route/timeout spec.http[0].timeout
  - route/weight spec.http[0].route[0].weight
  - route/retries spec.http[0].retries.attempts
- name: a value that several rules read is reported by the first
  as: flux-system/platform
  in: edge
  spec: {hosts: [web], http: {route: *web}}
  deny: [route/timeout spec.http]
- name: a quoted boolean does not pass for false
  kind: Pod
  spec: {hostNetwork: "true", containers: [{name: web, image: web, securityContext: {runAsUser: "1337"}}]}
  deny: [baseline/injection spec.hostNetwork, "baseline/capture spec.containers[0].securityContext.runAsUser"]
- name: labels that are no map make the request malformed
  object: {metadata: {labels: [app]}, spec: {hosts: [web]}}
  deny: [request/malformed]
- name: so do annotations that are no map
  object: {metadata: {annotations: note}, spec: {hosts: [web]}}
  deny: [request/malformed]
