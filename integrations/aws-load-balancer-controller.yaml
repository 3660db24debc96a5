# Follows the AWS Load Balancer Controller 3.5.
#
# On a Service it writes only a finalizer and the status, which need no Exception. On the Gateways and GatewayClasses
# that it serves, it also keeps its own records in annotations.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: aws-load-balancer-controller}
spec:
  summary: Lets the AWS Load Balancer Controller annotate Gateways, and holds a tenant to its own target groups.
  subjects:
    - {kind: ServiceAccount, namespace: kube-system, name: aws-load-balancer-controller}
  images: ["*/aws-load-balancer-controller:*", "*/aws-load-balancer-controller@*"]
  generates: [TargetGroupBinding.elbv2.k8s.aws]
  inputs:
    # An Ingress that joins a group can put its rules before the others', and change their load balancer.
    - kinds: [Ingress.networking.k8s.io]
      reads: {annotations: [alb.ingress.kubernetes.io/group.name]}
      use: group
    # A binding puts the tenant's pods into any target group of the account, and takes the others out.
    - kinds: [TargetGroupBinding.elbv2.k8s.aws]
      reads: {fields: [$.spec.targetGroupARN, $.spec.targetGroupName]}
      use: targetGroup
    - kinds: [Ingress.networking.k8s.io]
      reads: {annotations: ["alb.ingress.kubernetes.io/actions.*"]}
      use: targetGroup
    - kinds:
        - HTTPRoute.gateway.networking.k8s.io
        - GRPCRoute.gateway.networking.k8s.io
        - TCPRoute.gateway.networking.k8s.io
        - TLSRoute.gateway.networking.k8s.io
        - UDPRoute.gateway.networking.k8s.io
      reads: {fields: ["$.spec.rules[*].backendRefs[?@.kind=='TargetGroupName'].name"]}
      use: targetGroup
    - kinds: [Ingress.networking.k8s.io]
      reads: {fields: ["$.spec.rules[*].host", "$.spec.tls[*].hosts[*]"]}
      when: {annotations: [alb.ingress.kubernetes.io/create-acm-cert], values: ["t*", "T*", "1"]}
      use: certificate
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: gateway}
spec:
  reason: It records on a Gateway which add-ons are on, and the plan of a dry run.
  rules: [zone/platform]
  match: {kinds: [Gateway.gateway.networking.k8s.io]}
  operations: [UPDATE]
  annotations: ["gateway.k8s.aws.addon.*", gateway.k8s.aws/dry-run-plan]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: gateway-class}
spec:
  reason: It records on a GatewayClass which configuration it last read.
  rules: [zone/platform]
  match: {kinds: [GatewayClass.gateway.networking.k8s.io]}
  operations: [UPDATE]
  annotations: [elbv2.k8s.aws/last-processed-config, elbv2.k8s.aws/last-processed-config-timestamp]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: finalizer}
spec:
  reason: It puts a finalizer on each Gateway that it serves, in whichever namespace.
  rules: [zone/unassigned, zone/unknown-writer]
  match: {kinds: [Gateway.gateway.networking.k8s.io]}
  operations: [UPDATE]
