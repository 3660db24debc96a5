# Follows ingress-gce as of August 2026.
#
# GKE's load balancer controllers run in the control plane, under several user names. They note on a Service the cloud
# resources that they made for it. Their finalizers, and their annotations on an Ingress, need no Exception.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: gke}
spec:
  summary: Lets GKE's load balancer controllers note their cloud resources on a shared gateway's Service.
  subjects:
    - {kind: User, name: "system:controller:glbc"}
    - {kind: User, name: "system:l4-lb-controller"}
    - {kind: User, name: "system:l7-lb-controller"}
    - {kind: User, name: "system:l7-lb-controller-neg"}
    - {kind: User, name: "system:cloud-controller-manager"}
  groups: [networking.gke.io]
  fieldManagers: [glbc]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: resources}
spec:
  reason: A load balancer finds the gateway's endpoint groups through these annotations, and is not ready without them.
  rules: [zone/platform]
  match: {kinds: [Service]}
  operations: [UPDATE]
  annotations:
    - cloud.google.com/neg-status
    # Removed from a Service that already has a load balancer of the older sort.
    - cloud.google.com/l4-rbs
    - networking.gke.io/backend-service
    - networking.gke.io/target-pool
    - service.kubernetes.io/backend-service
    - "service.kubernetes.io/firewall-rule*"
    - "service.kubernetes.io/*-forwarding-rule*"
    - service.kubernetes.io/healthcheck
