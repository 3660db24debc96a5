defaults: {as: plain/ci, in: plain, kind: VirtualService}
cases:
- name: a rule that no key matches keeps its default
  spec: &foreign {hosts: [web.strict.svc.cluster.local]}
  deny: [isolation/host]
- name: a key with parameters alone leaves the mode to a glob, and warn does not patch
  spec: &bare {hosts: [web], http: [{route: &web [{destination: {host: web}}]}]}
  warn: [route/timeout]
- name: audit admits in silence
  spec: &heavy {hosts: [web], tcp: [{route: [{destination: {host: web}, weight: 500}]}]}
- name: off admits in silence
  kind: Pod
  spec: {hostNetwork: true}
- name: a rule's id beats a glob
  spec: &retried {hosts: [web], http: [{timeout: 3s, route: *web, retries: {attempts: 99}}]}
  deny: [route/retries]
- name: a longer glob beats a shorter one
  kind: AuthorizationPolicy
  spec: {rules: [{}]}
  warn: [baseline/authz-scope, baseline/authz-source]
- name: a denial lists only what is enforced
  spec: {hosts: [web], http: [{route: [{destination: {host: web}, weight: 500}], retries: {attempts: 99}}]}
  deny: [route/retries]
- name: a Tenant's glob beats the Mesh's id
  as: strict/ci
  in: strict
  spec: *heavy
  deny: [route/weight]
- name: within a Tenant the longest key wins
  as: strict/ci
  in: strict
  spec: *retried
  warn: [route/retries]
- name: a Tenant's mode patches with the Mesh's default
  as: strict/ci
  in: strict
  spec: *bare
  patched: {spec: {http: [{timeout: 10s, route: *web}]}}
  warn: [route/timeout]
- name: audit does not patch
  as: strict/ci
  in: strict
  spec: &outbound {hosts: [example.org]}
- name: a Tenant switches every content rule off, and nothing is patched
  as: lax/ci
  in: lax
  spec: {hosts: [example.org, "*"], http: [{route: *web, retries: {attempts: 99}}]}
- name: overrides go with the namespace and not the writer
  as: {user: developer, groups: [lax-team, plain-team]}
  spec: *foreign
  deny: [isolation/host]
- name: an old finding stays silent in audit
  old: {spec: *heavy}
  change: {metadata: {labels: {release: two}}}

# Zones
- name: a Tenant's overrides never reach zones
  in: lax
  spec: *outbound
  deny: [zone/tenant]
- name: a zone in warn admits
  as: {user: admin}
  in: edge
  spec: &plain {hosts: [web]}
  warn: [zone/platform]
- name: a zone that warns lets the next one deny
  in: edge
  spec: *plain
  deny: [zone/tenant]
- name: two zones can both warn
  as: {user: admin}
  kind: EnvoyFilter
  spec: {}
  warn: [zone/platform, zone/unknown-writer]
- name: a zone in audit admits in silence
  as: {user: admin}
  in: scratch
  spec: *plain
- name: a zone in audit lets the next one deny
  in: scratch
  spec: *plain
  deny: [zone/tenant]
- name: content is validated after a zone that warns
  as: {user: admin}
  in: edge
  spec: *retried
  deny: [route/retries]
