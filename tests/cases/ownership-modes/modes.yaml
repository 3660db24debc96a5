defaults: {as: books/flux, in: books, apiVersion: example.com/v1, kind: Widget}
cases:
- name: a claim in warn mode warns, and restores nothing
  named: warned
  old: &old {spec: {size: 1, colour: red, shape: round}}
  change: &size {spec: {size: 2}}
  warn: [ownership/field]
- name: a claim in audit mode admits silently
  named: audited
  old: *old
  change: &colour {spec: {colour: blue}}
- name: a claim that is off does nothing
  named: idle
  old: *old
  change: &shape {spec: {shape: square}}
- name: a warning claim leaves the lower one in force
  named: layered
  old: *old
  change: *size
  patched: *old
  warn: [ownership/field]
- name: so does an auditing claim
  named: layered
  old: *old
  change: *colour
  patched: *old
  warn: [ownership/field]
- name: the lower owner is only warned
  as: loops/data
  named: layered
  old: *old
  change: *size
  warn: [ownership/field]
- name: the owner of a warning claim already writes
  as: loops/security
  named: layered
  old: *old
  change: *size
- name: the owner of a claim that is off does not
  as: loops/security
  named: layered
  old: *old
  change: *shape
  patched: *old
  warn: [ownership/field]
- name: a claim takes the Mesh's mode for its lifecycle
  named: inherits
  old: *old
  delete: true
  warn: [ownership/lifecycle]
- name: a creation that only warns is validated by its fields
  named: inherits
  spec: {size: 1}
  deny: [ownership/field spec.size]
- name: a Tenant's modes do not reach claims
  named: inherits
  old: *old
  change: *size
  patched: *old
  warn: [ownership/field]
- name: a claim's mode overrides the Mesh's
  named: overrides
  old: *old
  delete: true
  deny: [ownership/lifecycle]
- name: a warning claim leaves the zone in force
  as: loops/data
  apiVersion: v1
  kind: Service
  in: edge
  named: trial
  old: &service {spec: {type: ClusterIP}}
  change: &exposed {spec: {type: NodePort}}
  deny: [zone/platform]
- name: for deletions too
  as: loops/data
  apiVersion: v1
  kind: Service
  in: edge
  named: trial
  old: *service
  delete: true
  deny: [zone/platform]
- name: the platform is only warned
  as: loops/platform
  apiVersion: v1
  kind: Service
  in: edge
  named: trial
  old: *service
  change: *exposed
  warn: [ownership/field]
- name: a claim that is off takes nothing from the zone
  as: loops/security
  apiVersion: v1
  kind: Service
  in: edge
  named: idle
  old: *service
  change: *exposed
  deny: [zone/platform]
