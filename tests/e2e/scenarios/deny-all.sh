# shellcheck shell=bash
# The deny-all holds against a tenant's allow-all, and yields to a grant that names its caller.

# allow RULE
allow() {
  commit vault.yaml <<YAML
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: vault, namespace: demarc-e2e}
spec:
  selector: {matchLabels: {app: vault}}
  rules: [$1]
YAML
}

vault_refuses() {
  if is_ambient; then is_reset vault; else answers 403 "RBAC: access denied" from_web vault; fi
}

check "a workload with no policy refuses its neighbour" eventually vault_refuses

allow '{}'
check "demarc refuses a commit that lets everyone in" eventually is_refused baseline/authz-source
check "the workload still refuses" vault_refuses

allow '{from: [{source: {namespaces: [demarc-e2e]}}]}'
check "Flux applies a grant that names the caller" eventually is_applied
check "the same request now succeeds" eventually answers 200 "hello from vault" from_web vault
