# Nothing is silently without effect.
defaults: {as: books/flux, file: objects/policies.yaml}
cases:
  - {name: ztunnel knows no paths, named: path, deny: ["baseline/effect spec.rules[0].to[0].operation.paths"], says: [targetRefs]}
  - {name: a sidecar does, named: old-path}
  - {name: ztunnel asks no authorizer, named: custom, deny: [baseline/effect spec.action]}
  - {name: a policy for the whole namespace is ztunnel's too, named: header, deny: ["baseline/effect spec.rules[0].when[0].key"]}
  - {name: ztunnel knows ports, named: port}
  - {name: a gateway's pods know paths, named: of-gateway}
  - {name: that gateway may be yet to come, named: of-no-gateway, warn: [baseline/effect]}
  - {name: a gateway does not excuse a policy for other pods, named: by-version, deny: [baseline/effect]}
  - {name: a waypoint reads no selector, named: of-waypoint, deny: [baseline/effect]}
  - {name: a GatewayClass is no target for a tenant, named: class, deny: [baseline/effect spec.targetRefs]}
  - {name: a stored policy only warns, named: path, change: {metadata: {labels: {tier: gold}}}, warn: [baseline/effect]}
  - {name: a waypoint knows paths, named: held}
  - {name: a policy may wait for a waypoint, named: waiting, warn: [baseline/effect]}
  - {name: a gateway passes the waypoint by, named: published, warn: [baseline/effect]}
  - {name: so does a second Service, kind: AuthorizationPolicy, named: twin, warn: [baseline/effect]}
  - {name: so does an Ingress, named: by-ingress, warn: [baseline/effect]}
  - {name: so does a delegate, named: by-delegate, warn: [baseline/effect]}
  - {name: so does a ServiceEntry for the same pods, named: by-entry, warn: [baseline/effect]}
  - {name: an ALLOW of one method is passed by too, named: twin-get, warn: [baseline/effect]}
  - {name: a waypoint sees no paths on a TCP port, named: on-stream, warn: [baseline/effect]}
  - {name: pods may admit only their waypoint, named: only-waypoint}
  - {name: pods behind a waypoint do not see their callers, named: callers, warn: [baseline/effect]}
  - name: a Service is told when it becomes the second
    named: plain
    change: {spec: {selector: {app: cart}}}
    warn: [baseline/effect]
  - name: a Service is told what it takes from behind the waypoint
    named: cart
    change: {metadata: {labels: {istio.io/use-waypoint: null}}}
    warn: [baseline/effect]
  - {name: a headless Service is behind no waypoint, named: cart, change: {spec: {clusterIP: None}}, warn: [baseline/effect]}
  - {name: putting gateways behind the waypoint opens nothing, named: web, change: {metadata: {labels: {istio.io/ingress-use-waypoint: "true"}}}}

  - {name: a waypoint applies a timeout, file: objects/routes.yaml, named: held}
  - {name: a timeout may wait for a waypoint, file: objects/routes.yaml, named: waiting, warn: [baseline/effect]}
  - {name: so may that of a VirtualService, file: objects/routes.yaml, named: waiting-istio, warn: [baseline/effect]}
  - {name: so may a TCP route, file: objects/routes.yaml, named: stream, warn: [baseline/effect]}
  - {name: so may a DestinationRule for an outside host, file: objects/routes.yaml, named: pool, warn: [baseline/effect]}
  - {name: a waypoint applies a DestinationRule, file: objects/routes.yaml, named: held-pool}
  - {name: a private route never reaches a shared waypoint, file: objects/routes.yaml, named: private, warn: [baseline/effect]}
  - {name: no proxy applies a route on a dependency, file: objects/routes.yaml, named: consumer, deny: [baseline/effect], says: [in the client]}
  - {name: nor a VirtualService for one, file: objects/routes.yaml, named: consumer-istio, deny: [baseline/effect]}
  - {name: a sidecar does apply it, file: objects/routes.yaml, named: old-consumer}
