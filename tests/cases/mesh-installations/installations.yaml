defaults: {as: exposed/ci, in: exposed}
cases:
- name: an Ingress with no class is refused where Istio serves it
  kind: Ingress
  object: &classless {spec: {rules: [{host: other.example.com}]}}
  deny: ["isolation/host spec.rules[0].host"]
- {name: unless it was already there, kind: Ingress, old: *classless, change: &relabel {metadata: {labels: {a: b}}}, warn: [isolation/host]}
- {name: and is fine elsewhere, as: sheltered/ci, in: sheltered, kind: Ingress, object: *classless}

- name: a Sidecar with no outbound policy is refused where the MeshConfig allows any
  kind: Sidecar
  object: &sidecar {spec: {egress: [{hosts: ["./*"]}]}}
  deny: [baseline/egress spec.outboundTrafficPolicy]
- {name: unless it was already there, kind: Sidecar, old: *sidecar, change: *relabel, warn: [baseline/egress]}
- {name: and is fine elsewhere, as: sheltered/ci, in: sheltered, kind: Sidecar, object: *sidecar}

- name: a late sidecar is refused without the CNI, and the last id of a range on OpenShift
  kind: Pod
  object: &uncaptured
    metadata: {annotations: {sidecar.istio.io/nativeSidecar: "false"}}
    spec: {securityContext: {runAsGroup: 1000669999}}
  deny:
  - baseline/capture metadata.annotations[sidecar.istio.io/nativeSidecar]
  - baseline/capture spec.securityContext.runAsGroup
- {name: unless they were already there, kind: Pod, old: *uncaptured, change: *relabel, warn: [baseline/capture]}
- {name: and are fine elsewhere, as: sheltered/ci, in: sheltered, kind: Pod, object: *uncaptured}

- name: a volume and a label can be allowed
  as: sheltered/ci
  in: sheltered
  kind: Deployment
  spec:
    template:
      metadata: {labels: {security.istio.io/tlsMode: disabled}}
      spec: {volumes: [{name: workload-socket, csi: {driver: csi.spiffe.io}}]}
- name: the ambient label is no way out of a mesh of sidecars
  kind: Pod
  object: {metadata: {labels: {istio.io/dataplane-mode: ambient, sidecar.istio.io/inject: "false"}}}
  deny: ["baseline/injection metadata.labels[sidecar.istio.io/inject]"]
  says: [out of its namespace's mode]

- name: the default makes a TLS route for a public host private
  kind: VirtualService
  spec:
    hosts: &public [exposed.example.com]
    tls: &tls [{match: [{sniHosts: *public}], route: [{destination: {host: web}}]}]
  patched: {spec: {exportTo: ["."]}}
  warn: [isolation/export]
- name: but never takes it from a shared gateway
  kind: VirtualService
  spec: {hosts: *public, gateways: [mesh, egress/shared], tls: *tls}
  deny: [isolation/export spec.exportTo]
