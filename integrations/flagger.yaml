# Follows Flagger 1.44.
#
# In a Canary's namespace it creates Services and a primary Deployment, which need no Exception, and either a
# VirtualService with two DestinationRules, or an HTTPRoute. Every content rule holds for them: the routes get their
# timeout from the Canary's spec.service.timeout.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: flagger}
spec:
  summary: Lets Flagger write a Canary's routes in a tenant's namespace, and holds the Canary to that tenant's grants.
  subjects:
    - {kind: ServiceAccount, namespace: flagger-system, name: flagger}
    - {kind: ServiceAccount, namespace: istio-system, name: flagger}
  images: ["*/flagger:*", "*/flagger@*"]
  owners: [Canary.flagger.app]
  fieldManagers: [flagger]
  # `$.spec.*` stands for `analysis` and its older name, `canaryAnalysis`.
  inputs:
    - kinds: [Canary.flagger.app]
      reads: {fields: ["$.spec.service.hosts[*]"]}
      use: route
    - kinds: [Canary.flagger.app]
      reads: {fields: ["$.spec.service.gateways[*]", "$.spec.service.gatewayRefs[*]"]}
      use: gateway
    - kinds: [Canary.flagger.app]
      reads:
        fields:
          - $.spec.*.metrics[*].templateRef.namespace
          - $.spec.*.alerts[*].providerRef.namespace
          - $.spec.upstreamRef.namespace
      use: library
    - kinds: [Canary.flagger.app]
      reads: {fields: ["$.spec.*.webhooks[*].url", $.spec.metricsServer]}
      use: address
    - kinds: [MetricTemplate.flagger.app, AlertProvider.flagger.app]
      reads: {fields: [$.spec.provider.address, $.spec.address, $.spec.proxy]}
      use: address
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: routes}
spec:
  reason: Flagger generates a Canary's routes, and shifts their weights.
  rules: [zone/unknown-writer]
  match:
    kinds:
      - VirtualService.networking.istio.io
      - DestinationRule.networking.istio.io
      - HTTPRoute.gateway.networking.k8s.io
  operations: [CREATE, UPDATE]
