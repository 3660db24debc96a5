# shellcheck shell=bash
# Behind a waypoint, the deny-all and the default timeout hold, and a policy that would end the waypoint is refused.

is_ambient || skip "it needs ambient mode"

# allow PATH
allow() {
  commit guarded.yaml <<YAML
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: guarded, namespace: demarc-e2e}
spec:
  targetRefs: [{group: "", kind: Service, name: guarded}]
  rules: [{from: [{source: {namespaces: [demarc-e2e]}}], to: [{operation: {paths: [/, "$1"]}}]}]
YAML
}

start_waypoint
check "a Service with no policy refuses its neighbour" eventually answers 403 "RBAC: access denied" from_web guarded

allow 'cgi-bin/{*}'
check "demarc refuses a path template that Envoy cannot parse" eventually is_refused route/valid

allow '/cgi-bin/{*}'
check "Flux applies the corrected grant" eventually is_applied
check "a slow request completes" eventually answers 200 "late, but whole" from_web guarded /cgi-bin/slow

commit route.yaml <<YAML
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: guarded, namespace: demarc-e2e}
spec:
  hosts: [guarded]
  exportTo: ["."]
  http: [{route: [{destination: {host: guarded}}]}]
YAML
check "Flux applies a route with no timeout" eventually is_applied
check "the default cuts the slow request" eventually answers 504 "upstream request timeout" from_web guarded /cgi-bin/slow
check "a quick one completes" eventually answers 200 "hello from vault" from_web guarded
