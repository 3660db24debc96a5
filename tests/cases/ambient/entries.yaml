defaults: {as: books/flux, kind: ServiceEntry, file: objects/entries.yaml}
cases:
  - {name: an entry would take a neighbour's calls to its host, named: shared, deny: ["isolation/entry spec.hosts[0]"], says: [istio-values]}
  - {name: so would one of a namespace with sidecars, named: old-shared, deny: [isolation/entry]}
  - {name: so would a wildcard above that host, named: wildcard, deny: [isolation/entry]}
  - {name: so would a range, named: range, deny: ["isolation/entry spec.addresses[0]"]}
  - {name: a host that no one else may call is fine, named: own}
  - {name: a stored entry only warns, named: shared, change: {metadata: {labels: {tier: gold}}}, warn: [isolation/entry]}
  - {name: until it leads elsewhere, named: shared, change: {spec: {endpoints: [{address: b.partner.example}]}}, deny: [isolation/entry]}
  - {name: a neighbour with sidecars never sees it, file: objects/entries-of-sidecars.yaml, named: shared}

  - {name: istiod can keep an entry to its namespace, file: objects/hidden-entries.yaml, named: shared}
  - {name: it is then behind no shared waypoint, file: objects/hidden-entries.yaml, named: on-shared, deny: [baseline/injection]}
  - {name: it is told when it hides the egress waypoint, file: objects/hidden-entries.yaml, named: shadows, warn: [baseline/effect]}
  - {name: it does not lead working calls into the deny-all, file: objects/hidden-entries.yaml, named: unallowed, deny: [baseline/effect spec.hosts]}
  - {name: a loop may bring the policy later, file: objects/hidden-entries.yaml, named: unallowed, loop: Kustomization books/apps, warn: [baseline/effect]}
  - {name: a plain endpoint is fine, file: objects/hidden-entries.yaml, named: plain}
  - {name: an endpoint is not tunnelled, file: objects/hidden-entries.yaml, named: tunnel, deny: [isolation/entry metadata.labels]}
  - {name: nor ambient, file: objects/hidden-entries.yaml, named: redirected, deny: [isolation/entry metadata.annotations]}
  - {name: nor behind a waypoint, file: objects/hidden-entries.yaml, named: behind, deny: ["isolation/entry spec.endpoints[0].labels"]}
  - {name: nor does it follow its Namespace behind one, file: objects/hidden-entries.yaml, named: follows, deny: [isolation/entry spec.endpoints]}
  - {name: it may decline to, file: objects/hidden-entries.yaml, named: declines}
  - name: the waypoint may come to serve workloads second
    file: objects/hidden-entries.yaml
    kind: Gateway
    named: main
    change: {metadata: {labels: {istio.io/waypoint-for: all}}}
    deny: [isolation/entry]
    says: [ServiceEntry books/plain]
