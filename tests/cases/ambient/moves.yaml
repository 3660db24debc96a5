# The platform moves a namespace from sidecars to ambient mode.
defaults:
  as: flux-system/platform
  kind: Namespace
  file: objects/moves.yaml
  change: {metadata: {labels: {istio-injection: null, istio.io/dataplane-mode: ambient}}}
cases:
  - name: a DENY does not stop holding
    named: books
    deny: [baseline/effect]
    says: [AuthorizationPolicy books/no-admin, targetRefs]
  - {name: a waypoint's policy may take over, named: books-ready, warn: [baseline/effect]}
  - {name: a DENY of something else does not, named: books-other, deny: [baseline/effect]}
  - {name: timeouts and egress only warn, named: books-routes, warn: [baseline/effect]}
  - {name: sidecars win while the Namespace asks for both, named: books, change: {metadata: {labels: {istio.io/dataplane-mode: ambient}}}}
