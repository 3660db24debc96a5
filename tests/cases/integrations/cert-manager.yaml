defaults: {as: cert-manager/cert-manager, in: shop, kind: HTTPRoute, named: cm-acme-http-solver-x7k2p}
cases:
  - name: the solver Pod runs without a proxy
    kind: Pod
    object: &pod
      metadata: &uninjected
        labels: &solver {acme.cert-manager.io/http01-solver: "true"}
        annotations: {sidecar.istio.io/inject: "false"}
      spec: {containers: [{name: acmesolver, image: acmesolver}]}
  - name: a tenant that copies its name and label gets no such Pod
    as: shop/flux
    kind: Pod
    object: *pod
    deny: [baseline/injection]
  - name: a solver Pod may not leave the mesh in another way
    kind: Pod
    object:
      metadata: *uninjected
      spec: {hostNetwork: true, containers: [{name: acmesolver, image: acmesolver}]}
    deny: [baseline/injection spec.hostNetwork]
  - name: the solver's route has no timeout
    object: &route
      metadata: {labels: *solver}
      spec:
        parentRefs: &public [{name: public, namespace: istio-ingress}]
        hostnames: [shop.example.com]
        rules: &challenge
          - matches: [{path: {type: Exact, value: /.well-known/acme-challenge/token}}]
            backendRefs: [{name: cm-acme-http-solver-b4n8q, port: 8089, weight: 1}]
  - name: a challenge for a neighbour's host is refused
    object:
      metadata: {labels: *solver}
      spec: {parentRefs: *public, hostnames: [pay.example.com], rules: *challenge}
    deny: ["isolation/host spec.hostnames[0]"]
  - name: the shared gateway's challenge is routed beside it
    in: istio-ingress
    object: *route
  - name: the solver's Service is created in the root namespace
    in: istio-system
    kind: Service
    object: &service
      metadata: {labels: *solver}
      spec: {type: NodePort, selector: *solver, ports: [{name: http, port: 8089}]}
  - name: the solver's Service is deleted afterwards
    in: istio-system
    kind: Service
    old: *service
    delete: true
  - name: the label does not open a Service of another name
    in: istio-ingress
    kind: Service
    named: public
    object: *service
    deny: [zone/platform]
  - name: the solver's Ingress needs no Exception
    kind: Ingress
    object:
      metadata: {labels: *solver}
      spec:
        ingressClassName: istio
        rules:
          - host: shop.example.com
            http:
              paths:
                - path: /.well-known/acme-challenge/token
                  pathType: Exact
                  backend: {service: {name: cm-acme-http-solver-b4n8q, port: {number: 8089}}}
