# Anyone but a controller is refused this object, by zone or by content.
defaults: {in: edge, kind: VirtualService, spec: {hosts: [web], http: [{route: [{destination: {host: web}}]}]}}
cases:
- name: the API server is a controller
  as: {user: "system:apiserver", groups: ["system:masters"]}
- name: the scheduler is a controller
  as: {user: "system:kube-scheduler"}
- name: a node is a controller
  as: {user: "system:node:worker-1", groups: ["system:nodes"]}
- name: the controller manager is a controller
  as: {user: "system:kube-controller-manager"}
- name: the garbage collector is a controller
  as: kube-system/generic-garbage-collector
- name: another service account of kube-system is not
  as: kube-system/argocd-manager
  deny: [zone/platform]
- name: a name that only ends in controller is not
  as: kube-system/aws-load-balancer-controller
  deny: [zone/platform]
- name: a controller's name in another namespace is not
  as: tools/replicaset-controller
  deny: [zone/platform]
- name: a revision of istiod is a controller
  as: istio-system/istiod-prod-2
- name: istiod outside the root namespace is not
  as: edge/istiod
  deny: [zone/platform]
- name: a controller's object is not patched
  as: istio-system/istiod
  in: research
- name: no baseline rule stops the pods of an old workload
  as: kube-system/replicaset-controller
  in: books
  kind: Pod
  spec: {hostNetwork: true, containers: [{name: web, image: web}]}
- name: the autoscaler is not held to zones
  as: kube-system/horizontal-pod-autoscaler
  kind: Deployment
  subResource: scale
  old: {spec: {replicas: 1}}
  change: {spec: {replicas: 6}}
