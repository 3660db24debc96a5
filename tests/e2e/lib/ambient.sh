# shellcheck shell=bash disable=SC2154
# What differs in ambient mode: ztunnel refuses a connection without a word, and HTTP needs a waypoint.

plan_ambient() {
  [[ -n $(ztunnels) ]] || refuse "no ztunnel runs. Install Istio in ambient mode, or leave E2E_ENROLLMENT unset."
  [[ -n $(kubectl get crd gateways.gateway.networking.k8s.io --ignore-not-found) ]] ||
    refuse "a waypoint needs the Gateway API's CRDs. Install them first."
  waypoint_deny_all=$(kubectl get authorizationpolicies.security.istio.io --namespace "$E2E_ISTIO_NAMESPACE" --output json |
    jq -r 'first(.items[] | select(.spec | (.action // "ALLOW") == "ALLOW" and .rules == null and
      any(.targetRefs[]?; .kind == "GatewayClass" and .name == "istio-waypoint"))) | .metadata.name')
}

describe_ambient() {
  if [[ -n $waypoint_deny_all ]]; then
    echo "- It starts a waypoint in $tenant, and tests the waypoints' deny-all, $E2E_ISTIO_NAMESPACE/$waypoint_deny_all."
  else
    echo "- It starts a waypoint in $tenant. The mesh has no deny-all for waypoints, so that one gets its own."
  fi
}

# The namespace and name of each ztunnel.
ztunnels() {
  kubectl get pods --all-namespaces --selector app=ztunnel --field-selector status.phase=Running --output json |
    jq -r '.items[].metadata | "\(.namespace) \(.name)"'
}

# is_reset SERVICE: `web` gets no answer, and a ztunnel has just logged that a policy is why.
is_reset() {
  local response namespace pod log=''
  response=$(from_web "$1")
  while read -r namespace pod; do log+=$(kubectl logs "$pod" --namespace "$namespace" --since 10s); done < <(ztunnels)
  [[ -z $response ]] && grep -q "dst.service=\"$1.$tenant.svc.*policy rejection" <<<"$log" && return
  printf 'Expected no answer, and a policy rejection in the log of a ztunnel, and got:\n%s\n' "$response"
  return 1
}

# Commits the tenant's own waypoint, and the Service `guarded`, which leads through it to `vault`.
start_waypoint() {
  {
    render manifests/waypoint.yaml
    [[ -n $waypoint_deny_all ]] || render manifests/waypoint-deny-all.yaml
  } | commit waypoint.yaml
  check "Flux applies a waypoint, and a Service behind it" eventually is_applied
  check "the waypoint starts" kubectl wait gateways.gateway.networking.k8s.io/waypoint --namespace "$tenant" \
    --for condition=Programmed --timeout "${patience}s"
}
