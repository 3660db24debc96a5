# shellcheck shell=bash disable=SC2154
# A higher team's server-side apply by hand removes nothing, and stands only until the loop applies again.
start_sharing

# apply_by_hand MANAGER: as security, from a copy that has the loop's labels. It prints what is stored.
apply_by_hand() {
  stored resourcequota/budget |
    jq '{apiVersion, kind, metadata: (.metadata | {name, namespace, labels}), spec: {hard: {secrets: "9"}}}' |
    kubectl apply --server-side --force-conflicts --field-manager "$1" --as "$(user_of security)" --filename - --output json
}

quota 'secrets: "1", services: "1"' | declares tenant
push
check "the tenant's loop makes a quota" start_pruning tenant
for manager in kubectl kustomize-controller; do
  check "security changes one limit by hand, as the manager $manager" \
    holds '.spec.hard == {secrets: "9", services: "1"}' apply_by_hand "$manager"
  check "the loop settles" two_intervals tenant
  check "the quota is as Git has it" has_limits 'secrets: "1", services: "1"'
done
check "nothing writes it in three intervals" is_left_alone resourcequota/budget tenant
