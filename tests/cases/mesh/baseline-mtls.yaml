defaults: {as: books/ci, in: books, kind: DestinationRule}
cases:
- name: ISTIO_MUTUAL is fine in all four places
  spec:
    host: web
    trafficPolicy: &mutual {tls: {mode: ISTIO_MUTUAL}, portLevelSettings: [{port: {number: 80}, tls: {mode: ISTIO_MUTUAL}}]}
    subsets: [{name: v1, trafficPolicy: *mutual}]
  warn: [route/subsets]
- name: any other mode, or none, is refused in all four places
  spec:
    host: web
    trafficPolicy: {tls: {}, portLevelSettings: [{port: {number: 80}}, {port: {number: 81}, tls: {mode: SIMPLE}}]}
    subsets: [{name: v1, trafficPolicy: {tls: {mode: MUTUAL}, portLevelSettings: [{port: {number: 80}, tls: {mode: DISABLE}}]}}]
  deny:
  - baseline/mtls spec.trafficPolicy.tls
  - baseline/mtls spec.trafficPolicy.portLevelSettings[1].tls
  - baseline/mtls spec.subsets[0].trafficPolicy.tls
  - baseline/mtls spec.subsets[0].trafficPolicy.portLevelSettings[0].tls
  says: [ISTIO_MUTUAL]
- name: a dependency keeps mTLS too
  spec: {host: invoices.billing.svc.cluster.local, exportTo: ["."], trafficPolicy: {tls: {mode: DISABLE}}}
  deny: [baseline/mtls spec.trafficPolicy.tls]
- name: an own host may not name other identities
  spec: {host: web, trafficPolicy: {tls: {mode: ISTIO_MUTUAL, subjectAltNames: ["spiffe://cluster.local/ns/billing/sa/ledger"]}}}
  deny: [baseline/mtls spec.trafficPolicy.tls.subjectAltNames]
- name: an egress host chooses its mode and names
  spec:
    host: api.isbn.example
    exportTo: ["."]
    trafficPolicy: {tls: {mode: SIMPLE, subjectAltNames: [api.isbn.example], insecureSkipVerify: false}}
- name: no host may skip verification
  spec: {host: api.isbn.example, exportTo: ["."], trafficPolicy: {tls: {mode: SIMPLE, insecureSkipVerify: true}}}
  deny: [baseline/mtls spec.trafficPolicy.tls.insecureSkipVerify]
- name: a peer mode may be absent, UNSET or STRICT
  as: research/ci
  in: research
  kind: PeerAuthentication
  spec: {mtls: {}, portLevelMtls: {"80": {mode: UNSET}, "81": {mode: STRICT}, "82": {}}}
- name: a weaker peer mode is refused at either level
  as: research/ci
  in: research
  kind: PeerAuthentication
  spec: {mtls: {mode: PERMISSIVE}, portLevelMtls: {"80": {mode: DISABLE}}}
  deny: [baseline/mtls spec.mtls.mode, baseline/mtls spec.portLevelMtls]
  says: [PERMISSIVE, STRICT]
- name: the platform zone is not held to the baseline
  as: flux-system/platform
  in: edge
  spec: {host: "*.local", trafficPolicy: {tls: {mode: DISABLE}}}
