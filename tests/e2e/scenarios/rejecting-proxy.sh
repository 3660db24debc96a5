# shellcheck shell=bash
# `drift` reports a proxy that rejects its configuration, although Flux and istiod have accepted the commit.

# The route is private, so only the tenant's own sidecars get it. An Exception lets it past the route rules.
set_header() {
  commit rejected.yaml <<YAML
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: rejected, namespace: demarc-e2e}
spec:
  hosts: [web]
  exportTo: ["."]
  http:
    - timeout: 30s
      route: [{destination: {host: web}}]
      headers: {request: {set: {x-note: "$1"}}}
YAML
}

set_header %NO_SUCH_COMMAND%
check "Flux applies a route with a header that Envoy cannot parse" eventually is_applied
check "drift reports both sidecars as rejecting, with Envoy's reason" eventually holds \
  '.exit == 1 and [.proxies[] | .status == "rejected" and (.detail | contains("NO_SUCH_COMMAND"))] == [true, true]' drift_of_proxies

set_header plain
check "Flux applies the corrected commit" eventually is_applied
check "drift finds that commit in effect on both" eventually holds \
  '.exit == 0 and [.proxies[].status] == ["converged", "converged"]' drift_of_proxies --commit "$(revision)"
