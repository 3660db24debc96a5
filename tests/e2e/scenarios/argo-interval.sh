# shellcheck shell=bash
# A Synced Application takes over from a deleted Kustomization at its own interval, with no commit and no refresh by hand.
require_argo
require_hard_refresh
start_sharing

quota 'secrets: "1"' | declares argo/security
quota 'services: "2"' | declares tenant
push
check "an Application makes a quota" start_pruning argo/security
uid=$(uid_of budget)
check "a Kustomization adds to it" start_pruning tenant
check "both loops settle" two_intervals argo/security tenant

check "the Kustomization's deletion finishes" delete_loop tenant
check "the quota survives" survives budget "$uid"
check "it is as the Application declares it" has_limits 'secrets: "1"'
