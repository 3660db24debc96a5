defaults: {as: books/ci, kind: Namespace, named: books-pr-9}
cases:
- name: a tenant's Namespace has no traffic distribution
  object: &close
    metadata:
      labels: {istio-injection: enabled}
      annotations: {networking.istio.io/traffic-distribution: PreferClose}
  deny: ["isolation/namespace metadata.annotations[networking.istio.io/traffic-distribution]"]
  says: [crash istiod]
- name: nor does it get one later
  old: &plain {metadata: {labels: {istio-injection: enabled}}}
  change: *close
  deny: [isolation/namespace]
- {name: nor through its status, subResource: status, old: *plain, change: *close, deny: [isolation/namespace]}
- name: the platform's would arm the tenant's ServiceEntries just the same
  as: flux-system/platform
  object: *close
  deny: [isolation/namespace]
- name: a Namespace that has it can still be changed
  old: *close
  change: {metadata: {labels: {team: books}}}
  warn: [isolation/namespace]
- {name: it can be removed, old: *close, change: {metadata: {annotations: null}}}
- name: a platform Namespace may have it
  as: flux-system/platform
  named: edge
  object: *close
- name: a Service may have it
  kind: Service
  in: books
  named: web
  object: {metadata: {annotations: {networking.istio.io/traffic-distribution: PreferClose}}, spec: {ports: [{port: 80}]}}
