defaults: {as: books/ci, kind: Namespace, named: books-pr-9}
cases:
- name: a tenant creates a Namespace with an enrollment set
  object: &enrolled {metadata: {labels: {istio-injection: enabled, team: books}}}
- name: enrollment values are globs
  object: {metadata: {labels: {istio.io/rev: prod-2}}}
- name: a set may have several labels
  object: {metadata: {labels: {istio.io/rev: canary, topology.istio.io/network: east}}}
- name: half a set is no set
  object: {metadata: {labels: {istio.io/rev: canary}}}
  deny: [zone/platform]
- name: a revision outside the glob is no set
  object: {metadata: {labels: {istio.io/rev: test-1}}}
  deny: [zone/platform]
- name: a set does not bring another guarded label with it
  object: {metadata: {labels: {istio-injection: enabled, topology.istio.io/network: west}}}
  deny: [zone/platform]
- name: two sets are not one
  object: {metadata: {labels: {istio-injection: enabled, istio.io/rev: prod-2}}}
  deny: [zone/platform]
- name: a tenant may not move from one set to another
  old: *enrolled
  change: {metadata: {labels: {istio-injection: null, istio.io/rev: prod-2}}}
  deny: [zone/platform]
- name: the platform moves a Namespace from one set to another
  as: flux-system/platform
  old: *enrolled
  change: {metadata: {labels: {istio-injection: null, istio.io/rev: prod-2}}}
- name: a tenant may not set the dataplane mode
  old: *enrolled
  change: {metadata: {labels: {istio.io/dataplane-mode: none}}}
  deny: [zone/platform]
- name: every use-waypoint label is guarded, through finalize too
  subResource: finalize
  old: *enrolled
  change: {metadata: {labels: {istio.io/use-waypoint-namespace: billing}}}
  deny: [zone/platform]
- name: a tenant changes its own labels
  old: *enrolled
  change: {metadata: {labels: {team: readers}}}
- name: a tenant deletes its own Namespace
  old: *enrolled
  delete: true
- name: a neighbour's Namespace counts as being in itself
  named: billing
  old: *enrolled
  change: {metadata: {labels: {team: readers}}}
  deny: [zone/tenant]
- name: a tenant may not create a Namespace outside its zone
  named: scratch
  object: {}
  deny: [zone/tenant]
- name: a Namespace of no zone has no guarded labels and needs no set
  as: {user: admin}
  named: scratch
  object: {metadata: {labels: {istio-injection: disabled}}}
- name: the labels of a platform Namespace are guarded
  as: {user: admin}
  named: edge
  old: {}
  change: {metadata: {labels: {topology.istio.io/network: west}}}
  deny: [zone/platform]
- name: its other labels are free
  as: {user: admin}
  named: edge
  old: {}
  change: {metadata: {labels: {cost-centre: ops}}}
- name: only the platform creates a platform Namespace
  as: {user: admin}
  named: edge
  object: {}
  deny: [zone/platform]
- name: only the platform deletes a platform Namespace
  as: {user: admin}
  named: istio-system
  old: {}
  delete: true
  deny: [zone/platform]
- name: a platform Namespace needs no enrollment
  as: flux-system/platform
  named: edge
  object: {}
- name: a tenant Namespace needs a set
  object: {metadata: {labels: {team: books}}}
  deny: [baseline/enrollment metadata.labels]
  says: [istio-injection]
- name: even the platform may not take a tenant Namespace out of the mesh
  as: flux-system/platform
  old: *enrolled
  change: {metadata: {labels: {istio-injection: disabled}}}
  deny: [baseline/enrollment metadata.labels]
