defaults: {as: books/flux, in: books, kind: Deployment, named: steady, subResource: scale}
cases:
- name: the owner scales
  as: loops/data
  old: &three {spec: {replicas: 3}}
  change: &five {spec: {replicas: 5}}
- name: another's scaling is restored
  old: *three
  change: *five
  patched: *three
  warn: [ownership/field]
- name: so is scaling to zero
  old: *three
  change: &zero {spec: {replicas: 0}}
  patched: *three
  warn: [ownership/field]
- name: a Scale is restored to zero by leaving its replicas out
  old: *zero
  change: *five
  patched: {spec: {replicas: null}}
  warn: [ownership/field]
- name: an unclaimed workload scales freely
  named: web
  old: *three
  change: *five
- name: a custom kind is guarded through scale
  apiVersion: example.com/v1
  kind: Widget
  old: *three
  change: *five
  patched: *three
  warn: [ownership/field]
- name: a claim on a whole object covers its scale
  apiVersion: example.com/v1
  kind: Widget
  named: whole
  old: *three
  change: *five
  deny: [ownership/field spec.replicas]
- name: the autoscaler is held to a claim
  as: kube-system/horizontal-pod-autoscaler
  kind: StatefulSet
  old: *three
  change: *five
  deny: [ownership/field spec.replicas]
- name: a Scale that changes nothing
  kind: StatefulSet
  old: *zero
  change: *zero
- name: a label is guarded through status
  kind: Namespace
  named: books
  subResource: status
  old: &hardened {metadata: {labels: {istio-injection: enabled, pod-security.kubernetes.io/enforce: restricted}}}
  change: &opened {metadata: {labels: {pod-security.kubernetes.io/enforce: privileged}}}
  patched: *hardened
  warn: [ownership/field]
- name: and through finalize
  kind: Namespace
  named: books
  subResource: finalize
  old: *hardened
  change: *opened
  patched: *hardened
  warn: [ownership/field]
- name: an annotation is guarded through status
  as: loops/ml
  kind: Namespace
  named: lake
  subResource: status
  old: *hardened
  change: {metadata: {annotations: {note: x}}}
  deny: [ownership/field metadata.annotations]
- name: the status itself is free
  as: loops/ml
  kind: Namespace
  named: lake
  subResource: status
  old: *hardened
  change: {status: {phase: Active}}
