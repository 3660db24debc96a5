defaults: {as: shop/flux, in: shop, apiVersion: flagger.app/v1beta1, kind: Canary}
cases:
  - name: a Canary uses its gateways, the platform's templates, and what it may call
    spec:
      service: {gateways: [mesh, istio-ingress/public], gatewayRefs: [{name: public, namespace: istio-ingress}]}
      analysis:
        metrics: [{name: latency, templateRef: {name: latency, namespace: istio-system}}]
        alerts: [{name: chat, providerRef: {name: chat, namespace: flagger-system}}]
        webhooks:
          - {name: load, url: "http://flagger-loadtester.test/"}
          - {name: own, url: "http://web-canary.shop:8080/?next=http://ledger.payments"}
          - {name: dependency, url: "http://status.payments.svc.cluster.local/"}
          - {name: granted, url: "https://198.51.100.7/gate"}
  - name: a gateway that is not granted is refused at once
    spec: {service: {gateways: [istio-ingress/admin], gatewayRefs: [{name: admin, namespace: istio-ingress}]}}
    deny: ["isolation/gateway spec.service.gateways[0]", "isolation/gateway spec.service.gatewayRefs[0]"]
  - name: it may not use a neighbour's template or provider
    spec:
      analysis: {metrics: [{name: sales, templateRef: {name: sales, namespace: payments}}]}
      canaryAnalysis: {alerts: [{name: pager, providerRef: {name: pager, namespace: payments}}]}
    deny: [isolation/host spec.analysis.metrics, isolation/host spec.canaryAnalysis.alerts]
  - name: a webhook may not call a neighbour, or an address that is not granted
    spec:
      analysis:
        webhooks: [{name: a, url: "http://ledger.payments/refund"}, {name: b, url: "http://[2001:db8::1]:80/"}]
    deny: ["isolation/host spec.analysis.webhooks[0].url", "isolation/host spec.analysis.webhooks[1].url"]
  - name: nor may a MetricTemplate
    kind: MetricTemplate
    spec: {provider: {type: prometheus, address: "http://prometheus.payments:9090"}}
    deny: [isolation/host spec.provider.address]
