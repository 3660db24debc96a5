# The mode of a pod is that of its Namespace, and a rule applies only in the mode in which its harm exists.
defaults: {as: books/flux, file: objects/pods.yaml}
cases:
  - {name: a pod in ambient mode may decline a sidecar, named: declines}
  - {name: it may not ask for one, named: asks, deny: ["baseline/injection metadata.labels[sidecar.istio.io/inject]"]}
  - {name: a revision asks for one too, named: revision, deny: ["baseline/injection metadata.labels[istio.io/rev]"]}
  - {name: the platform may allow that, as: films/flux, named: allowed}
  - {name: such a pod is held to the rules of sidecars, as: films/flux, named: allowed-proxy-id, deny: [baseline/capture]}
  - {name: a pod of a namespace with sidecars may not pick ambient mode, named: old-picks, deny: [baseline/injection], says: [limit on egress]}
  - {name: ztunnel captures user 1337, named: proxy-id}
  - {name: a sidecar does not, named: old-proxy-id, deny: [baseline/capture]}
  - {name: a sidecar's annotation does nothing in ambient mode, named: excludes, warn: [baseline/capture]}
  - {name: the injector's mark takes a Pod out of ambient mode, named: status, deny: ["baseline/capture metadata.annotations[sidecar.istio.io/status]"]}
  - {name: a pod does not pass for one with a sidecar, named: marked, deny: [baseline/proxy]}
  - {name: nor does a waypoint, named: marked-waypoint, deny: [baseline/proxy spec.infrastructure]}
  - {name: DNS stays captured, named: dns, deny: [baseline/capture]}
  - {name: that switch means nothing to a sidecar, named: old-dns}
  - {name: a further interface only adds capture, named: docker}
  - {name: the pod's own interface is not rerouted, named: every-interface, deny: [baseline/capture]}

  - {name: a pod starts under the baseline's NetworkPolicy, file: objects/network.yaml, named: limited}
  - {name: it does not start in a preview that has none, file: objects/network.yaml, named: unlimited, deny: [baseline/network], says: [baseline --cluster]}
  - {name: one that is there may be changed, file: objects/network.yaml, named: unlimited, change: {metadata: {labels: {tier: gold}}}}
  - {name: a preview with sidecars needs none, file: objects/network.yaml, named: with-sidecar}
  - {name: a pod may pick ambient mode where that is allowed, as: films/flux, file: objects/network.yaml, named: picks}
  - {name: it is told of a policy that it loses, as: films/flux, file: objects/network.yaml, named: loses-policy, warn: [baseline/injection]}
  - {name: it cannot then claim to have a sidecar, as: films/flux, file: objects/network.yaml, named: no-proxy, deny: [baseline/capture]}
