# shellcheck shell=bash disable=SC2154
# Under the manual's setup an owner's change lands, a defaulted object is Synced, and a loser is not.
require_argo
start_sharing

blocked() {
  manifest security.istio.io/v1 AuthorizationPolicy blocked "spec: {action: DENY, rules: [{to: [{operation: {ports: ['8080'], paths: [$1]}}]}]}"
}

quota 'pods: "40"' | save argo/security quota.yaml
blocked /old | save argo/security blocked.yaml
quota 'secrets: "9"' | save argo/tenant quota.yaml
untimed_route defaulted '{destination: {host: web}}' | save argo/tenant route.yaml
push
start_application security
check "security's Application is Synced" eventually shows security Synced
start_application tenant
check "so is the tenant's, with a shared quota and a defaulted timeout" eventually shows tenant Synced
check "its route carries the commit" holds ". == \"$(in_repository rev-parse HEAD)\"" commit_of virtualservice/defaulted
check "nothing writes the route in three intervals" is_left_alone virtualservice/defaulted argo/tenant
check "nor the quota" is_left_alone resourcequota/budget argo/security argo/tenant
check "doctor finds no fault in the setup" test -z "$("$demarc" doctor --policy "$work/policy" | grep "argo-setup.*$tenant")"

quota 'pods: "50"' | save argo/security quota.yaml
blocked /new | save argo/security blocked.yaml
publish argo/security argo/tenant
check "the owner's new quota lands" eventually holds '.spec.hard == {pods: "50", secrets: "9"}' stored resourcequota/budget
check "so does its new DENY policy" eventually holds '.spec.rules[0].to[0].operation.paths == ["/new"]' stored authorizationpolicy/blocked
check "drift calls that commit in effect" holds '.exit == 0 and all(.objects[]; .status == "in-sync")' \
  drift --objects-only --commit "$(in_repository rev-parse HEAD)" --wait "${patience}s"

quota 'pods: "99", secrets: "9"' | save argo/tenant quota.yaml
publish argo/security argo/tenant
check "a loser is OutOfSync" eventually shows tenant OutOfSync
check "its Application has an Event" eventually was_told application "$tenant-tenant" "$E2E_ARGO_NAMESPACE" "spec.hard[pods] belongs to security"
check "nothing writes the quota in three intervals" is_left_alone resourcequota/budget argo/security argo/tenant
check "the owner is still Synced" shows security Synced
