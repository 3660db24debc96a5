defaults: {as: books/flux, file: objects/waypoints.yaml}
cases:
  - {name: a tenant with no grant of Gateways runs a waypoint, named: spare}
  - {name: it removes one that nothing uses, named: spare, delete: true}
  - {name: it cannot turn one into a gateway, named: spare, change: {spec: {gatewayClassName: istio}}, deny: [zone/platform]}
  - name: nor open another port on it
    named: spare
    change: {spec: {listeners: [{name: http, port: 80, protocol: HTTP, hostname: books.example.com}]}}
    deny: [zone/platform]
  - {name: another tenant does not write it, as: films/flux, named: spare, delete: true, deny: [zone/platform]}
  - name: replicas come from an autoscaler
    named: spare
    change: {spec: {infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: sizes}}}}
    deny: [baseline/proxy]
    says: [HorizontalPodAutoscaler]
  - {name: it is told of the policies that go with a waypoint, named: second, delete: true, warn: [baseline/effect]}

  - {name: the namespace's waypoint is not deleted, named: main, delete: true, deny: [baseline/waypoint]}
  - {name: nor disabled, named: main, change: {metadata: {labels: {istio.io/waypoint-for: none}}}, deny: [baseline/waypoint]}
  - name: nor left without an address
    named: main
    change: {metadata: {annotations: {networking.istio.io/service-type: LoadBalancer}}}
    deny: [baseline/waypoint]
  - {name: nor is its Service deleted, named: main-of-istiod, delete: true, deny: [baseline/waypoint]}
  - {name: nor changed, named: main-of-istiod, change: {spec: {type: LoadBalancer}}, deny: [baseline/waypoint]}
  - {name: a policy for a waypoint waits until something is behind it, named: idle, warn: [baseline/effect]}
  - {name: it may serve more, named: main, change: {metadata: {labels: {istio.io/waypoint-for: all, tier: gold}}}}
  - {name: the platform may delete it, as: flux-system/platform, named: main, delete: true, warn: [baseline/effect]}

  - {name: a Service does not leave for a waypoint that the tenant could then remove, named: to-second, deny: [baseline/injection]}
  - {name: a pod does not pass for the waypoint, named: impostor, deny: [baseline/injection]}
  - {name: it does not leave for one that is missing, named: to-missing, deny: [baseline/injection]}
  - {name: it does not leave the platform's own, named: leaves, deny: [baseline/injection], says: [edge/shared]}
  - {name: a name that is none of the namespace's is a typo, named: misspelt, deny: [baseline/injection], says: [waypoint]}
  - {name: a loop may bring that waypoint later, named: misspelt, loop: Kustomization books/apps, warn: [baseline/effect]}
  - {name: the first waypoint may come after its Service, named: early, warn: [baseline/effect]}
  - {name: a waypoint for pods serves no Service, named: other-traffic, warn: [baseline/effect]}

  - {name: a route does not lend the waypoint's identity, file: objects/routes.yaml, named: lends, deny: ["isolation/waypoint spec.http[0].route[0]"]}
  - {name: nor its egress, file: objects/routes.yaml, named: lends-egress, deny: ["isolation/waypoint spec.http[0].mirror"]}
  - {name: a route for an outside host may lead to it, file: objects/routes.yaml, named: for-egress, warn: [baseline/effect]}
  - {name: a waypoint lends its identity in a namespace with sidecars too, file: objects/routes.yaml, named: old-lends, deny: [isolation/waypoint]}
  - {name: with no waypoint such a route is private, file: objects/routes.yaml, named: old-private}
  - name: the label may come second
    file: objects/routes.yaml
    named: free
    change: {metadata: {labels: {istio.io/use-waypoint: waypoint}}}
    deny: [isolation/waypoint]
    says: [VirtualService books-old/old-private]
