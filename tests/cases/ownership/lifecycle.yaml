defaults: {as: books/flux, in: books, apiVersion: example.com/v1, kind: Widget, named: whole}
cases:
- name: the owner creates
  as: loops/data
  spec: {size: 1}
- name: another's creation is reported without its fields
  spec: {size: 1}
  deny: [ownership/lifecycle]
  says: [whole, "#data"]
- name: the owner deletes
  as: loops/data
  old: &old {spec: {size: 1}}
  delete: true
- name: another deletes
  old: *old
  delete: true
  deny: [ownership/lifecycle]
- name: another deletes the collection
  old: *old
  delete: collection
  deny: [ownership/lifecycle]
- name: the owner deletes the collection
  as: loops/data
  old: *old
  delete: collection
- name: the namespace controller deletes the collection
  as: kube-system/namespace-controller
  old: *old
  delete: collection
- name: a claim on the whole object denies by default
  old: *old
  change: {spec: {size: 2}}
  deny: [ownership/field spec.size]
- name: it can restore instead, around what it excepts
  named: restored
  old: *old
  change: {spec: {size: 2, note: x}}
  patched: *old
  warn: [ownership/field]
- name: a deletion is denied even so
  named: restored
  old: *old
  delete: true
  deny: [ownership/lifecycle]
- name: and so is a new owner reference
  named: restored
  old: *old
  change: &owned {metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: parent, uid: abc}]}}
  deny: [ownership/lifecycle metadata.ownerReferences]
- name: and a removed one
  named: kept
  old: *owned
  change: {metadata: {ownerReferences: null}}
  deny: [ownership/lifecycle metadata.ownerReferences]
- name: the owner sets an owner reference
  as: loops/data
  old: *old
  change: *owned
- name: with no claim on the lifecycle anyone does
  named: sized
  old: *old
  change: *owned
- name: a claim on the lifecycle leaves the fields free
  named: kept
  old: *old
  change: {spec: {size: 2}}
- name: a claim on all fields leaves the lifecycle free
  named: contents
  old: *old
  delete: true
- name: and denies by default
  named: contents
  old: *old
  change: {spec: {size: 2}}
  deny: [ownership/field spec.size]
- name: the higher of two claims has the lifecycle
  as: loops/security
  named: contested
  old: *old
  delete: true
- name: the lower has not
  as: loops/ml
  named: contested
  old: *old
  delete: true
  deny: [ownership/lifecycle]
  says: [contested-high]
- name: an Exception lifts a creation
  as: {user: restorer}
  named: kept
  spec: {size: 1}
- name: its fields are then validated
  as: {user: restorer}
  spec: {size: 1}
  deny: [ownership/field spec.size]
- name: it lifts only its own operations
  as: {user: restorer}
  named: kept
  old: *old
  delete: true
  deny: [ownership/lifecycle]
- name: every tracking mark is restored, though the claim denies
  old: &tracked {metadata: {labels: {kustomize.toolkit.fluxcd.io/name: data, kustomize.toolkit.fluxcd.io/namespace: loops, helm.toolkit.fluxcd.io/name: data, helm.toolkit.fluxcd.io/namespace: loops}, annotations: {argocd.argoproj.io/tracking-id: data, meta.helm.sh/release-name: data}}}
  change: &adopted {metadata: {labels: {kustomize.toolkit.fluxcd.io/name: books, kustomize.toolkit.fluxcd.io/namespace: books, helm.toolkit.fluxcd.io/name: null, helm.toolkit.fluxcd.io/namespace: books}, annotations: {argocd.argoproj.io/tracking-id: books, meta.helm.sh/release-name: books}}}
  patched: *tracked
  warn: [ownership/field]
- name: the marks are the lifecycle owner's, under a higher claim on all labels
  as: loops/data
  named: kept
  old: *tracked
  change: *adopted
- name: that higher owner cannot adopt the object
  as: loops/security
  named: kept
  old: *tracked
  change: *adopted
  patched: *tracked
  warn: [ownership/field]
- name: with no claim on the lifecycle the marks are free
  named: sized
  old: *tracked
  change: *adopted
- name: keys that steer a loop are restored under a claim that restores
  named: kept
  old: *tracked
  change: &steered {metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, argocd.argoproj.io/sync-options: Prune=false, helm.sh/resource-policy: keep}}}
  patched: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: null, argocd.argoproj.io/sync-options: null, helm.sh/resource-policy: null}}}
  warn: [ownership/field]
- name: and denied under one that denies
  named: contested
  old: *tracked
  change: *steered
  deny: [ownership/field metadata.annotations]
- name: the lifecycle owner steers its loop
  as: loops/data
  named: kept
  old: *tracked
  change: *steered
