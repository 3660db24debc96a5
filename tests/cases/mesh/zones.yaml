defaults: {as: {user: admin}, in: edge, kind: VirtualService}
cases:
# zone/platform: the platform's namespaces
- name: the platform writes a mesh kind in its zone
  as: flux-system/platform
  spec: &plain {hosts: [web]}
- name: anyone else is told whom to ask
  spec: *plain
  deny: [zone/platform]
  says: ["#mesh-ops", "https://git.example.com/ops/mesh"]
- name: the root namespace is the platform's without being listed
  in: istio-system
  spec: *plain
  deny: [zone/platform]
- name: a higher authority with no claim is refused too
  as: flux-system/security
  spec: *plain
  deny: [zone/platform]
- name: the first zone that denies is the whole answer
  as: books/ci
  spec: {hosts: [web], http: [{route: [{destination: {host: web}}]}]}
  deny: [zone/platform]
- name: a platform Deployment may not be edited
  kind: Deployment
  old: &replicas {spec: {replicas: 2}}
  change: &scaled {spec: {replicas: 0}}
  deny: [zone/platform]
- name: a platform Deployment may not be scaled
  kind: Deployment
  subResource: scale
  old: *replicas
  change: *scaled
  deny: [zone/platform]
- name: a platform DaemonSet may not be deleted
  kind: DaemonSet
  old: {spec: {}}
  delete: true
  deny: [zone/platform]
- name: a Service may not be added to the platform zone
  kind: Service
  spec: {ports: [{port: 443}]}
  deny: [zone/platform]
- name: the ConfigMap istio is guarded
  kind: ConfigMap
  named: istio
  object: &data {data: {a: b}}
  deny: [zone/platform]
- name: a revision's ConfigMap is guarded in a collection delete
  kind: ConfigMap
  named: istio-prod-2
  old: *data
  delete: collection
  deny: [zone/platform]
  says: [istio-prod-2]
- name: a ConfigMap that only starts like istio is left to RBAC
  kind: ConfigMap
  named: istiolike
  object: *data
- name: a ConfigMap of any name that patches gateways is guarded
  in: istio-system
  kind: ConfigMap
  object: &classDefaults {metadata: {labels: {gateway.istio.io/defaults-for-class: istio}}, data: {a: b}}
  deny: [zone/platform]
- {name: nor does one get that label later, in: istio-system, kind: ConfigMap, old: *data, change: *classDefaults, deny: [zone/platform]}
- {name: nor lose it, in: istio-system, kind: ConfigMap, old: *classDefaults, change: {metadata: {labels: null}}, deny: [zone/platform]}
- {name: nor is it deleted, in: istio-system, kind: ConfigMap, old: *classDefaults, delete: true, deny: [zone/platform]}
- {name: the platform writes it, as: flux-system/platform, in: istio-system, kind: ConfigMap, object: *classDefaults}
- {name: outside the root namespace the label means nothing, in: edge, kind: ConfigMap, object: *classDefaults}
- name: a remote istiod hands out the root certificate
  as: &reader istio-system/istio-reader-service-account
  in: edge
  kind: ConfigMap
  named: istio-ca-root-cert
  object: *data
- {name: but not the MeshConfig, as: *reader, in: istio-system, kind: ConfigMap, named: istio, object: *data, deny: [zone/platform]}
- name: nor gateway defaults under the certificate's name
  as: *reader
  in: istio-system
  kind: ConfigMap
  named: istio-ca-root-cert
  object: *classDefaults
  deny: [zone/platform]
- name: an account of that name elsewhere is no istiod
  as: scratch/istio-reader-service-account
  in: edge
  kind: ConfigMap
  named: istio-ca-root-cert
  object: *data
  deny: [zone/platform]
- name: a Secret in the platform zone is left to RBAC
  kind: Secret
  object: {data: {a: Yg==}}
- name: a Pod in the platform zone is left to RBAC
  kind: Pod
  spec: {hostNetwork: true, containers: [{name: debug, image: debug}]}
- name: finalizers of a platform object are free
  old: {metadata: {finalizers: [example.com/hold]}, spec: *plain}
  change: {metadata: {finalizers: null}}
- name: the status of a platform object is free
  subResource: status
  old: {spec: *plain}
  change: {status: {observedGeneration: 2}}
- name: a finalizer does not carry a change of spec with it
  old: {metadata: {finalizers: [example.com/hold]}, spec: *plain}
  change: {metadata: {finalizers: null}, spec: {hosts: [other]}}
  deny: [zone/platform]
- name: a platform Service may not be relabelled through its status
  kind: Service
  subResource: status
  old: {spec: {ports: [{port: 443}]}}
  change: {metadata: {labels: {topology.istio.io/network: west}}}
  deny: [zone/platform]

# zone/platform: platform-only kinds
- name: a ReferenceGrant is a tenant kind
  as: books/ci
  in: books
  kind: ReferenceGrant
  spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: billing}], to: [{group: "", kind: Service}]}
