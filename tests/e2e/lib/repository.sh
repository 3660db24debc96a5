# shellcheck shell=bash disable=SC2154
# The tenant's Git repository, and what Flux makes of it. Git runs here; a pod only hands out the result.

repository=$work/repository

# The user's own settings could sign commits, run hooks or choose another hash.
in_repository() {
  GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git -C "$repository" -c user.name=e2e -c user.email=e2e@example.com "$@"
}

start_repository() {
  mkdir -p "$repository/apps"
  in_repository init --quiet
  {
    render manifests/workloads.yaml
    [[ -n $mesh_deny_all ]] || render manifests/deny-all.yaml
  } | commit workloads.yaml
}

# Takes away what the last scenario committed.
reset_repository() {
  [[ $(in_repository ls-files) != apps/workloads.yaml ]] || return 0
  in_repository rm --quiet -r -- . ':!apps/workloads.yaml'
  push
  eventually is_applied
}

# save FOLDER FILE: makes standard input that file, for the next push. Each loop has a folder.
save() {
  mkdir -p "$repository/$1"
  cat >"$repository/$1/$2"
}

# commit FILE: commits standard input as that file of the tenant's own loop, and pushes.
commit() {
  save apps "$1"
  push
}

# The pack goes first, so that the commit which the server names is always in it.
push() {
  in_repository add --all
  in_repository commit --quiet --message "Change the manifests"
  in_repository pack-objects --quiet --revs --stdout <<<HEAD | upload pack
  in_repository rev-parse HEAD | upload head
}

upload() { kubectl exec deployment/git --namespace "$platform" --stdin -- sh -c "cat >/tmp/new && mv /tmp/new /tmp/$1"; }

# The last commit, as Flux writes it.
revision() { echo "main@sha1:$(in_repository rev-parse HEAD)"; }

# The Kustomization's status, with its condition Ready as `ready`.
loop_status() {
  kubectl get kustomizations.kustomize.toolkit.fluxcd.io apps --namespace "$tenant" --output json |
    jq '.status | {lastAppliedRevision, lastAttemptedRevision, ready: (.conditions // [] | map(select(.type == "Ready"))[0])}'
}

is_applied() { holds ".lastAppliedRevision == \"$(revision)\" and .ready.status == \"True\"" loop_status; }

# is_refused RULE: the status says that demarc refused the last commit, under that rule.
is_refused() {
  holds ".lastAttemptedRevision == \"$(revision)\" and .lastAppliedRevision != .lastAttemptedRevision and .ready.status == \"False\"
    and (.ready.message | contains(\"demarc.dev\\\" denied the request\") and contains(\"$1\"))" loop_status
}

# route NAME [FIELD [HOST]]: a VirtualService that sends /NAME/… on the gateway to `web`, with one more field in its route.
route() { NAME=$1 FIELD=${2:-} HOST=${3:-$tenant.test} render manifests/route.yaml; }

stored_route() { kubectl get virtualservices.networking.istio.io "$1" --namespace "$tenant" --output json; }
