defaults: {as: shop/flux, in: shop, apiVersion: argoproj.io/v1alpha1, kind: Rollout}
cases:
  - name: a Rollout names routes in its tenant's namespaces
    spec:
      strategy:
        canary:
          trafficRouting:
            istio:
              virtualServices: [{name: web}, {name: web.shop-test}, {name: web.v2.shop}, {name: web.shop.svc.cluster.local}]
            plugins: {argoproj-labs/gatewayAPI: {httpRoute: web, namespace: shop}}
  - name: it may not name a neighbour's VirtualService
    spec: &foreign {strategy: {canary: {trafficRouting: {istio: {virtualService: {name: ledger.payments}}}}}}
    deny: [isolation/host spec.strategy.canary.trafficRouting.istio.virtualService.name]
    says: [payments]
  - name: a stored Rollout that does is only warned of
    old: {spec: *foreign}
    change: {metadata: {labels: {tier: web}}}
    warn: [isolation/host]
  - name: each release's reading of a name with several dots counts
    spec:
      strategy:
        canary:
          trafficRouting:
            istio: {virtualServices: [{name: a.payments.shop}, {name: a.shop.payments.cluster.local}, {name: a.default}]}
    deny:
      - isolation/host spec.strategy.canary.trafficRouting.istio.virtualServices[0]
      - isolation/host spec.strategy.canary.trafficRouting.istio.virtualServices[1]
      - isolation/host spec.strategy.canary.trafficRouting.istio.virtualServices[2]
  - name: a plugin's namespace is found in any case
    spec: {strategy: {canary: {trafficRouting: {plugins: {argoproj-labs/gatewayAPI: {httpRoute: api, NameSpace: payments}}}}}}
    deny: [isolation/host spec.strategy.canary.trafficRouting.plugins]
  - name: the labels of a canary's pods are held to the baseline
    spec: {strategy: {canary: {canaryMetadata: {labels: {role: canary, sidecar.istio.io/inject: "false"}}}}}
    deny: [baseline/injection spec.strategy.canary.canaryMetadata.labels]
  - name: an analysis may ask the shared Prometheus, and not a neighbour's service
    kind: AnalysisTemplate
    spec:
      metrics:
        - {name: errors, provider: {prometheus: {address: "http://prometheus.istio-system:9090"}}}
        - {name: refund, provider: {web: {url: "http://user@ledger.payments.svc:8080/refund", method: POST}}}
    deny: ["isolation/host spec.metrics[1].provider.web.url"]
