defaults: {as: books/flux, in: books}
cases:
- name: a new rule is not stripped down to one that lets everyone in
  kind: NetworkPolicy
  old: {spec: {podSelector: {}}}
  change: {spec: {ingress: [{from: [{podSelector: {matchLabels: {app: web}}}]}]}}
  deny: ["ownership/field spec.ingress[0].from"]
- name: an entry put before a filtered one is not overwritten
  kind: Pod
  old: {spec: {tolerations: [&gpu {key: gpu, effect: NoSchedule}]}}
  change: {spec: {tolerations: [&spot {key: spot}, *gpu]}}
  deny: ["ownership/field spec.tolerations[0]"]
- name: an entry removed from before a filtered one does not come back
  kind: Pod
  old: {spec: {tolerations: [*spot, *gpu]}}
  change: {spec: {tolerations: [*gpu]}}
  deny: ["ownership/field spec.tolerations[0]"]
- name: an entry put after a filtered one is free
  kind: Pod
  old: {spec: {tolerations: [*gpu]}}
  change: {spec: {tolerations: [*gpu, *spot]}}
- name: a filtered entry that stays in its place is restored
  kind: Pod
  old: {spec: {tolerations: [*gpu]}}
  change: {spec: {tolerations: [{key: gpu, effect: NoExecute}, *spot]}}
  patched: {spec: {tolerations: [*gpu, *spot]}}
  warn: [ownership/field]
- name: a second entry of one name gives no first value
  kind: Pod
  old: {spec: {containers: [{name: web, env: [{name: MODEL, value: small}]}]}}
  change: {spec: {containers: [{name: web, env: [{name: MODEL, value: small}, {name: MODEL, value: large}]}]}}
  deny: ["ownership/field spec.containers[0].env[1].value"]
- name: a trial of the lifecycle does not open the tracking marks
  kind: ConfigMap
  named: sealed
  old: {}
  change: {metadata: {labels: {kustomize.toolkit.fluxcd.io/name: books}}}
  deny: [ownership/field metadata.labels]
- name: nor the owner references
  kind: ConfigMap
  named: sealed
  old: {}
  change: {metadata: {ownerReferences: [{kind: Pod, name: gone}]}}
  deny: [ownership/field metadata.ownerReferences]
- name: the lifecycle's owner cannot relabel an object out of a higher claim
  as: {user: ml}
  kind: Secret
  old: &tracked {metadata: {labels: {kustomize.toolkit.fluxcd.io/name: security}}}
  change: {metadata: {labels: {kustomize.toolkit.fluxcd.io/name: ml}}}
  patched: *tracked
  warn: [ownership/field]
- name: a map of annotations that held only a claimed one goes with it
  kind: Secret
  old: {}
  change: {metadata: {annotations: {ml.example.com/tier: gold}}}
  patched: {metadata: {annotations: null}}
  warn: [ownership/field]
