defaults: {as: chat/ci, in: chat, kind: VirtualService}
cases:
# rules and match
- name: a glob lifts every rule under it, warnings too
  in: chat-eu
  named: socket-rooms
  spec: {hosts: [web], http: [{route: [{destination: {host: web, subset: v1}}], retries: {attempts: 99}}]}
- name: other rules still apply
  in: chat-eu
  named: socket-rooms
  spec: {hosts: [web.mail.svc.cluster.local], http: &untimed [{route: [{destination: {host: web}}]}]}
  deny: [isolation/host]
- name: the name must match
  in: chat-eu
  spec: &bare {hosts: [web], http: *untimed}
  deny: [route/timeout]
- name: the namespace must match
  named: socket-rooms
  spec: *bare
  deny: [route/timeout]
- name: the kind must match
  in: chat-eu
  named: socket-rooms
  kind: GRPCRoute
  spec: {parentRefs: [{group: "", kind: Service, name: web}]}
  deny: [route/grpc]
- name: a lifted finding is not patched
  as: mail/ci
  in: mail
  named: socket-push
  spec: *bare
- name: a lifted old finding does not warn
  in: chat-eu
  named: socket-rooms
  old: {spec: *bare}
  change: {metadata: {labels: {release: two}}}
- name: a selector picks objects by their labels
  kind: Pod
  object: &agent {metadata: {labels: {role: agent, tier: node}}, spec: &onHost {hostNetwork: true}}
- name: its labels must hold
  kind: Pod
  object: {metadata: {labels: {role: web, tier: node}}, spec: *onHost}
  deny: [baseline/injection]
- name: each of its expressions must hold
  kind: Pod
  object: {metadata: {labels: {role: agent, tier: node, public: "true"}}, spec: *onHost}
  deny: [baseline/injection]
- name: an update is lifted when old and new both match
  kind: Pod
  old: *agent
  change: {metadata: {labels: {tier: system, istio.io/dataplane-mode: none}}}
- name: an object may not label its way in
  kind: Pod
  old: {spec: {}}
  change: {metadata: {labels: {role: agent, tier: node, istio.io/dataplane-mode: none}}}
  deny: [baseline/injection]
- name: an object may not take a new finding on its way out
  kind: Pod
  old: *agent
  change: {metadata: {labels: {role: null, istio.io/dataplane-mode: none}}}
  deny: ["baseline/injection metadata.labels[istio.io/dataplane-mode]"]
- name: a Namespace matches as being in itself
  as: mail/ci
  kind: Namespace
  named: mail
  old: {}
  change: &ambient {metadata: {labels: {istio.io/dataplane-mode: ambient}}}
- name: another Namespace does not
  kind: Namespace
  named: chat
  old: {}
  change: *ambient
  deny: [zone/platform]

# Writers
- name: a listed authority is enough
  as: flux-system/security
  in: edge
  spec: &plain {hosts: [web]}
- name: a listed subject is enough
  as: {user: responder, groups: [on-call-eu]}
  in: edge
  spec: *plain
- name: a writer in neither list is refused
  as: {user: responder, groups: [off-call]}
  in: edge
  spec: *plain
  deny: [zone/platform]
- name: a lifted zone lets the next one deny
  as: {user: responder, groups: [on-call-eu, chat-team]}
  in: edge
  spec: *plain
  deny: [zone/tenant]
- name: content is validated after a lifted zone
  as: flux-system/security
  in: edge
  spec: *bare
  deny: [route/timeout]

# Operations
- name: a tenant listed as an authority performs the listed operation
  in: attic
  old: &left {spec: *plain}
  delete: true
- name: another operation is refused
  in: attic
  old: *left
  change: {spec: {hosts: [api]}}
  deny: [zone/unassigned]
- name: writer and match must both hold
  as: mail/ci
  in: attic
  old: *left
  delete: true
  deny: [zone/unassigned]

# Expiry
- {name: an exception holds until its time, named: until-a-time, spec: *bare}
- {name: an exception holds until its date, named: until-a-date, spec: *bare}
- {name: one past its time lifts nothing, named: past-a-time, spec: *bare, deny: [route/timeout]}
- {name: one past its date lifts nothing, named: past-a-date, spec: *bare, deny: [route/timeout]}
