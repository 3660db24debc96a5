defaults: {as: books/ci, in: books}
cases:
- name: internal labels and annotations are refused
  kind: DestinationRule
  object:
    metadata: &internal {labels: {internal.istio.io/a: b}, annotations: {internal.istio.io/parents: HTTPRoute/web.billing}}
    spec: {host: web}
  deny: &both
  - isolation/internal metadata.labels[internal.istio.io/a]
  - isolation/internal metadata.annotations[internal.istio.io/parents]
- name: a mesh kind that no other rule reads is held to it
  kind: ReferenceGrant
  object: {metadata: *internal}
  deny: *both
- name: other kinds are not
  kind: ConfigMap
  object: {metadata: *internal}
- name: other Istio keys are fine
  kind: DestinationRule
  object: {metadata: {annotations: {istio.io/dry-run: "true", not-internal.istio.io/a: b}}, spec: {host: web}}
