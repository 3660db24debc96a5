# yaml-language-server: $schema=../schema/policy.json
#
# The machine-learning team. It owns single fields of objects that others create.
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: ml
spec:
  contact: "#ml-infra"
  repository: https://git.example.com/ml/fleet
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: ml}
---
# Rank only settles overlaps: the teams above ml may not write this either.
apiVersion: demarc.dev/v1
kind: Claim
metadata:
  name: gpu-quota
spec:
  authority: ml
  match: {kinds: [ResourceQuota]}
  fields: ["$.spec.hard['requests.nvidia.com/gpu']"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata:
  name: model-server-resources
spec:
  authority: ml
  match:
    kinds: [Deployment.apps]
    namespaces: [shop, "shop-pr-*", payments]
  # JSONPath, with names, `*`, and filters of one key equal to one value.
  fields: ["$.spec.template.spec.containers[?@.name=='model'].resources"]
  # The tenant gives the first value, and from then on only ml changes it.
  onCreate: allow
