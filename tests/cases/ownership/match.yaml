defaults: {as: books/flux, in: books, apiVersion: example.com/v1, kind: Gadget}
cases:
- name: a selected object is guarded
  old: &gold {metadata: {labels: {tier: gold}}, spec: {size: 1}}
  change: {spec: {size: 2}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: another object is not
  old: &tin {metadata: {labels: {tier: tin}}, spec: {size: 1}}
  change: {metadata: {labels: {tier: lead}}, spec: {size: 2}}
- name: the old labels select
  old: *gold
  change: {metadata: {labels: {tier: tin}}, spec: {size: 2}}
  patched: *gold
  warn: [ownership/field]
- name: the new labels select
  old: *tin
  change: {metadata: {labels: {tier: gold}}}
  patched: {metadata: {labels: {tier: tin}}}
  warn: [ownership/field]
- name: the selector's label is the owner's on a creation too
  object: {metadata: {labels: {tier: gold}}}
  deny: ["ownership/field metadata.labels"]
- name: the owner takes an object out of its claim
  as: loops/data
  old: *gold
  change: {metadata: {labels: {tier: tin}}}
- name: a label that a selector wants absent cannot be added
  kind: Gizmo
  old: *tin
  change: {metadata: {labels: {scratch: "true"}}}
  deny: ["ownership/field metadata.labels"]
- name: an object that has that label is free
  kind: Gizmo
  old: {metadata: {labels: {scratch: "true"}}}
  change: {spec: {size: 2}}
- name: every version of a kind is claimed
  apiVersion: example.com/v2beta1
  old: *gold
  change: {spec: {size: 2}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: a kind of that name in another group is not
  apiVersion: example.org/v1
  old: *gold
  change: {spec: {size: 2}}
- name: namespaces and names are globs, and keys may hold any character
  apiVersion: v1
  kind: ConfigMap
  in: books-7
  named: db-main
  old: &pool {data: {pool.size: "5", a/b~c: x}}
  change: &grown {data: {pool.size: "50", a/b~c: z}}
  patched: *pool
  warn: [ownership/field]
- name: the namespace has to match
  apiVersion: v1
  kind: ConfigMap
  named: db-main
  old: *pool
  change: *grown
- name: the name has to match
  apiVersion: v1
  kind: ConfigMap
  in: books-7
  named: cache
  old: *pool
  change: *grown
