defaults: {as: flagger-system/flagger, in: shop, kind: VirtualService}
cases:
  - name: Flagger generates a Canary's VirtualService
    object: &generated
      metadata: &owned
        ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, uid: "1", controller: true}]
      spec:
        hosts: [shop.example.com, web]
        gateways: [istio-ingress/public, mesh]
        http:
          - timeout: 5s
            route: &primary
              - {destination: {host: web-primary}, weight: 100}
              - {destination: {host: web-canary}, weight: 0}
  - name: installed beside istiod, it shifts the weights
    as: istio-system/flagger
    old: *generated
    change:
      spec:
        http:
          - timeout: 5s
            route: [{destination: {host: web-primary}, weight: 90}, {destination: {host: web-canary}, weight: 10}]
  - name: it generates a DestinationRule for each version
    kind: DestinationRule
    named: web-primary
    object: {metadata: *owned, spec: {host: web-primary}}
  - name: with the Gateway API it generates an HTTPRoute
    kind: HTTPRoute
    object:
      metadata: *owned
      spec:
        parentRefs: [{name: public, namespace: istio-ingress}]
        hostnames: [shop.example.com]
        rules:
          - timeouts: {request: 5s}
            backendRefs: [{name: web-primary, port: 80, weight: 100}, {name: web-canary, port: 80, weight: 0}]
  - name: a Canary must give its routes a timeout
    object: {metadata: *owned, spec: {hosts: [web], gateways: [mesh], http: [{route: *primary}]}}
    deny: [route/timeout]
    says: [Canary web]
  - name: Flagger may not route a neighbour's host
    object:
      metadata: *owned
      spec: {hosts: [pay.example.com, web], gateways: [istio-ingress/public], http: [{timeout: 5s, route: *primary}]}
    deny: ["isolation/host spec.hosts[0]"]
  - name: the platform zone is closed to it
    in: istio-ingress
    object: *generated
    deny: [zone/platform]
  - name: another writer that names a Canary as owner stays unknown
    as: tools/deployer
    object: *generated
    deny: [zone/unknown-writer]
  - name: a Canary names its own service and its tenant's host
    as: shop/flux
    apiVersion: flagger.app/v1beta1
    kind: Canary
    spec: {service: {port: 80, timeout: 5s, hosts: [web, shop.example.com]}}
  - name: a Canary that names a neighbour's host is refused at once
    as: shop/flux
    apiVersion: flagger.app/v1beta1
    kind: Canary
    spec: {service: {port: 80, timeout: 5s, hosts: [pay.example.com]}}
    deny: ["isolation/host spec.service.hosts[0]"]
