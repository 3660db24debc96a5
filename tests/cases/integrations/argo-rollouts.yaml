defaults: {as: argo-rollouts/argo-rollouts, in: shop, kind: VirtualService}
cases:
  - name: a step shifts the weights of a tenant's route
    old: &stable
      spec:
        hosts: [web]
        http:
          - &main
            name: main
            timeout: 5s
            route: [{destination: {host: web-stable}, weight: 100}, {destination: {host: web-canary}, weight: 0}]
    change: &shifted
      spec:
        http:
          - name: main
            timeout: 5s
            route: [{destination: {host: web-stable}, weight: 80}, {destination: {host: web-canary}, weight: 20}]
  - name: a step adds a header route with no timeout
    old: *stable
    change: &previewed
      spec:
        http:
          - name: preview
            match: [{headers: {x-preview: {exact: "1"}}}]
            route: [{destination: {host: web-canary}, weight: 100}]
          - *main
  - name: the plugin adds such a rule to an HTTPRoute
    kind: HTTPRoute
    old:
      spec:
        parentRefs: [{name: public, namespace: istio-ingress}]
        hostnames: [shop.example.com]
        rules:
          - &rule
            timeouts: {request: 5s}
            backendRefs: [{name: web-stable, port: 80, weight: 100}, {name: web-canary, port: 80, weight: 0}]
    change:
      spec:
        rules:
          - *rule
          - name: preview
            matches: [{headers: [{type: Exact, name: x-preview, value: "1"}]}]
            backendRefs: [{name: web-canary, port: 80}]
  - name: the tenant itself may not add a route with no timeout
    as: shop/flux
    old: *stable
    change: *previewed
    deny: ["route/timeout spec.http[0]"]
  - name: a step may not mirror into a neighbour's service
    old: *stable
    change:
      spec:
        http:
          - name: shadow
            route: [{destination: {host: web-stable}}]
            mirror: {host: ledger.payments.svc.cluster.local}
          - *main
    deny: ["isolation/destination spec.http[0].mirror"]
  - name: it creates no routes
    object: *stable
    deny: [zone/unknown-writer]
  - name: a Rollout that names a route in the platform zone gets nowhere
    in: istio-ingress
    old: *stable
    change: *shifted
    deny: [zone/platform]
  - name: a Rollout with an ordinary pod template is admitted
    as: shop/flux
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    spec: {template: {spec: &containers {containers: [{name: web, image: web}]}}}
  - name: a Rollout may not turn injection off
    as: shop/flux
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    spec: &uninjected {template: {metadata: {labels: {sidecar.istio.io/inject: "false"}}, spec: *containers}}
    deny: [baseline/injection spec.template.metadata.labels]
  - name: nor may a ReplicaSet that it makes for an Experiment
    kind: ReplicaSet
    spec: *uninjected
    deny: [baseline/injection spec.template.metadata.labels]
