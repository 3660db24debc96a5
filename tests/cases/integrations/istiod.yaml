# What istiod's own controllers make of a tenant's objects. These cases need no integration.
defaults: {as: edge/flux, in: edge, apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet}
cases:
  - name: listeners share the usual ports, and use a granted one
    spec:
      parentRef: &public {name: public, namespace: istio-ingress}
      listeners:
        - &http {name: http, port: 80, protocol: HTTP, hostname: edge.example.com}
        - &https {name: https, port: 443, protocol: HTTPS, hostname: edge.example.com}
  - name: an HTTP listener may use a granted port, and no other
    spec:
      parentRef: &tcp {name: tcp, namespace: istio-ingress}
      listeners: [{<<: *http, port: 7000}, {<<: *http, name: taken, port: 5432}, {<<: *http, name: status, port: 15021}]
    deny: ["isolation/gateway spec.listeners[1].port", "isolation/gateway spec.listeners[2].port"]
  - name: plain HTTP on 443 would conflict with everyone's HTTPS
    spec: {parentRef: *public, listeners: [{<<: *http, port: 443}]}
    deny: ["isolation/gateway spec.listeners[0].port"]
  - name: a usual port that is granted to a neighbour is not shared
    spec: {parentRef: *tcp, listeners: [*https]}
    deny: ["isolation/gateway spec.listeners[0].port"]
  - name: a protocol may not add ports to the gateway's Service
    kind: Gateway
    spec:
      gatewayClassName: istio
      listeners: [{name: a, port: 81, protocol: "tcp\n  - port: 82 #a.b/c"}, {name: b, port: 83, protocol: example.com/quic}]
    deny: ["isolation/gateway spec.listeners[0].protocol"]
  - name: nor may a protocol that YAML reads as no text break the shared one
    spec: {parentRef: *tcp, listeners: [{name: db, port: 7000, protocol: "true"}]}
    deny: ["isolation/gateway spec.listeners[0].protocol"]
  - name: nor a name that ends in a dash once it is cut
    spec:
      parentRef: *public
      listeners: [{<<: *http, name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-b}]
    deny: ["isolation/gateway spec.listeners[0].name"]
  - name: a listener may not pass traffic to any service
    spec:
      parentRef: *public
      listeners:
        - <<: *https
          protocol: TLS
          tls: {mode: Passthrough, options: {gateway.istio.io/listener-protocol: auto-passthrough}}
    deny: ["isolation/gateway spec.listeners[0].tls.options"]
  - name: a Gateway may not make its Service a gateway between networks
    kind: Gateway
    object:
      metadata: {labels: {networking.istio.io/gatewayPort: "443"}}
      spec: {gatewayClassName: istio, infrastructure: {annotations: {traffic.istio.io/nodeSelector: "{}"}}}
    deny: [isolation/gateway metadata.labels, isolation/gateway spec.infrastructure.annotations]
  - name: nor give it one of istiod's internal labels
    kind: Gateway
    spec: {gatewayClassName: istio, infrastructure: {labels: {internal.istio.io/service-semantics: inferencepool}}}
    deny: [isolation/internal spec.infrastructure.labels]
  - name: nor put it behind a neighbour's waypoint
    kind: Gateway
    spec:
      gatewayClassName: istio
      infrastructure: {labels: {istio.io/use-waypoint: waypoint, istio.io/use-waypoint-namespace: payments}}
    deny: [baseline/injection spec.infrastructure.labels]
  - name: a Gateway names its Deployment and its account
    kind: Gateway
    object:
      metadata: {annotations: {gateway.istio.io/name-override: front, gateway.istio.io/service-account: front}}
      spec: &istio {gatewayClassName: istio}
  - name: such a name may not add to the manifests
    kind: Gateway
    object: {metadata: {annotations: {gateway.istio.io/name-override: "front\"\n---"}}, spec: *istio}
    deny: [isolation/gateway metadata.annotations]
  - name: it may not choose the image of an agent gateway
    kind: Gateway
    object: {metadata: {annotations: {gateway.istio.io/agentgatewayImage: example.com/own}}, spec: *istio}
    deny: [baseline/proxy metadata.annotations]
  - name: a rule with no name may use an InferencePool on a shared host
    kind: HTTPRoute
    spec:
      parentRefs: [*public]
      hostnames: [api.example.com]
      rules:
        - &pool
          matches: [{path: {type: PathPrefix, value: /edge}}]
          timeouts: {request: 5s}
          backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: pool}]
        - &plain {<<: *pool, name: main, backendRefs: [{name: web, port: 80}]}
  - name: a named one would attach its picker to the neighbours' rules
    kind: HTTPRoute
    spec: {parentRefs: [*public], hostnames: [api.example.com], rules: [&named {<<: *pool, name: main}]}
    deny: ["isolation/host spec.rules[0].name"]
  - name: a whole host has no neighbours
    kind: HTTPRoute
    spec: {parentRefs: [*public], hostnames: [edge.example.com], rules: [*named]}
  - name: a rule may not borrow a neighbour's picker by its generated name
    kind: HTTPRoute
    spec: {parentRefs: [*public], hostnames: [api.example.com], rules: [{<<: *plain, name: payments.api.0}]}
    deny: ["isolation/host spec.rules[0].name"]
  - name: the storage version migrator rewrites the platform's objects
    as: kube-system/storage-version-migrator-controller
    in: default
    kind: Gateway
    old: {spec: *istio}
    change: {}
