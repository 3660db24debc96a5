defaults: {as: maps/ci, in: maps, kind: VirtualService}
cases:
# clusterDomain
- name: own names and dependencies end in the cluster's domain
  spec: {hosts: [web.maps.svc.k8s.corp.example, thumbnails.video.svc.k8s.corp.example], exportTo: ["."]}
- name: the default domain is not own here
  as: video/ci
  in: video
  spec: {hosts: [web.video.svc.cluster.local]}
  deny: ["isolation/host spec.hosts[0]"]
- name: the full name in a message has the cluster's domain
  spec: {hosts: [web.maps]}
  deny: ["isolation/host spec.hosts[0]"]
  says: [web.maps.svc.k8s.corp.example]
- name: egress covers no name or wildcard that reaches the domain
  spec: {hosts: [db.video.svc.k8s.corp.example, "*.corp.example"], exportTo: ["."]}
  deny: ["isolation/host spec.hosts[0]", "isolation/host spec.hosts[1]"]
- name: names beside the domain are outside
  spec: {hosts: [wiki.corp.example, "*.eu.corp.example"], exportTo: ["."]}

# rootNamespace
- name: the root namespace is in the platform zone
  in: mesh-root
  spec: &plain {hosts: [web]}
  deny: [zone/platform]
  says: [infra@corp.example]
- name: istio-system is in no zone here
  in: istio-system
  spec: *plain
  deny: [zone/unassigned]
- name: istiod of the root namespace is a controller
  as: mesh-root/istiod
  in: gateways
  spec: *plain
- name: istiod of istio-system is not
  as: istio-system/istiod
  in: gateways
  spec: *plain
  deny: [zone/platform]

# controllers
- name: a listed service account is a controller
  as: operators/backup
  spec: &foreign {hosts: ["*"], http: [{route: [{destination: {host: web}}]}]}
- name: a listed group is a controller
  as: {user: restore, groups: [restore-jobs]}
  in: gateways
  spec: *foreign
- name: the built-in controllers stay beside the listed ones
  as: kube-system/namespace-controller
  in: gateways
  old: {spec: *plain}
  delete: collection
- name: a subject that a Tenant names is no controller
  as: operators/maps-sync
  in: video
  spec: *plain
  deny: [zone/tenant]
- name: a subject that an Authority names is no controller
  as: mesh-root/istiod-installer
  spec: *foreign
  deny: ["isolation/host spec.hosts[0]"]

# No enrollment
- name: a tenant Namespace needs no label
  kind: Namespace
  named: maps
  object: {}
- name: with no set to choose, the labels are the platform's alone
  kind: Namespace
  named: maps
  object: {metadata: {labels: {istio-injection: enabled}}}
  deny: [zone/platform]

# zone/unknown-writer, enforced
- name: an unknown writer may not write a mesh kind
  as: tools/deployer
  spec: *plain
  deny: [zone/unknown-writer]
  says: [deployer]
- name: an unknown writer may not delete one
  as: {user: admin, groups: ["system:masters"]}
  old: {spec: *plain}
  delete: true
  deny: [zone/unknown-writer]
- name: an unknown writer may write other kinds
  as: tools/deployer
  kind: Service
  spec: {ports: [{port: 80}]}
- name: an Authority is a known writer
  as: mesh-root/istiod-installer
  spec: *plain
- name: a shared operator has its Exception
  as: flagger-system/flagger
  spec: *plain
