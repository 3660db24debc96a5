# shellcheck shell=bash disable=SC2154
# The test's corner of the mesh, and requests through it. It has a gateway of its own, so no other team shares a proxy with it.

platform=$tenant-platform
export E2E_BUSYBOX=${E2E_BUSYBOX:-busybox:1.37}

plan_mesh() {
  local crd
  for crd in virtualservices.networking.istio.io {gitrepositories.source,kustomizations.kustomize}.toolkit.fluxcd.io; do
    [[ -n $(kubectl get crd "$crd" --ignore-not-found) ]] || refuse "the cluster has no $crd. Install Istio and Flux first."
  done
  [[ -n $(istiod_pods) ]] || refuse "no istiod runs in $E2E_ISTIO_NAMESPACE. Set E2E_ISTIO_NAMESPACE."
  require_no_namespaces "$tenant" "$platform" "$shared"
  mesh_deny_all=$(kubectl get authorizationpolicies.security.istio.io --namespace "$E2E_ISTIO_NAMESPACE" --output json |
    jq -r 'first(.items[] | select(.spec // {} | del(.action | select(. == "ALLOW")) == {})) | .metadata.name')
  if is_ambient; then plan_ambient; fi
}

describe_mesh() {
  echo "- It creates the namespaces $platform and $tenant, and afterwards deletes them. They hold a gateway, a Git"
  echo "  server, a Kustomization and two workloads, from the image \"$E2E_BUSYBOX\". One route is meant to be rejected there."
  if [[ -n $mesh_deny_all ]]; then
    echo "- It tests the mesh's own deny-all, $E2E_ISTIO_NAMESPACE/$mesh_deny_all, and leaves it as it is."
  else
    echo "- The mesh has no deny-all, so it adds one to $tenant alone."
  fi
  if is_ambient; then describe_ambient; fi
}

start_platform() {
  local namespace
  on_exit delete_mesh
  for namespace in "$platform" "$tenant"; do
    create_namespace "$namespace"
    kubectl create configmap scripts --namespace "$namespace" --from-file "$here/pod" >/dev/null
  done
  create_from manifests/platform.yaml
  check "the gateway and the Git server start" are_available "$platform"
}

start_tenant() {
  local mark=sidecar.istio.io/status
  if is_ambient; then mark=ambient.istio.io/redirection; fi
  create_from manifests/loop.yaml
  check "Flux applies the tenant's first commit" eventually is_applied
  check "the tenant's workloads start" are_available "$tenant"
  check "they are in the mesh" eventually holds ".items | length > 0 and all(.metadata.annotations | has(\"$mark\"))" \
    kubectl get pods --namespace "$tenant" --output json
}

# The Kustomization goes first, while Flux can still act as its account.
delete_mesh() {
  kubectl delete kustomizations.kustomize.toolkit.fluxcd.io --all --namespace "$tenant" --timeout "${patience}s"
  delete_namespaces "$tenant" "$platform"
}

create_from() { render "$1" | kubectl create --filename - >/dev/null; }

are_available() {
  kubectl wait deployments --all --namespace "$1" --for condition=Available --timeout "${patience}s" && return
  kubectl get events --namespace "$1" --field-selector type=Warning
  return 1
}

istiod_pods() {
  kubectl get pods --namespace "$E2E_ISTIO_NAMESPACE" --selector app=istiod --field-selector status.phase=Running --output name
}

# through_gateway PATH: the whole response, as a client outside the mesh gets it.
through_gateway() {
  kubectl exec deployment/git --namespace "$platform" -- sh /scripts/get gateway "$tenant.test" "$1"
}

# from_web SERVICE [PATH]: the whole response, as the workload `web` gets it through the mesh.
from_web() { kubectl exec deployment/web --namespace "$tenant" --container app -- sh /scripts/get "$1" "$1" "${2:-/}"; }

# answers STATUS TEXT COMMAND...: the response has that status, and the text in a header or its body.
answers() {
  local response
  response=$("${@:3}")
  [[ $response == "HTTP/1.1 $1 "* && $response == *"$2"* ]] && return
  printf 'Expected %s with "%s", and got:\n%s\n' "$1" "$2" "$response"
  return 1
}
