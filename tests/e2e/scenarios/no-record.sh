# shellcheck shell=bash disable=SC2154
# A Deployment that is restored without demarc's record keeps the container of the loop that has not applied yet.
start_sharing

with_scanner() { idle_deployment restored 1 | sed "s#containers: \[#&{name: scanner, image: \"$E2E_BUSYBOX\"}, #"; }
has_containers() { holds "[.spec.template.spec.containers[].name] | sort == $1" stored deployment/restored; }

# A backup tool creates the object, and then puts its field managers back.
restore_without_record() {
  kubectl get deployment restored --namespace "$shared" --output json --show-managed-fields >"$work/backup"
  kubectl delete deployment restored --namespace "$shared"
  jq '{apiVersion, kind, spec, metadata: (.metadata | {name, namespace, labels})}' "$work/backup" | kubectl create --filename -
  kubectl patch deployment restored --namespace "$shared" --type merge --patch "$(jq '{metadata: (.metadata | {managedFields})}' "$work/backup")"
}

idle_deployment restored 1 | declares tenant
with_scanner | declares security
push
check "security's loop applies it with a scanner" start_pruning security
check "the tenant's applies it without" start_pruning tenant

for loop in tenant security; do suspend_loop "$loop" true; done
restore_without_record >/dev/null
check "the restored Deployment has no record" holds '.metadata.annotations["demarc.dev/declared"] == null' stored deployment/restored
suspend_loop tenant false
check "the tenant's loop comes back first" two_intervals tenant
check "the scanner stays" has_containers '["app", "scanner"]'
suspend_loop security false
check "nothing writes it once both are back" is_left_alone deployment/restored security tenant

idle_deployment restored 1 | declares security
push
check "the scanner goes when security drops it" eventually has_containers '["app"]'
