defaults: {as: books/ci, in: books, kind: VirtualService}
cases:
# Hash rings and subsets
- name: a ring at the limit is admitted
  kind: DestinationRule
  spec: {host: web, trafficPolicy: &ring {loadBalancer: {consistentHash: {useSourceIp: true, ringHash: {minimumRingSize: 100000}}}}}
- name: a larger ring is refused
  kind: DestinationRule
  spec: &large {host: web, trafficPolicy: {loadBalancer: {consistentHash: {useSourceIp: true, ringHash: {minimumRingSize: 100001}}}}}
  deny: [isolation/cost spec.trafficPolicy.loadBalancer.consistentHash.ringHash.minimumRingSize]
  says: [maxHashSize, exportTo]
- name: so is a large table on one port of a subset
  kind: DestinationRule
  spec:
    host: web
    subsets:
    - name: a
      trafficPolicy: {portLevelSettings: [{port: {number: 80}, loadBalancer: {consistentHash: {maglev: {tableSize: 1000003}}}}]}
  deny: ["isolation/cost spec.subsets[0].trafficPolicy.portLevelSettings[0]"]
- name: each subset inherits the ring
  kind: DestinationRule
  spec: {host: web, trafficPolicy: *ring, subsets: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}]}
  deny: [isolation/cost spec]
  says: ["600000", maxHashTotal]
- name: a wildcard builds the ring for many services
  kind: DestinationRule
  spec: {host: "*.books.svc.cluster.local", trafficPolicy: *ring}
  deny: [isolation/cost spec]
  says: [maxHashTotal, wildcard]
- name: a wildcard may have a ring of the default size
  kind: DestinationRule
  spec: {host: "*.books.svc.cluster.local", trafficPolicy: {loadBalancer: {consistentHash: {useSourceIp: true}}}}
- name: the subsets are counted
  kind: DestinationRule
  spec: {host: web, subsets: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}, {name: f}]}
  deny: [isolation/cost spec.subsets]
- name: a private rule is exempt
  kind: DestinationRule
  spec: {<<: *large, exportTo: ["."]}
- name: a stored rule only warns
  kind: DestinationRule
  old: {spec: *large}
  change: {metadata: {labels: {a: b}}}
  warn: [isolation/cost]

# Hosts and routes
- name: the hosts are counted
  spec: {hosts: [a, b, c, d], http: [&route {timeout: 3s, route: [{destination: {host: web}}]}]}
  deny: [isolation/cost spec.hosts]
- name: six routes are admitted
  spec: {hosts: [a, b, c], http: [*route, *route]}
- name: a route counts once for each host and match
  spec: {hosts: [a, b, c], http: [*route, {<<: *route, match: [{uri: {prefix: /a}}, {uri: {prefix: /b}}]}]}
  deny: [isolation/cost spec]
  says: [9 routes]
- name: a body is copied for each host and match
  spec:
    hosts: [a, b, c]
    http:
    - match: [{uri: {prefix: /a}}, {uri: {prefix: /b}}]
      directResponse:
        status: 503
        body:
          string: >-
            This service is closed for maintenance. It will be back within the hour, and no order that was placed before
            it closed has been lost. Orders that are placed while it is closed are not taken, and have to be placed again
            once it is back. The status page says how far the work has come, and when the service is expected to return.
  deny: [isolation/cost spec]
  says: [maxKiB]
- name: a wildcard over the namespace's services counts as many hosts
  spec: {hosts: ["*.books.svc.cluster.local"], http: [*route]}
  deny: [isolation/cost spec]
  says: [50 routes]
- name: a public wildcard counts as one
  spec: {hosts: ["*.books.example.com"], gateways: [edge/web], http: [*route]}
- name: the paths of an Ingress are routes
  kind: Ingress
  spec:
    ingressClassName: istio
    rules: &paths [{host: a.books.example.com, http: {paths: [&path {path: /a, pathType: Exact}, *path, *path, *path, *path, *path, *path]}}]
  deny: [isolation/cost spec]
- name: but not those of another controller's
  kind: Ingress
  spec: {ingressClassName: nginx, rules: *paths}

# Ports
- name: a Service may have two ports
  kind: Service
  spec: {ports: [{port: 1}, {port: 2}]}
- name: each further port is a cluster and a listener in every sidecar
  kind: Service
  spec: &ports {ports: [{port: 1}, {port: 2}, {port: 3}]}
  deny: [isolation/cost spec.ports]
- name: a private Service is exempt
  kind: Service
  object: {metadata: {annotations: {networking.istio.io/exportTo: "."}}, spec: *ports}

# SNI names
- name: a gateway's match may have several names
  spec:
    hosts: ["*.books.example.com"]
    gateways: [edge/web]
    tls: [{match: [{sniHosts: [a.books.example.com, b.books.example.com]}], route: &web [{destination: {host: web}}]}]
