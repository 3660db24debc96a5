# yaml-language-server: $schema=../schema/policy.json
#
# An Authority is a team and the GitOps loop that writes for it.
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: platform
spec:
  # A denial quotes these two, so that its reader knows where to go.
  contact: "#platform-help"
  repository: https://git.example.com/platform/fleet

  # Who acts as this team, written as in RBAC. demarc goes by the authenticated user
  # alone, so give each loop its own service account (in Flux: spec.serviceAccountName).
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: platform}
---
# data claims every quota. The platform outranks it, and keeps the one that `demarc baseline` prints.
apiVersion: demarc.dev/v1
kind: Claim
metadata:
  name: baseline-quota
spec:
  authority: platform
  match: {kinds: [ResourceQuota], names: [demarc-baseline]}
