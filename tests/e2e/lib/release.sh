# shellcheck shell=bash disable=SC2154
# Installs the chart with a tenant for the test, and puts back what was there.
#
# A cluster has one demarc. Where it is installed already, the test's tenant joins its policy, so that the other teams
# stay guarded as they were.

tenant='demarc-e2e'
demarc=${DEMARC:?set it to the demarc binary}
chart=$here/../../manifests/chart
export E2E_ISTIO_NAMESPACE=${E2E_ISTIO_NAMESPACE:-istio-system} E2E_ENROLLMENT=${E2E_ENROLLMENT:-istio-injection=enabled}
export E2E_ARGO_NAMESPACE=${E2E_ARGO_NAMESPACE:-argocd}
has_own_policy=false
release_namespace=demarc-system release=demarc old_revision='' made_release_namespace=false

is_ambient() { [[ $E2E_ENROLLMENT == istio.io/dataplane-mode=ambient ]]; }

helm_release() { helm "$1" "$release" "${@:2}" --namespace "$release_namespace"; }

# plan_release [VALUES]: writes the policy to $work/policy and the chart's values to $work/values. VALUES count only
# with the test's own policy. It only reads the cluster.
plan_release() {
  local user enrollment=''
  user=$(kubectl auth whoami --output 'jsonpath={.status.userInfo.username}') || refuse "cannot reach the cluster."
  mkdir "$work/policy" "$work/values"
  find_release
  USER_NAME=$user render policy/tenant.yaml >"$work/policy/$tenant.yaml"

  if jq -e '.policy.files | length > 0' "$work/values/1-base.yaml" >/dev/null; then
    extend_installed_policy
  else
    if is_ambient; then enrollment='{istio.io/dataplane-mode: ambient}'; fi
    ENROLLMENT=$enrollment render policy/mesh.yaml >"$work/policy/mesh.yaml"
    "$demarc" registration --policy "$work/policy" --output helm-values >"$work/values/2-policy.yaml"
    echo "${1:-}" >"$work/values/2-given.yaml"
    # shellcheck disable=SC2034
    has_own_policy=true
    policy_plan="Its policy judges the tenant $tenant, guards the platform zone, and only audits everyone else. It stamps
  every mesh object that changes, settles the objects that loops share, and fails closed."
  fi
  "$demarc" lint --policy "$work/policy" >"$work/lint" 2>&1 || refuse "the test's tenant does not fit the policy: $(<"$work/lint")"

  echo 'clusterCache: {enabled: true}' >"$work/values/3-stamps.yaml"
  [[ -z ${E2E_IMAGE:-} ]] || image_values "$E2E_IMAGE" >"$work/values/4-image.yaml"
  [[ -z ${E2E_VALUES:-} ]] || cp "$E2E_VALUES" "$work/values/5-given.yaml"
  values=()
  for file in "$work"/values/*; do values+=(--values "$file"); done
  image=$(helm_release template "$chart" "${values[@]}" --kube-version 1.30.0 --show-only templates/deployment.yaml |
    sed -n 's/^ *image: //p')
}

find_release() {
  local owner
  owner=$(kubectl get validatingwebhookconfiguration demarc --ignore-not-found --output json)
  if [[ -z $owner ]]; then
    echo '{"replicas": 2}' >"$work/values/1-base.yaml"
    [[ -n $(kubectl get namespace "$release_namespace" --ignore-not-found) ]] || made_release_namespace=true
    return
  fi
  release=$(jq -r '.metadata.annotations["meta.helm.sh/release-name"] // ""' <<<"$owner")
  release_namespace=$(jq -r '.metadata.annotations["meta.helm.sh/release-namespace"] // ""' <<<"$owner")
  [[ -n $release ]] || refuse "demarc is registered here, but not by Helm, so it could not be put back."
  jq -e '.metadata.labels | has("helm.toolkit.fluxcd.io/name") | not' <<<"$owner" >/dev/null ||
    refuse "a HelmRelease manages demarc here, and would undo the test's upgrade."
  old_revision=$(helm_release status --output json | jq 'select(.info.status == "deployed") | .version')
  [[ -n $old_revision ]] || refuse "the last change of the release $release failed or is under way."
  helm get values "$release" --namespace "$release_namespace" --output json | jq '. // {}' >"$work/values/1-base.yaml"
  jq -e '.policy.existingConfigMap // "" | . == ""' "$work/values/1-base.yaml" >/dev/null ||
    refuse "the release uses policy.existingConfigMap, to which the test cannot add its tenant."
  jq -e ".policy.files[\"$tenant.yaml\"] == null" "$work/values/1-base.yaml" >/dev/null ||
    refuse "the policy has the tenant $tenant from another run. If that has ended, see \`helm history $release -n $release_namespace\`."
}

# A tenant needs no further webhook, so the installed registration stays, with its failure policy.
extend_installed_policy() {
  local name
  jq -r '.policy.files | keys[]' "$work/values/1-base.yaml" | while read -r name; do
    jq -j --arg name "$name" '.policy.files[$name]' "$work/values/1-base.yaml" >"$work/policy/$name"
  done
  jq -Rs "{policy: {files: {\"$tenant.yaml\": .}}}" "$work/policy/$tenant.yaml" >"$work/values/2-policy.yaml"
  policy_plan="Its policy gains the tenant $tenant, and Exceptions for the test's namespaces. Other teams are judged as before."
}

image_values() {
  jq -n --arg image "$1" '$image | {image: capture("^(?<repository>[^@]+?)(:(?<tag>[^:/@]+))?(@(?<digest>.+))?$") | map_values(. // "")}'
}

# render FILE: prints a file of this folder, with each ${NAME} taken from the environment.
render() {
  jq -Rrs 'gsub("\\$\\{(?<name>[A-Z0-9_]+)\\}"; env[.name] // error("\(.name) is not set"))' "$here/$1"
}

describe_release() {
  printf 'This will change the cluster of the context %s.\n\n' "$(kubectl config current-context)"
  if [[ -n $old_revision ]]; then
    echo "- It upgrades the release $release in $release_namespace to this chart, and afterwards rolls it back to revision $old_revision."
  else
    echo "- It installs the chart as $release in $release_namespace, and afterwards uninstalls it."
  fi
  echo "  Its pods start anew, from the image $image, with clusterCache on."
  echo "  $policy_plan"
}

install_release() {
  on_exit restore_release
  check "the chart's pods become ready" deploy installed
}

# deploy MARK: a new mark replaces every pod, and a new pod has the new policy at once.
deploy() {
  helm_release upgrade "$chart" --install --create-namespace "${values[@]}" --set-string "podAnnotations.$tenant=$1" \
    --history-max 0 --description "End-to-end test${old_revision:+; roll back to $old_revision}" >/dev/null || return
  await_pods "$1"
}

# A pod that is stopping still answers reviews, so this waits until only those with the mark are left.
await_pods() {
  kubectl rollout status deployment/demarc --namespace "$release_namespace" --timeout "${patience}s" >/dev/null &&
    eventually holds "all(.mark == \"$1\")" webhook_pods && return
  kubectl get pods --namespace "$release_namespace" >&2
  return 1
}

webhook_pods() {
  kubectl get pods --namespace "$release_namespace" --selector app.kubernetes.io/name=demarc --output json |
    jq -c "[.items[] | select(.status.phase == \"Running\") | {name: .metadata.name, mark: (.metadata.annotations[\"$tenant\"] // \"\"),
      restarts: .status.containerStatuses[0].restartCount}]"
}

restore_release() {
  if [[ -n $old_revision ]]; then
    helm_release rollback "$old_revision" --history-max 0 && await_pods ''
  elif $made_release_namespace; then
    helm_release uninstall --ignore-not-found && delete_namespaces "$release_namespace"
  else
    helm_release uninstall --ignore-not-found --wait &&
      kubectl delete secret --namespace "$release_namespace" --selector demarc.dev/self-managed-ca
  fi
}

delete_namespaces() { kubectl delete namespace "$@" --ignore-not-found --timeout "${patience}s"; }

# The test deletes its namespaces, so it must not take over any that exist.
require_no_namespaces() {
  local found
  found=$(kubectl get namespace "$@" --ignore-not-found --output name)
  [[ -z $found ]] || refuse "${found//$'\n'/ and } would be deleted. If another run left that behind, delete it first."
}

create_namespace() {
  jq -n --arg name "$1" '{apiVersion: "v1", kind: "Namespace", metadata: {name: $name,
    labels: (env.E2E_ENROLLMENT | split("=") | {(.[0]): .[1]})}}' | kubectl create --filename - >/dev/null
}
