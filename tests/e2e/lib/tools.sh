# shellcheck shell=bash disable=SC2154
# The same steps for a loop of any tool. LOOP is also the loop's folder in the repository:
#
#   TEAM        a Kustomization of `security`, `platform` or `tenant`
#   argo/TEAM   an Application of that team
#   helm/NAME   a HelmRelease of the tenant

# require_tools LOOP...
require_tools() {
  [[ $* != *argo/* ]] || require_argo
  [[ $* != *helm/* ]] || require_crd helmreleases.helm.toolkit.fluxcd.io
}

# on_loop LOOP VERB ARGUMENT...: runs kubectl on the loop's own object.
on_loop() {
  case $1 in
  argo/*) kubectl "$2" "applications.argoproj.io/$tenant-${1#argo/}" --namespace "$E2E_ARGO_NAMESPACE" "${@:3}" ;;
  helm/*) kubectl "$2" "helmreleases.helm.toolkit.fluxcd.io/${1#helm/}" --namespace "$tenant" "${@:3}" ;;
  *) kubectl "$2" "kustomizations.kustomize.toolkit.fluxcd.io/$1" --namespace "$(home_of "$1")" "${@:3}" ;;
  esac
}

# declares LOOP: makes standard input the loop's manifests, for the next push.
# The loop also gets a ConfigMap of its own, because Argo CD does not prune an Application's last object.
declares() {
  local folder=$1
  if [[ $1 == helm/* ]]; then
    echo "{apiVersion: v2, name: ${1#helm/}, version: 1.0.0}" | save "$1" Chart.yaml
    folder=$1/templates
  fi
  { cat && manifest v1 ConfigMap "${1/\//-}" 'data: {}'; } | save "$folder" objects.yaml
}

declares_nothing() { declares "$1" </dev/null; }

# publish LOOP...: pushes, and tells the Applications among them, as a Git server's webhook would.
publish() {
  local loop
  push
  for loop; do
    [[ $loop != argo/* ]] || refresh "${loop#argo/}"
  done
}

# start_pruning LOOP: starts a loop that deletes what leaves its manifests, and waits until it has applied them.
start_pruning() {
  case $1 in
  argo/*) PRUNE=true start_application "${1#argo/}" ;;
  helm/*) NAME=${1#helm/} CHART="chart: $1, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: apps}" \
    create_from manifests/release.yaml ;;
  *) PRUNE=true start_loop "$1" ;;
  esac && eventually is_current "$1"
}

# is_current LOOP: it is Ready or Synced at the last commit.
is_current() {
  case $1 in
  argo/*) shows "${1#argo/}" Synced && holds 'has("operation") | not' application "${1#argo/}" ;;
  helm/*) holds ".status | (.history[0].chartVersion | contains(\"+$(in_repository rev-parse --short=12 HEAD)\"))
    and any(.conditions[]; .type == \"Ready\" and .status == \"True\")" on_loop "$1" get --output json ;;
  *) has_applied "$1" ;;
  esac
}

# delete_loop LOOP: returns once its controller has pruned and let it go.
delete_loop() {
  on_loop "$1" delete --timeout "${patience}s" && return
  on_loop "$1" get --output 'jsonpath={.status.conditions}'
  return 1
}

# suspend_loop LOOP true|false: for Flux's loops.
suspend_loop() { on_loop "$1" patch --type merge --patch "{\"spec\": {\"suspend\": $2}}" >/dev/null; }

# two_intervals LOOP...: the time that demarc has to settle an object.
two_intervals() {
  local loop
  for loop in "$@" "$@"; do reconcile "$loop" && eventually is_current "$loop" || return; done
}

user_of() { echo "system:serviceaccount:$(home_of "$1"):$(account_of "$1")"; }
