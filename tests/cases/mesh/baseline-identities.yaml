defaults: {as: books/ci, in: books}
cases:
- name: a pod does not ask for plain text
  kind: Deployment
  object: &plain {spec: {template: {metadata: {labels: {security.istio.io/tlsMode: disabled}}}}}
  deny: ["baseline/mtls spec.template.metadata.labels[security.istio.io/tlsMode]"]
- name: any value but istio means plain text
  kind: Pod
  object: {metadata: {labels: {security.istio.io/tlsMode: strict}}}
  deny: ["baseline/mtls metadata.labels[security.istio.io/tlsMode]"]
- {name: the injector's value is fine, kind: Pod, object: {metadata: {labels: {security.istio.io/tlsMode: istio}}}}
- name: a workload that already had the label can be scaled
  kind: Deployment
  old: *plain
  change: {spec: {replicas: 3}}
  warn: [baseline/mtls]

- name: a Service accepts no neighbour's identity
  kind: Service
  object: &foreign
    metadata:
      annotations:
        alpha.istio.io/canonical-serviceaccounts: spiffe://cluster.local/ns/books/sa/vm,spiffe://cluster.local/ns/billing/sa/api
  deny: ["baseline/mtls metadata.annotations[alpha.istio.io/canonical-serviceaccounts]"]
- name: it may accept those of its own namespace
  kind: Service
  object:
    metadata:
      annotations:
        alpha.istio.io/canonical-serviceaccounts: &own spiffe://cluster.local/ns/books/sa/vm
        alpha.istio.io/kubernetes-serviceaccounts: vm
- name: a Service that already accepted one can change its ports
  kind: Service
  old: *foreign
  change: {spec: {ports: [{port: 80}]}}
  warn: [baseline/mtls]

- name: a ServiceEntry for an own host accepts only own identities
  kind: ServiceEntry
  spec: &entry
    hosts: [vm.books.svc.cluster.local]
    exportTo: ["."]
    resolution: DNS
    subjectAltNames: [*own, &other spiffe://cluster.local/ns/books-dev/sa/vm]
  deny: ["baseline/mtls spec.subjectAltNames[1]"]
- name: so does one that selects the namespace's workloads
  kind: ServiceEntry
  spec: {hosts: [api.isbn.example], exportTo: ["."], resolution: STATIC, workloadSelector: {labels: {app: vm}}, subjectAltNames: [*other]}
  deny: ["baseline/mtls spec.subjectAltNames[0]"]
- name: an outside server's certificate may be pinned
  kind: ServiceEntry
  spec: {hosts: [api.isbn.example], exportTo: ["."], resolution: DNS, subjectAltNames: [api.isbn.example]}
- name: names that were already there only warn
  kind: ServiceEntry
  old: {spec: *entry}
  change: {metadata: {labels: {team: web}}}
  warn: [baseline/mtls]
- name: but not once the entry changes
  kind: ServiceEntry
  old: {spec: *entry}
  change: {spec: {hosts: [db.books.svc.cluster.local]}}
  deny: ["baseline/mtls spec.subjectAltNames[1]"]
