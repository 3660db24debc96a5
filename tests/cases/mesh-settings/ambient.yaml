defaults: {as: maps/ci, in: maps, kind: Pod}
cases:
- name: with no enrollment to say whether ambient mode is there, an ambient pod with no sidecar warns
  object: {metadata: {labels: {istio.io/dataplane-mode: ambient, sidecar.istio.io/inject: "false"}}}
  warn: [baseline/injection]
