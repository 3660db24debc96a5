defaults: {as: books/ci, in: books, kind: AuthorizationPolicy}
cases:
# Path templates
- name: templates that Envoy takes
  spec:
    targetRefs: &web [{group: "", kind: Service, name: web}]
    rules: [{to: [{operation: {paths: ["/admin/{*}", "/{**}", "/{*}/a/{**}/b", "/admin/{*}/", "/a=b/%20:@/{*}"]}}]}]
- name: a path without an operator is no template
  spec: {targetRefs: *web, rules: [{to: [{operation: {paths: ["admin/*", "*/admin", "*", "//a b"]}}]}]}
- name: a template starts with a slash
  spec: {targetRefs: *web, rules: &typo [{to: [{operation: {paths: ["admin/{*}", "{**}"], notPaths: ["{*}/a"]}}]}]}
  deny:
  - route/valid spec.rules[0].to[0].operation.paths[0]
  - route/valid spec.rules[0].to[0].operation.paths[1]
  - route/valid spec.rules[0].to[0].operation.notPaths[0]
  says: ["Start it with `/`"]
- name: istiod overlooks a doubled slash at either end
  spec: {targetRefs: *web, rules: [{to: [{operation: {paths: ["//admin/{*}", "/admin/{*}//"]}}]}]}
  deny: &both
  - route/valid spec.rules[0].to[0].operation.paths[0]
  - route/valid spec.rules[0].to[0].operation.paths[1]
  says: ["`//`"]
- name: no operator follows the open one, and a segment is literal
  spec: {targetRefs: *web, rules: [{to: [{operation: {paths: ["/{**}/{*}", "/a b/{*}"]}}]}]}
  deny: *both
- name: a template has 256 characters besides its braces
  spec: {targetRefs: *web, rules: [{to: [{operation: {paths: ["/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/{*}"]}}]}]}
- name: one more is refused
  spec: {targetRefs: *web, rules: [{to: [{operation: {paths: ["/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/{**}"]}}]}]}
  deny: ["route/valid spec.rules[0].to[0].operation.paths[0]"]
  says: ["256"]
- name: the platform's policies are checked too
  as: flux-system/platform
  in: edge
  spec: {action: DENY, targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: shared}], rules: [{to: [{operation: {paths: ["a/{*}"]}}]}]}
  deny: ["route/valid spec.rules[0].to[0].operation.paths[0]"]
- name: a stored rule only warns beside a new one
  old: {spec: {targetRefs: *web, rules: [&stored {to: [{operation: {paths: ["a/{*}"]}}]}]}}
  change: {spec: {rules: [*stored, {to: [{operation: {methods: [GET]}}]}]}}
  warn: [route/valid]

# Conditions
- name: keys that Envoy takes
  spec:
    targetRefs: *web
    rules:
    - when:
      - {key: "request.headers[X User]", values: ["a\n", "*"]}
      - {key: "request.auth.claims[a][b]", values: ["*a"]}
      - {key: "request.auth.claims[a[]]", values: [a]}
      - {key: "experimental.envoy.filters.a[b][]", values: ["[]"]}
- name: a header's name has no line break or NUL
  spec: {targetRefs: *web, rules: [{when: [{key: "request.headers[a\n]", values: [a]}, {key: "request.headers[\0]", notValues: [a]}]}]}
  deny: &keys ["route/valid spec.rules[0].when[0].key", "route/valid spec.rules[0].when[1].key"]
- name: a claim has no empty step
  spec: {targetRefs: *web, rules: [{when: [{key: "request.auth.claims[a][]", values: [a]}, {key: "request.auth.claims[][a]", values: [a]}]}]}
  deny: *keys
  says: [empty step]

# Regexes
- name: what would be a broken regex is only text
  spec:
    targetRefs: *web
    rules: [{from: [{source: {namespaces: ["a(*", '[\'], principals: ["*(?!a)"], trustDomains: ["+*"]}}]}]
