# For kube-apiserver's --audit-policy-file. It keeps demarc's change records, which are annotations of an audit event,
# and no object's content. In a policy of your own, put the last rule above any rule of level None that it overlaps.
apiVersion: audit.k8s.io/v1
kind: Policy
# Admission has not run at this stage.
omitStages: [RequestReceived]
rules:
  # demarc is never asked about these, and they are most of a cluster's writes.
  - level: None
    resources:
      - {group: "", resources: [events, nodes/status]}
      - {group: events.k8s.io, resources: [events]}
      - {group: coordination.k8s.io, resources: [leases]}
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
