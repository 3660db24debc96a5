defaults: {as: books/ci, in: books, kind: AuthorizationPolicy}
cases:
# baseline/authz-scope
- name: an ALLOW selects its workloads
  spec: {action: ALLOW, selector: &web {matchLabels: {app: web}}, rules: &named [{from: [{source: {namespaces: [billing]}}]}]}
- name: a policy with no action is an ALLOW and needs a scope
  spec: {rules: *named}
  deny: [baseline/authz-scope spec.selector]
  says: [matchLabels]
- name: an empty selector is no scope
  spec: {action: ALLOW, selector: {}, targetRefs: [], rules: *named}
  deny: [baseline/authz-scope]
- name: a CUSTOM needs a scope, even with no rules
  spec: {action: CUSTOM, provider: {name: sso}}
  deny: [baseline/authz-scope spec.selector]
- name: a scoped CUSTOM needs no sources
  spec: {action: CUSTOM, provider: {name: sso}, selector: *web, rules: [{}]}
- name: a single targetRef may be a Service
  spec: {targetRef: &service {group: "", kind: Service, name: web}, rules: *named}
- name: targetRefs may be Services and ServiceEntries
  spec: {targetRefs: [*service, {group: networking.istio.io, kind: ServiceEntry, name: isbn}], rules: *named}
- name: a single targetRef may not be a Gateway
  spec: {targetRef: &gateway {group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}, rules: *named}
  deny: [baseline/authz-scope spec.targetRef]
- name: one Gateway among targetRefs is refused
  spec: {targetRefs: [*service, *gateway], rules: *named}
  deny: ["baseline/authz-scope spec.targetRefs[1]"]
- name: an ALLOW with no rules may cover the namespace
  spec: {action: ALLOW, rules: []}
- name: a DENY may cover the namespace and every source
  spec: {action: DENY, rules: [{}]}
- name: so may an AUDIT
  spec: {action: AUDIT, rules: [{from: [{source: {principals: ["*"]}}]}]}

# baseline/authz-source
- name: each of the three lists can pin a namespace
  spec:
    selector: *web
    rules:
    - from:
      - source: {principals: [cluster.local/ns/billing/sa/ledger, "other.example/ns/books/sa/*", "cluster.local/ns/books/sa/web-*"]}
      - source: {namespaces: [books, edge]}
      - source: {serviceAccounts: [billing/ledger, web]}
- name: every rule needs a from
  spec:
    selector: *web
    rules: [{from: [{source: {namespaces: [books]}}]}, {to: [{operation: {methods: [GET]}}]}, {from: []}]
  deny: ["baseline/authz-source spec.rules[1]", "baseline/authz-source spec.rules[2]"]
- name: other kinds of source pin nothing
  spec:
    selector: *web
    rules:
    - from:
      - {}
      - source: {ipBlocks: [10.0.0.0/8]}
      - source: {requestPrincipals: [issuer/subject]}
      - source: {notPrincipals: [cluster.local/ns/billing/sa/ledger], namespaces: []}
  deny: &four
  - baseline/authz-source spec.rules[0].from[0]
  - baseline/authz-source spec.rules[0].from[1]
  - baseline/authz-source spec.rules[0].from[2]
  - baseline/authz-source spec.rules[0].from[3]
- name: a principal that leaves the namespace open is refused
  spec:
    selector: *web
    rules:
    - from:
      - source: {principals: ["cluster.local/ns/books*"]}
      - source: {principals: ["*/sa/web"]}
      - source: {principals: ["cluster.local/*"]}
      - source: {principals: [cluster.local/ns/books/sa/web, "*"]}
  deny: *four
- name: a namespace glob pins nothing
  spec: {selector: *web, rules: [{from: [{source: {namespaces: [books, "books-*"]}}]}]}
  deny: &first ["baseline/authz-source spec.rules[0].from[0]"]
  says: ["books-*"]
- name: one pinning list is enough
  spec: {selector: *web, rules: [{from: [{source: {namespaces: ["*"], principals: [cluster.local/ns/books/sa/web]}}]}]}
- name: two half-pinned lists are not
  spec: {selector: *web, rules: [{from: [{source: {namespaces: [books, "*"], principals: [cluster.local/ns/books/sa/web, "*"]}}]}]}
  deny: *first
- name: scope and source are reported together
  spec: {rules: [{}]}
  deny: [baseline/authz-scope, "baseline/authz-source spec.rules[0]"]
- name: a policy for a token alone is told to name the gateway, and not its own namespace
  spec:
    selector: {matchLabels: {app: web}}
    rules: [{from: [{source: {requestPrincipals: ["*"]}}]}]
  deny: [baseline/authz-source]
  says: ["Beside `requestPrincipals`", "namespaces: [edge]"]
