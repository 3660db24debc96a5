# shellcheck shell=bash disable=SC2154
# Applications of Argo CD, set up as the manual says.

require_argo() {
  require_crd applications.argoproj.io
  holds '.data["application.sync.impersonation.enabled"] == "true"' \
    kubectl get configmap argocd-cm --namespace "$E2E_ARGO_NAMESPACE" --output json >/dev/null ||
    skip "Argo CD in $E2E_ARGO_NAMESPACE does not impersonate"
}

# At an ordinary interval Argo CD reuses its last server-side diff, so it never learns that another loop has gone.
require_hard_refresh() {
  holds '.data["timeout.hard.reconciliation"] // "" | test("[1-9]")' \
    kubectl get configmap argocd-cm --namespace "$E2E_ARGO_NAMESPACE" --output json >/dev/null ||
    skip "Argo CD in $E2E_ARGO_NAMESPACE has no timeout.hard.reconciliation"
}

# start_application TEAM: an Application for the folder argo/TEAM. Argo CD may run where no Service's name resolves.
start_application() {
  local address
  address=$(kubectl get service git --namespace "$platform" --output 'jsonpath={.spec.clusterIP}')
  TEAM=$1 ACCOUNT=$(home_of "$1"):$(account_of "$1") ADDRESS=$address PRUNE=${PRUNE:-false} create_from manifests/application.yaml
}

application() { kubectl get applications.argoproj.io "$tenant-$1" --namespace "$E2E_ARGO_NAMESPACE" --output json; }

# Argo CD takes the annotation away once it has compared Git and the cluster afresh.
refresh() {
  kubectl annotate --overwrite applications.argoproj.io "$tenant-$1" --namespace "$E2E_ARGO_NAMESPACE" argocd.argoproj.io/refresh=hard >/dev/null &&
    eventually holds '.metadata.annotations | has("argocd.argoproj.io/refresh") | not' application "$1"
}

# shows TEAM STATUS: at the last commit, with no error.
shows() {
  holds ".status | .sync.status == \"$2\" and .sync.revision == \"$(in_repository rev-parse HEAD)\"
    and all(.conditions[]?; .type | endswith(\"Error\") | not)" application "$1"
}