- name: a WorkloadEntry is platform-only
  as: books/ci
  in: books
  kind: WorkloadEntry
  spec: {address: 203.0.113.4}
  deny: [zone/platform]
  says: [WorkloadEntry]
- name: any group under istio.io holds mesh kinds
  in: books
  apiVersion: telemetry.istio.io/v1
  kind: Telemetry
  spec: {}
  deny: [zone/platform]
- name: the experimental Gateway API group holds mesh kinds
  as: books/ci
  in: books
  apiVersion: gateway.networking.x-k8s.io/v1alpha1
  kind: XListenerSet
  spec: {}
  deny: [zone/platform]
- name: a tenant kind's name in another mesh group is platform-only
  as: books/ci
  in: books
  apiVersion: extensions.istio.io/v1
  spec: *plain
  deny: [zone/platform]
- name: a group that only ends like istio.io is no mesh group
  as: books/ci
  in: books
  apiVersion: notistio.io/v1
  kind: Gateway
  spec: {}
- name: a GatewayClass is platform-only
  kind: GatewayClass
  spec: {controllerName: istio.io/gateway-controller}
  deny: [zone/platform]
- name: a platform-only kind in no zone is reported as the platform's
  in: scratch
  kind: EnvoyFilter
  spec: {}
  deny: [zone/platform]
- name: a tenant writes a kind that it is granted
  as: research/ci
  in: research
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  spec: {gatewayClassName: istio-waypoint}
- name: the grant does not cover the Gateway of the other group
  as: research/ci
  in: research
  kind: Gateway
  spec: {selector: {istio: ingressgateway}}
  deny: [zone/platform]
- name: granted kinds go with the namespace and not the writer
  as: {user: developer, groups: [research-team, books-team]}
  in: books
  kind: Sidecar
  spec: {}
  deny: [zone/platform]

# zone/unassigned
- name: a mesh kind needs a zone
  in: scratch
  spec: *plain
  deny: [zone/unassigned]
  says: [scratch]
- name: a mesh kind in no zone may not be deleted either
  in: scratch
  old: {spec: *plain}
  delete: true
  deny: [zone/unassigned]
- name: the loop of a tenant that has left prunes its route
  as: scratch/flux
  in: scratch
  old: &pruned
    metadata:
      labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: scratch}
    spec: *plain
  delete: true
- name: that loop may not change the route
  as: scratch/flux
  in: scratch
  old: *pruned
  change: {spec: {hosts: [api]}}
  deny: [zone/unassigned]
- name: a tenant may not prune it
  as: books/ci
  in: scratch
  old: *pruned
  delete: true
  deny: [zone/unassigned]
- name: the loop of another tenant that has left may not prune it
  as: attic/flux
  in: scratch
  old: *pruned
  delete: true
  deny: [zone/unassigned]
- name: an account beside the platform's loop may not prune for it
  as: flux-system/dashboard
  in: scratch
  old:
    metadata:
      labels: {kustomize.toolkit.fluxcd.io/name: platform, kustomize.toolkit.fluxcd.io/namespace: flux-system}
    spec: *plain
  delete: true
  deny: [zone/unassigned]
- name: an account of the namespace may not prune for an Application
  as: scratch/grafana
  in: scratch
  named: web
  old:
    metadata: {annotations: {argocd.argoproj.io/tracking-id: "platform:networking.istio.io/VirtualService:scratch/web"}}
    spec: *plain
  delete: true
  deny: [zone/unassigned]
- name: marks alone do not let an account prune a platform kind
  as: scratch/flux
  in: scratch
  kind: PeerAuthentication
  old:
    metadata:
      labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: scratch}
    spec: {mtls: {mode: STRICT}}
  delete: true
  deny: [zone/platform]
- name: a tenant's mesh kind in no zone is reported as unassigned
  as: books/ci
  in: books-private
  spec: *plain
  deny: [zone/unassigned]
- name: the platform writes in no zone, where isolation does not apply
  as: flux-system/platform
  in: scratch
  spec: {hosts: ["*"]}
- name: other kinds need no zone, and no baseline applies there
  in: scratch
  kind: Pod
  spec: {hostNetwork: true, containers: [{name: web, image: web}]}

# zone/tenant
- name: a tenant writes in another of its namespaces
  as: books-dev/ci
  in: books-pr-7
  spec: *plain
- name: a tenant may write no kind in a neighbour's namespace
  as: books/ci
  in: billing
  kind: ConfigMap
  object: *data
  deny: [zone/tenant]
  says: [billing]
- name: a tenant may not update a Secret in the platform zone
  as: books/ci
  kind: Secret
  old: {data: {a: Yg==}}
  change: {data: {a: Yw==}}
  deny: [zone/tenant]
- name: a tenant may not delete in a namespace of no zone
  as: books/ci
  in: scratch
  kind: ConfigMap
  old: *data
  delete: true
  deny: [zone/tenant]
- name: a tenant's cluster-scoped objects are left to RBAC
  as: books/ci
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  object: {metadata: {namespace: null}, rules: []}

# zone/unknown-writer
- name: an unknown writer is only recorded by default
  in: books
  spec: *plain
