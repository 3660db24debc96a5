defaults: {as: knative-serving/controller, in: models, kind: VirtualService, named: scorer}
cases:
  - name: a service is routed under all its names, with no timeout
    named: scorer-ingress
    object: &ingress
      metadata: &of-scorer {labels: {networking.internal.knative.dev/ingress: scorer}}
      spec:
        hosts: [scorer.models, scorer.models.example.com, scorer.models.svc, scorer.models.svc.cluster.local]
        gateways: [knative-serving/knative-ingress-gateway, knative-serving/knative-local-gateway]
        http:
          - match: [{authority: {prefix: scorer.models}, gateways: [knative-serving/knative-local-gateway]}]
            retries: {}
            route: &revision
              - {destination: {host: scorer-00001.models.svc.cluster.local, port: {number: 80}}, weight: 100}
          - match:
              - {authority: {prefix: scorer.models.example.com}, gateways: [knative-serving/knative-ingress-gateway]}
            retries: {}
            route: *revision
  - name: a tenant that copies the object is held to the rules
    as: models/flux
    named: scorer-ingress
    object: *ingress
    deny: [isolation/host spec.hosts, route/timeout]
  - name: a neighbour's short name is refused
    spec: {hosts: [ledger.payments.svc], gateways: [mesh], http: [{route: *revision}]}
    deny: ["isolation/host spec.hosts[0]"]
  - name: KServe routes by way of the local gateway
    as: kserve/kserve-controller-manager
    spec:
      hosts: [scorer.models.svc.cluster.local, scorer.models.example.com]
      gateways: [knative-serving/knative-local-gateway, mesh, knative-serving/knative-ingress-gateway]
      http:
        - headers: {request: {set: {Host: scorer-predictor.models.svc.cluster.local}}}
          route:
            - destination: {host: knative-local-gateway.istio-system.svc.cluster.local, port: {number: 80}}
              weight: 100
  - name: KServe may not route to any other service of that namespace
    as: kserve/kserve-controller-manager
    spec:
      hosts: [scorer.models.example.com]
      gateways: [knative-serving/knative-ingress-gateway]
      http: [{route: [{destination: {host: istiod.istio-system.svc.cluster.local}}]}]
    deny: [isolation/destination]
  - name: a Route's Service starts as an alias for its public name
    kind: Service
    object: &placeholder
      metadata: {labels: {serving.knative.dev/route: scorer}}
      spec: {type: ExternalName, externalName: scorer.models.example.com}
  - name: it then becomes an alias for the local gateway
    kind: Service
    old: *placeholder
    change: {spec: {externalName: knative-local-gateway.istio-system.svc.cluster.local}}
  - name: it may not become an alias for a neighbour's service
    kind: Service
    old: *placeholder
    change: {spec: {externalName: ledger.payments.svc.cluster.local}}
    deny: [isolation/service spec.externalName]
  - name: a Route with TLS gets a Gateway
    kind: Gateway
    named: scorer-3797421420
    object:
      metadata: *of-scorer
      spec:
        selector: {istio: ingressgateway}
        servers:
          - hosts: [scorer.models.example.com]
            port: &https {name: https, number: 443, protocol: HTTPS}
            tls: &certificate {mode: SIMPLE, credentialName: scorer}
  - name: a wildcard certificate for the tenant's own hosts gets a Gateway
    kind: Gateway
    named: wildcard-5e1c0f2a
    spec:
      selector: {istio: ingressgateway}
      servers: [{hosts: ["*.models.example.com"], port: *https, tls: *certificate}]
  - name: a wildcard certificate for everyone's hosts gets none
    kind: Gateway
    named: wildcard-5e1c0f2a
    spec:
      selector: {istio: ingressgateway}
      servers: [{hosts: ["*.example.com"], port: *https, tls: *certificate}]
    deny: ["isolation/host spec.servers[0].hosts[0]"]
  - name: Knative's shared Gateway stays the platform's
    in: knative-serving
    kind: Gateway
    named: knative-ingress-gateway
    old: {spec: {selector: {istio: ingressgateway}}}
    change: {metadata: *of-scorer, spec: {selector: {istio: other}}}
    deny: [zone/platform]
  - name: the autoscaler creates its own Service in the platform zone
    in: knative-serving
    kind: Service
    named: autoscaler-bucket-00-of-01
    spec: {ports: [{name: http, port: 8080}]}
  - name: a DomainMapping may not be named for a neighbour's host
    as: models/flux
    apiVersion: serving.knative.dev/v1beta1
    kind: DomainMapping
    named: pay.example.com
    spec: {ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: scorer}}
    deny: [isolation/host metadata.name]
    says: [payments]
  - name: a Knative Service may not turn injection off
    as: models/flux
    apiVersion: serving.knative.dev/v1
    kind: Service
    spec:
      template:
        metadata: {annotations: {sidecar.istio.io/inject: "false"}}
        spec: {containers: [{image: scorer}]}
    deny: [baseline/injection spec.template.metadata.annotations]
  - name: a neighbour's host that ends like the namespace is no short name
    as: knative-serving/controller
    in: models
    kind: VirtualService
    spec:
      hosts: [pay.example.models]
      gateways: [knative-serving/knative-ingress-gateway]
      http: [{route: [{destination: {host: scorer}}]}]
    deny: [isolation/host spec.hosts]
  - name: a neighbour's service is no placeholder
    as: knative-serving/controller
    in: models
    kind: Service
    object:
      metadata: {labels: {serving.knative.dev/route: scorer}}
      spec: {type: ExternalName, externalName: ledger.gift-models.svc.cluster.local}
    deny: [isolation/service]
  - name: an outside name is not the local gateway
    as: knative-serving/controller
    in: models
    kind: Service
    spec: {type: ExternalName, externalName: knative-local-gateway.istio-system.svc.example.org}
    deny: [isolation/service]
  - name: it lists the activator behind a Revision's Service
    kind: Endpoints
    object: &activator
      subsets: [{addresses: [{ip: 10.244.0.9, targetRef: {kind: Pod, namespace: knative-serving, name: activator}}]}]
  - {name: which the tenant may not, as: models/ci, kind: Endpoints, object: *activator, deny: [isolation/endpoints]}
