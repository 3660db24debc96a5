defaults: {as: books/flux, in: books, apiVersion: example.com/v1, kind: Widget, named: whole}
cases:
- name: quantities in a resource list compare by value
  old: &resources {spec: {resources: {limits: {memory: 1Gi, cpu: 500m}, requests: {cpu: "2"}}}}
  change: {spec: {resources: {limits: {memory: "1073741824", cpu: "0.5"}, requests: {cpu: 2}}}}
- name: a near quantity differs
  old: *resources
  change: {spec: {resources: {limits: {memory: 1G}}}}
  deny: ["ownership/field spec.resources.limits[memory]"]
- name: a volume's size limit compares by value
  old: &scratch {spec: {volumes: [{name: scratch, emptyDir: {sizeLimit: 2Gi}}]}}
  change: {spec: {volumes: [{name: scratch, emptyDir: {sizeLimit: 2048Mi}}]}}
- name: another size limit differs
  old: *scratch
  change: {spec: {volumes: [{name: scratch, emptyDir: {sizeLimit: 2G}}]}}
  deny: ["ownership/field spec.volumes[0].emptyDir.sizeLimit"]
- name: a setting that is named like a quantity is text
  old: {data: {sizeLimit: 2Gi}}
  change: {data: {sizeLimit: 2048Mi}}
  deny: ["ownership/field data[sizeLimit]"]
- name: other text is no quantity
  old: {spec: {version: "1.10"}}
  change: {spec: {version: "1.1"}}
  deny: [ownership/field spec.version]
- name: an empty list is an absent one
  old: {spec: {before: []}}
  change: {spec: {before: null, after: []}}
- name: so are empty labels, annotations and resources
  old: &bare {spec: {size: 1}}
  change: {metadata: {labels: {}, annotations: {}}, spec: {resources: {}}}
- name: any other empty map is a value
  old: *bare
  change: {spec: {namespaceSelector: {}}}
  deny: [ownership/field spec.namespaceSelector]
- name: removing one is a change
  old: {spec: {size: 1, namespaceSelector: {}}}
  change: {spec: {namespaceSelector: null}}
  deny: [ownership/field spec.namespaceSelector]
- name: an empty entry is a value
  old: {spec: {rules: []}}
  change: {spec: {rules: [{}]}}
  deny: [ownership/field spec.rules]
- name: false, zero and empty text are values
  old: *bare
  change: {spec: {a: false, b: 0, c: ""}}
  deny: [ownership/field spec.a, ownership/field spec.b, ownership/field spec.c]
- name: status and finalizers are free
  old: *bare
  change: {metadata: {finalizers: [example.com/hold]}, status: {ready: true}}
- name: what the server keeps is free
  old: *bare
  change: {metadata: {generation: 2, resourceVersion: "7", uid: abc, deletionTimestamp: "2026-01-01T00:00:00Z", managedFields: [{manager: kubectl}]}}
- name: kubectl's record of the last apply is free
  old: *bare
  change: {metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}}
- name: other annotations are not
  old: *bare
  change: {metadata: {annotations: {note: x}}}
  deny: [ownership/field metadata.annotations]
- name: a status below the top is not free
  old: *bare
  change: {spec: {status: open}}
  deny: [ownership/field spec.status]
- name: a Namespace's name label and finalizers are free
  as: loops/ml
  apiVersion: v1
  kind: Namespace
  named: lake
  old: {spec: {finalizers: [kubernetes]}}
  change: {metadata: {labels: {kubernetes.io/metadata.name: lake}}, spec: {finalizers: null}}
