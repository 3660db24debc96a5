# shellcheck shell=bash disable=SC2154
# Three loops label one Namespace. No Claim covers the labels, and only the platform repeats the mesh label.
start_sharing

labelled() { printf -- '---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}\n' "$shared" "$1"; }
has_labels() { holds ".metadata.labels | $1 and .[\"${E2E_ENROLLMENT%=*}\"] == \"${E2E_ENROLLMENT#*=}\"" stored "namespace/$shared"; }

labelled "${E2E_ENROLLMENT/=/: }, tier: gold" | save platform namespace.yaml
labelled 'scan: weekly' | save security namespace.yaml
labelled 'tier: silver, team: shop' | save tenant namespace.yaml
push
check "the platform's loop applies it" start_loop platform
check "security's does too, without the mesh label" start_loop security
check "so does the tenant's" start_loop tenant
check "nothing writes it in three intervals" is_left_alone "namespace/$shared" platform security tenant
check "each keeps its own label, and the higher team's wins" has_labels '.scan == "weekly" and .team == "shop" and .tier == "gold"'
check "the map offers a Claim" holds "any(.objects[]; .object == \"Namespace $shared\" and (.suggestedClaim | contains(\"scan\")))" \
  "$demarc" map --policy "$work/policy" --cluster --output json

labelled '' | save security namespace.yaml
push
check "a label goes when its loop drops it" eventually has_labels '.scan == null and .team == "shop"'