- name: a name in capitals could repeat that of another object unseen
  spec:
    hosts: [A.books.example.com]
    gateways: [edge/web]
    tls: [{match: [{sniHosts: [A.books.example.com]}], route: *web}]
  deny: ["isolation/cost spec.tls[0].match[0].sniHosts[0]"]
  says: [lower case]
- name: so could one of several names in a match for sidecars
  spec:
    hosts: &names [a.books.svc.cluster.local, b.books.svc.cluster.local]
    tls: [{match: [{sniHosts: *names}], route: *web}]
  deny: ["isolation/cost spec.tls[0].match[0].sniHosts"]
- name: one match for each name is admitted
  spec:
    hosts: *names
    tls: [{match: [{sniHosts: [a.books.svc.cluster.local]}, {sniHosts: [b.books.svc.cluster.local]}], route: *web}]

# Commands
- name: the gateway's environment is not disclosed
  spec:
    hosts: [a.books.example.com]
    gateways: [edge/web]
    http: &discloses [{<<: *route, headers: {response: {set: {x-pod: "pod %ENVIRONMENT(POD_NAME)%"}}}}]
  deny: ["isolation/cost spec.http[0].headers.response.set"]
- name: nor through a private delegate, which goes where its root does
  spec: {exportTo: ["."], http: *discloses}
  deny: ["isolation/cost spec.http[0].headers"]
- name: a tenant may read its own proxies' environment
  spec: {hosts: [web], exportTo: ["."], http: *discloses}
- name: also on a gateway of its own
  spec: {hosts: [a.books.example.com], gateways: [mine], http: *discloses}
- name: a caller's environment is not sent to the tenant's backend
  kind: HTTPRoute
  spec:
    parentRefs: [{group: "", kind: Service, name: web}]
    rules: &sends
    - timeouts: {request: 3s}
      filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: x-pod, value: "%ENVIRONMENT(POD_NAME)%"}]}}]
  deny: ["isolation/cost spec.rules[0].filters[0]"]
- name: a route on a dependency is only for the tenant's own calls
  kind: HTTPRoute
  spec: {parentRefs: [{group: "", kind: Service, namespace: billing, name: invoices}], rules: *sends}

# Regexes
- name: a short regex with a large program is refused
  spec: {hosts: [web], http: [{timeout: 3s, match: [{uri: {regex: "/.{100}"}}], route: [{destination: {host: web}}]}]}
  deny: [isolation/cost spec]
  says: [maxKiB, regexes]
- name: so it is in an HTTPRoute
  kind: HTTPRoute
  spec: {parentRefs: [{group: "", kind: Service, name: web}], rules: [{timeouts: {request: 3s}, matches: [{path: {type: RegularExpression, value: "/.{100}"}}]}]}
  deny: [isolation/cost spec]
- name: one with a small program is admitted
  spec: {hosts: [web], http: [{timeout: 3s, match: [{uri: {regex: "/.{1,}"}}], route: [{destination: {host: web}}]}]}

# Rollouts of what is already stored
- name: weights still shift beside a stored disclosure
  old: {spec: {hosts: [web], http: [{timeout: 3s, headers: &pod {response: {set: {x-pod: "%ENVIRONMENT(POD_NAME)%"}}}, route: [{destination: {host: a}, weight: 100}, {destination: {host: b}}]}]}}
  change: {spec: {http: [{timeout: 3s, headers: *pod, route: [{destination: {host: a}, weight: 80}, {destination: {host: b}, weight: 20}]}]}}
  warn: [isolation/cost]
- name: a subset's labels still change beside a stored PASSTHROUGH
  kind: DestinationRule
  old: &passthrough {spec: {host: web, trafficPolicy: {loadBalancer: {simple: PASSTHROUGH}}, subsets: [{name: canary, labels: {hash: a}}]}}
  change: {spec: {subsets: [{name: canary, labels: {hash: b}}]}}
  warn: [baseline/egress]
- name: a new subset is more than a rollout
  kind: DestinationRule
  old: *passthrough
  change: {spec: {subsets: [{name: canary, labels: {hash: a}}, {name: next}]}}
  deny: [baseline/egress]

# A TLS route for a public host
- name: it may be exported to its gateway's namespace
  spec: {hosts: [a.books.example.com], gateways: [edge/web, mesh], exportTo: [".", edge], tls: &tls [{match: [{sniHosts: [a.books.example.com]}], route: [{destination: {host: web}}]}]}
- name: it may not be exported to a namespace of no gateway
  spec: {hosts: [a.books.example.com], gateways: [edge/web, mesh], exportTo: [".", edge, istio-system], tls: *tls}
  deny: [isolation/export]
