# shellcheck shell=bash disable=SC2154
# `demarc drift` for the test's tenant, through a forwarded port to each istiod.

istiod_flags=() forwarders=()

forward_istiod() {
  local pod log
  on_exit stop_forwarding
  for pod in $(istiod_pods); do
    log=$work/forward-${pod#pod/}
    kubectl port-forward "$pod" :15014 --namespace "$E2E_ISTIO_NAMESPACE" --address 127.0.0.1 >"$log" 2>&1 &
    forwarders+=($!)
    eventually grep Forwarding "$log"
    istiod_flags+=(--istiod "http://$(grep -om1 '127.0.0.1:[0-9]*' "$log")")
  done
}

stop_forwarding() { kill "${forwarders[@]}" 2>/dev/null || true; }

# drift FLAG...: the report on $scope, by default the tenant's own namespace, with the exit status as `exit`.
drift() {
  local report status=0
  report=$("$demarc" drift --policy "$work/policy" --only "${scope:-$tenant}" --output json "$@") || status=$?
  jq -e ".exit = $status" <<<"$report"
}

drift_of_objects() { drift --objects-only; }
drift_of_proxies() { drift "${istiod_flags[@]}" "$@"; }
