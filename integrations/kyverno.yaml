# Follows Kyverno 1.19.
#
# Its admission controller changes a write on the way in, and demarc judges the result as that writer's. Only the
# background controller writes by itself, for rules that generate objects or mutate existing ones.
#
# A tenant's own Policy would make that controller write for the tenant, or change the platform's writes in the tenant's
# namespace, so rules that generate or mutate are refused there.
# Whoever may create a cluster-wide policy can generate platform objects, so keep that right with the platform team.
# isolation/*, baseline/* and route/* still hold for what Kyverno generates.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: kyverno}
spec:
  summary: Lets Kyverno keep what its cluster-wide policies generate, and keeps a tenant's policy from writing as Kyverno.
  subjects:
    - {kind: ServiceAccount, namespace: kyverno, name: kyverno-background-controller}
  images: ["*/kyverno/background-controller:*", "*/kyverno/background-controller@*"]
  fieldManagers: [background-controller, "kyverno-*"]
  inputs:
    - kinds: [Policy.kyverno.io]
      reads:
        fields:
          - $.spec.rules[*].generate.kind
          - $.spec.rules[*].generate.cloneList.kinds[*]
          - $.spec.rules[*].generate.foreach[*].kind
          - $.spec.rules[*].generate.foreach[*].cloneList.kinds[*]
      use: refused
      effect: Kyverno would write these objects under its own account.
    - kinds: [Policy.kyverno.io]
      reads: {fields: ["$.spec.rules[*].mutate"]}
      use: refused
      effect: Kyverno would also change what other teams write in this namespace.
    - kinds: [NamespacedGeneratingPolicy.policies.kyverno.io]
      reads: {fields: ["$.spec.generate[*]"]}
      use: refused
      effect: Kyverno would write these objects under its own account.
    - kinds: [NamespacedMutatingPolicy.policies.kyverno.io]
      reads: {fields: ["$.spec.mutations[*]"]}
      use: refused
      effect: Kyverno would also change what other teams write in this namespace.
    - kinds: [Policy.kyverno.io]
      reads: {fields: ["$.spec.rules[*].context[*].apiCall.service.url"]}
      use: address
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: generate}
spec:
  reason: Kyverno creates, updates and deletes what a cluster-wide policy generates, such as a Sidecar for each namespace.
  rules: [zone/platform, zone/unassigned, zone/unknown-writer]
  match:
    selector:
      matchLabels: {app.kubernetes.io/managed-by: kyverno}
      matchExpressions: [{key: generate.kyverno.io/policy-name, operator: Exists}]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: no-orphan}
spec:
  reason: What Kyverno generates names its policy in a label, and has no owner reference.
  rules: [provenance/orphan]
  match:
    selector:
      matchLabels: {app.kubernetes.io/managed-by: kyverno}
      matchExpressions: [{key: generate.kyverno.io/policy-name, operator: Exists}]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: clone-source}
spec:
  reason: Kyverno labels the object that a policy clones. Without the label, a change of it never reaches the clones.
  rules: [zone/platform, zone/unassigned, zone/unknown-writer, ownership/field]
  operations: [UPDATE]
  labels: [generate.kyverno.io/clone-source]
