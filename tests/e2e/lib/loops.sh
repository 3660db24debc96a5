# shellcheck shell=bash disable=SC2154
# Loops of several teams that share the objects of one namespace. Each applies a folder of the repository.

shared=$tenant-shared
mark=$tenant/scenario

describe_loops() {
  $has_own_policy || return 0
  echo "- Some scenarios create the namespace $shared, loops whose accounts are cluster admins, and Applications and"
  echo "  AppProjects in $E2E_ARGO_NAMESPACE. Each deletes its own."
}

# Starts a scenario in which teams share objects.
start_sharing() {
  $has_own_policy || skip "it needs the test's own policy, and this cluster has another"
  touch "$work/sharing"
  # shellcheck disable=SC2034
  scope=$shared
  create_namespace "$shared"
  render manifests/teams.yaml | kubectl apply --filename - >/dev/null
}

require_crd() { [[ -n $(kubectl get crd "$1" --ignore-not-found) ]] || skip "the cluster has no $1"; }

end_sharing() {
  local kind
  [[ -f $work/sharing ]] || return 0
  for kind in {kustomizations.kustomize,helmreleases.helm,helmrepositories.source}.toolkit.fluxcd.io {applications,appprojects}.argoproj.io; do
    [[ -z $(kubectl get crd "$kind" --ignore-not-found) ]] ||
      kubectl delete "$kind" --all-namespaces --selector "$mark" --timeout "${patience}s" >/dev/null
  done
  delete_namespaces "$shared" >/dev/null
  kubectl delete clusterrolebinding "$tenant" --ignore-not-found >/dev/null
  rm "$work/sharing"
}

home_of() { if [[ $1 == tenant ]]; then echo "$tenant"; else echo "$platform"; fi; }
account_of() { if [[ $1 == tenant ]]; then echo flux; else echo "$1"; fi; }

# start_loop TEAM: a Kustomization for the folder of `security`, `platform` or `tenant`, once it has applied that.
start_loop() {
  TEAM=$1 HOME_NAMESPACE=$(home_of "$1") ACCOUNT=$(account_of "$1") PRUNE=${PRUNE:-false} create_from manifests/team-loop.yaml
  eventually has_applied "$1"
}

has_applied() {
  holds ".status | .lastAppliedRevision == \"$(revision)\" and any(.conditions[]; .type == \"Ready\" and .status == \"True\")" \
    kubectl get kustomizations.kustomize.toolkit.fluxcd.io "$1" --namespace "$(home_of "$1")" --output json
}

# reconcile LOOP: has it do an interval's work now, and waits for that.
reconcile() {
  local now=$RANDOM$SECONDS
  if [[ $1 == argo/* ]]; then
    refresh "${1#argo/}"
    return
  fi
  on_loop "$1" annotate --overwrite "reconcile.fluxcd.io/requestedAt=$now" >/dev/null &&
    on_loop "$1" wait --for "jsonpath={.status.lastHandledReconcileAt}=$now" --timeout "${patience}s"
}

stored() { kubectl get "$1" --namespace "$shared" --output json; }

# is_left_alone OBJECT LOOP...: after one round in which to settle, nothing writes the object in three more.
is_left_alone() {
  local round loop version
  for round in 0 1 2 3; do
    for loop in "${@:2}"; do reconcile "$loop" || return; done
    ((round > 0)) || version=$(stored "$1" | jq .metadata.resourceVersion)
    holds ".metadata.resourceVersion == $version" stored "$1" || return
  done
}

# was_told KIND NAME NAMESPACE TEXT: the loop has one Warning of demarc's, which holds the text.
was_told() {
  holds "[.items[].message] | length == 1 and all(contains(\"$4\"))" kubectl get events --namespace "$3" --output json \
    --field-selector "reason=Overruled,type=Warning,involvedObject.uid=$(kubectl get "$1" "$2" --namespace "$3" --output 'jsonpath={.metadata.uid}')"
}

# manifest API_VERSION KIND NAME REST: an object of the shared namespace.
manifest() { printf -- '---\n{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s}, %s}\n' "$1" "$2" "$3" "$shared" "$4"; }

# quota LIMITS [NAME]
quota() { manifest v1 ResourceQuota "${2:-budget}" "spec: {hard: {$1}}"; }

# idle_deployment NAME REPLICAS [ENV]: its pods fit no node, so they cost nothing.
idle_deployment() {
  manifest apps/v1 Deployment "$1" "spec: {replicas: $2, selector: {matchLabels: {app: $1}}, template: {metadata: {labels: {app: $1}},
    spec: {nodeSelector: {$mark: none}, containers: [{name: app, image: \"$E2E_BUSYBOX\", env: [${3:-}]}]}}}"
}

# untimed_route NAME DESTINATIONS
untimed_route() { manifest networking.istio.io/v1 VirtualService "$1" "spec: {hosts: [$1], http: [{route: [$2]}]}"; }

commit_of() { stored "$1" | jq '.metadata.annotations["demarc.dev/commit"]'; }
