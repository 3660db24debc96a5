# yaml-language-server: $schema=../schema/policy.json
#
# Lets Velero put back what is missing, in any zone, but not change or delete what is there.
# Delete this file if you do not use Velero.
#
# Whoever may create a Restore can thereby create platform objects and claimed ones: keep
# that right with the platform team. To allow it for one recovery only, add `expires: 2030-01-31`.
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: velero-restore
spec:
  reason: A restore recreates every team's objects as they were backed up.
  # route/* is here because a backup can hold routes older than this policy. isolation/*
  # and baseline/* still hold: restored into another namespace, an object could take
  # over its first owner's hosts.
  rules: ["zone/*", "ownership/*", "route/*"]
  # The account that `velero install` makes. Check yours if you installed it another way.
  subjects:
    - {kind: ServiceAccount, namespace: velero, name: velero}
  # There is no match on the label velero.io/restore-name: restored Namespaces lack it.
  operations: [CREATE]
