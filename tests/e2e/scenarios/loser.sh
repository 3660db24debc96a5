# shellcheck shell=bash disable=SC2154
# Git says 99 pods, the cluster has 40, and the loop that lost hears of it.
start_sharing

audit() { { "$demarc" audit --policy "$work/policy" --output json || (($? == 1)); } | jq '[.. | strings]'; }

quota 'pods: "40"' | save security quota.yaml
quota 'pods: "99", secrets: "9"' | save tenant quota.yaml
push
check "security's loop sets the quota" start_loop security
check "the tenant's is Ready too" start_loop tenant
check "the cluster has 40" holds '.spec.hard == {pods: "40", secrets: "9"}' stored resourcequota/budget
check "nothing writes it in three intervals" is_left_alone resourcequota/budget security tenant
check "the tenant's Kustomization has an Event" \
  eventually was_told kustomization tenant "$tenant" "$shared/budget is not as this loop declares it: spec.hard[pods] belongs to security, by claim pods"
check "drift does not call the commit in effect" \
  holds '.exit == 1 and .obstacles == ["objects: 1 overruled"]' drift --objects-only --commit "$(revision)"
check "nor does it from the repositories" holds '.exit == 1 and .obstacles == ["objects: 1 overruled"]' \
  drift --objects-only --repo "$tenant=$repository/tenant" --repo "security=$repository/security"

quota 'secrets: "9"' | save tenant quota.yaml
push
check "it does once the tenant leaves the field out" holds '.exit == 0' drift --objects-only --commit "$(revision)" --wait 30s

manifest v1 ConfigMap other 'data: {}' | save security quota.yaml
push
check "audit reports the value when its owner stops declaring it" \
  eventually holds 'any(contains("owns spec.hard[pods] by claim pods, but no loop"))' audit
