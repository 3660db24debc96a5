# Each case judges one object of a file, beside the others in that file.
defaults: {as: books/flux}
cases:
  - {name: outlier detection on a dynamic host, file: objects/crashes.yaml, kind: DestinationRule, named: dynamic,
     deny: [isolation/istiod spec.trafficPolicy.outlierDetection], says: [ServiceEntry books/dynamic]}
  - {name: the ServiceEntry may come second, file: objects/crashes.yaml, kind: ServiceEntry, named: dynamic,
     deny: [isolation/istiod spec.resolution], says: [DestinationRule books/dynamic]}
  - {name: a wider host and a port of a subset count, file: objects/crashes.yaml, named: wider, deny: ["isolation/istiod spec.subsets[0]"]}
  - {name: a narrower host does not apply to the entry, file: objects/crashes.yaml, named: narrower}
  - {name: a neighbour's private rule never meets it, as: films/flux, file: objects/crashes.yaml, named: neighbours}
  - {name: priorities over two localities, file: objects/crashes.yaml, named: priorities, deny: [isolation/istiod], says: [failoverPriority]}
  - {name: zone-aware priorities need no outlier detection, file: objects/crashes.yaml, named: zones, deny: [isolation/istiod]}
  - {name: plain failover between localities is fine, file: objects/crashes.yaml, named: failover}
  - {name: an annotation brings priorities of its own, file: objects/crashes.yaml, named: close, deny: [isolation/istiod], says: [traffic-distribution]}
  - {name: that annotation needs no DestinationRule, as: films/flux, file: objects/localities.yaml, named: alone, deny: [isolation/istiod spec.resolution]}
  - {name: that annotation is fine in one locality, as: films/flux, file: objects/localities.yaml, named: local}
  - {name: a label may give the locality, file: objects/localities.yaml, named: labelled, deny: [isolation/istiod]}
  - {name: a draining endpoint stands apart, file: objects/localities.yaml, named: draining, deny: [isolation/istiod], says: [draining label]}
  - {name: a second entry may bring the other locality, file: objects/localities.yaml, named: east, deny: [isolation/istiod]}
  - {name: the rule may follow both entries, file: objects/localities.yaml, named: split, deny: [isolation/istiod], says: [books/east]}
  - {name: two entries in one locality are fine, file: objects/localities.yaml, named: nearer}
  - {name: a rule of the root namespace meets every entry, file: objects/root.yaml, named: dynamic, deny: [isolation/istiod], says: [istio-system/everything]}
  - {name: the platform cannot add that half either, as: flux-system/platform, file: objects/root.yaml, named: everything, deny: [isolation/istiod]}
  - {name: a rule of the root namespace meets two entries that istiod merges, as: flux-system/platform, file: objects/root-localities.yaml,
     named: priorities, deny: [isolation/istiod], says: [books/east]}
  - {name: a short host stands for the full one, file: objects/reach.yaml, named: short, deny: [isolation/istiod], says: [books/ledger]}
  - {name: an exported entry meets a private rule, as: flux-system/platform, file: objects/reach.yaml, named: exported,
     deny: [isolation/istiod], says: [films/private]}
  - name: a stored pair only warns
    file: objects/root.yaml
    named: dynamic
    change: {metadata: {labels: {tier: gold}}}
    warn: [isolation/istiod]

  - {name: HTTP by its name on a neighbour's TCP port, file: objects/ports.yaml, named: named, deny: ["isolation/port spec.ports[0]"], says: [films]}
  - {name: HTTP by its appProtocol, file: objects/ports.yaml, named: declared, deny: ["isolation/port spec.ports[1]"]}
  - {name: a private Service reaches no neighbour, file: objects/ports.yaml, named: private}
  - {name: "an address, TLS, one's own entry and an undeclared protocol are no clash", file: objects/ports.yaml, named: harmless}
  - {name: the entry that comes second is only warned, as: films/flux, file: objects/ports.yaml, named: mail, warn: [isolation/port]}
  - {name: a port that has HTTP already stays open, file: objects/ports.yaml, named: later, warn: [isolation/port]}
  - name: a forward proxy takes the port whoever uses it
    kind: Service
    in: books
    spec: {ports: [{name: proxy, appProtocol: http_proxy, port: 80}]}
    deny: [isolation/port]

  - {name: another backend for a host on a shared waypoint, file: objects/waypoint.yaml, named: other, deny: ["isolation/waypoint spec.hosts[0]"], says: [films]}
  - {name: the same backend may be shared, file: objects/waypoint.yaml, named: same, warn: [isolation/entry]}

  - name: rings on each port add up across a tenant's namespaces
    file: objects/rings.yaml
    kind: DestinationRule
    named: wide
    deny: [isolation/cost]
    says: ["about 29 MiB, and its limit is 25", "DestinationRule books/wide, 13.7 MiB for 6 clusters"]
  - {name: the Service may come last, file: objects/rings.yaml, kind: Service, named: other, deny: [isolation/cost]}
  - {name: a private rule adds nothing, file: objects/rings.yaml, named: private}
  - {name: a tenant may have a larger budget, as: films/flux, file: objects/rings.yaml, named: generous}
  - name: above the limit a write may still make things smaller
    file: objects/rings.yaml
    kind: DestinationRule
    named: wide
    change: {spec: {trafficPolicy: {loadBalancer: {consistentHash: {ringHash: {minimumRingSize: 99000}}}}}}
  - {name: a delegate is copied for each match of its root, file: objects/delegates.yaml, named: leaf, deny: [isolation/cost], says: [VirtualService books/root]}
