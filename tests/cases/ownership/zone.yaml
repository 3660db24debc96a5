defaults: {as: loops/security, in: edge, kind: Deployment}
cases:
- name: a higher claim takes a whole object out of the zone
  in: istio-system
  kind: PeerAuthentication
  named: default
  spec: &strict {mtls: {mode: STRICT}}
- name: the platform may not change it
  as: loops/platform
  in: istio-system
  kind: PeerAuthentication
  named: default
  old: {spec: *strict}
  change: {spec: {mtls: {mode: DISABLE}}}
  deny: [ownership/field spec.mtls.mode]
- name: nor delete it
  as: loops/platform
  in: istio-system
  kind: PeerAuthentication
  named: default
  old: {spec: *strict}
  delete: true
  deny: [ownership/lifecycle]
- name: the object beside it stays in the zone
  in: istio-system
  kind: PeerAuthentication
  spec: *strict
  deny: [zone/platform]
- name: a higher claim takes one field out of the zone
  old: &gateway {metadata: {labels: {kustomize.toolkit.fluxcd.io/name: platform}}, spec: {replicas: 2, template: {spec: {securityContext: {runAsNonRoot: true}}}}}
  change: &root {spec: {template: {spec: {securityContext: {runAsNonRoot: false}}}}}
- name: the platform's change to that field is restored
  as: loops/platform
  old: *gateway
  change: *root
  patched: {spec: {template: {spec: {securityContext: {runAsNonRoot: true}}}}}
  warn: [ownership/field]
- name: the other fields stay in the zone
  old: *gateway
  change: {spec: {paused: true}}
  deny: [zone/platform]
- name: and so does the lifecycle
  old: *gateway
  delete: true
  deny: [zone/platform]
- name: and the owner references
  old: *gateway
  change: {metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: parent, uid: abc}]}}
  deny: [zone/platform]
- name: the zone's tracking marks are restored
  old: *gateway
  change: {metadata: {labels: {kustomize.toolkit.fluxcd.io/name: security}}}
  patched: {metadata: {labels: {kustomize.toolkit.fluxcd.io/name: platform}}}
  warn: [zone/platform]
- name: a lower claim takes nothing from the zone
  as: loops/ml
  old: *gateway
  change: &grown {spec: {replicas: 9}}
  deny: [zone/platform]
- name: nor does it hold against the platform
  as: loops/platform
  old: *gateway
  change: *grown
- name: the zone is guarded through scale
  as: loops/data
  subResource: scale
  old: *gateway
  change: *grown
  deny: [zone/platform]
- name: the autoscaler is not held to the zone
  as: kube-system/horizontal-pod-autoscaler
  in: istio-system
  subResource: scale
  old: *gateway
  change: *grown
- name: finalizers and status are free in the zone
  as: loops/ml
  old: *gateway
  change: {metadata: {finalizers: [example.com/hold]}, status: {replicas: 2}}
- name: an Exception for claims does not lift the zone
  as: {user: engineer, groups: [on-call]}
  old: *gateway
  change: {spec: {paused: true}}
  deny: [zone/platform]
- name: a higher claim takes one mesh label
  kind: Namespace
  named: books-canary
  old: &meshed {metadata: {labels: {istio-injection: enabled}}}
  change: {metadata: {labels: {istio.io/rev: canary}}}
- name: a loop that shares a Namespace may not prune its mesh label
  kind: Namespace
  named: books
  old: *meshed
  change: {metadata: {labels: {istio-injection: null, pod-security.kubernetes.io/enforce: restricted}}}
  deny: [zone/platform]
- name: it is admitted if it declares that label too
  kind: Namespace
  named: books
  old: *meshed
  change: {metadata: {labels: {istio-injection: enabled, pod-security.kubernetes.io/enforce: restricted}}}
- name: the platform's own restoring claim does not soften the zone
  kind: Namespace
  named: films
  old: *meshed
  change: {metadata: {labels: {istio-injection: null}}}
  deny: [zone/platform]
- name: a claimed label of a platform Namespace
  kind: Namespace
  named: edge
  old: *meshed
  change: {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
- name: gives no right to delete it
  kind: Namespace
  named: edge
  old: *meshed
  delete: true
  deny: [zone/platform]
