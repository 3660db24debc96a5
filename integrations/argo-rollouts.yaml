# Follows Argo Rollouts 1.9, and its Gateway API plugin 0.15.
#
# It edits routes and DestinationRules that a tenant wrote, and creates none. Its ReplicaSets, and its changes to a
# Service's selector, need no Exception.
#
# A Rollout can name a route in another namespace, and the write does not say which Rollout it is for. So the name is
# checked in the Rollout, and the platform zone stays closed to the operator.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: argo-rollouts}
spec:
  summary: Lets Argo Rollouts edit routes, and holds a Rollout to its tenant's routes and its pods to the baseline.
  subjects:
    - {kind: ServiceAccount, namespace: argo-rollouts, name: argo-rollouts}
  images: ["*/argo-rollouts:*", "*/argo-rollouts@*"]
  owners: [Rollout.argoproj.io, Experiment.argoproj.io, AnalysisRun.argoproj.io]
  fieldManagers: [rollouts-controller]
  inputs:
    - kinds: [Rollout.argoproj.io]
      reads:
        fields:
          - $.spec.strategy.canary.trafficRouting.istio.virtualService.name
          - $.spec.strategy.canary.trafficRouting.istio.virtualServices[*].name
      use: dottedName
    - kinds: [Rollout.argoproj.io]
      reads: {fields: [$.spec.strategy.canary.trafficRouting.plugins.*], keys: [namespace]}
      use: namespace
    - kinds: [Rollout.argoproj.io]
      reads:
        fields:
          - $.spec.strategy.canary.canaryMetadata
          - $.spec.strategy.canary.stableMetadata
          - $.spec.strategy.canary.steps[*].experiment.templates[*].metadata
          - $.spec.strategy.blueGreen.activeMetadata
          - $.spec.strategy.blueGreen.previewMetadata
      use: podMetadata
    - kinds: [AnalysisTemplate.argoproj.io, AnalysisRun.argoproj.io]
      reads:
        fields: ["$.spec.metrics[*].provider.*", "$.spec.metrics[*].provider.*.authentication.oauth2"]
        keys: [address, url, tokenUrl]
      use: address
  podTemplates:
    - {kind: Rollout.argoproj.io, field: spec.template}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: routes}
spec:
  reason: Each step of a rollout changes a route's weights, or the labels of a DestinationRule's subsets.
  rules: [zone/unknown-writer]
  match:
    kinds:
      - VirtualService.networking.istio.io
      - DestinationRule.networking.istio.io
      - HTTPRoute.gateway.networking.k8s.io
      - GRPCRoute.gateway.networking.k8s.io
      - TCPRoute.gateway.networking.k8s.io
      - TLSRoute.gateway.networking.k8s.io
  operations: [UPDATE]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: managed-routes}
spec:
  reason: The steps setHeaderRoute and setMirrorRoute add a route with no timeout, and no setting gives it one.
  rules: [route/timeout]
  match:
    kinds: [VirtualService.networking.istio.io, HTTPRoute.gateway.networking.k8s.io]
  operations: [UPDATE]
  fields: ["$.spec.http[*].timeout", "$.spec.rules[*].timeouts"]
