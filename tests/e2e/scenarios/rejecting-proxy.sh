# shellcheck shell=bash
# `drift` reports a proxy that rejects its configuration, although Flux and istiod have accepted the commit.

if is_ambient; then
  start_waypoint
  host=guarded count=1 proxies="the waypoint"
else
  host=web count=2 proxies="both sidecars"
fi
envoys='.proxies[] | select(.proxy | startswith("ztunnel") | not)'

# The route is private, so only the tenant's own proxies get it. An Exception lets it past the route rules.
set_header() {
  commit rejected.yaml <<YAML
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: rejected, namespace: demarc-e2e}
spec:
  hosts: [$host]
  exportTo: ["."]
  http:
    - timeout: 30s
      route: [{destination: {host: $host}}]
      headers: {request: {set: {x-note: "$1"}}}
YAML
}

set_header %NO_SUCH_COMMAND%
check "Flux applies a route with a header that Envoy cannot parse" eventually is_applied
check "drift reports $proxies as rejecting, with Envoy's reason" eventually holds \
  ".exit == 1 and ([$envoys | .status == \"rejected\" and (.detail | contains(\"NO_SUCH_COMMAND\"))] | all and length == $count)" \
  drift_of_proxies

set_header plain
check "Flux applies the corrected commit" eventually is_applied
check "drift finds that commit in effect on $proxies" eventually holds \
  ".exit == 0 and ([$envoys | .status == \"converged\"] | all and length == $count)" drift_of_proxies --commit "$(revision)"
