# yaml-language-server: $schema=../schema/policy.json
#
# The data team. It shares Namespaces with security, and quotas with ml.
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: data
spec:
  contact: "#data-platform"
  repository: https://git.example.com/data/fleet
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: data}
---
# Flux loops all apply under one field manager, so on a shared object each apply prunes what the
# others declared. Claim what each loop writes there, and all of it stays.
apiVersion: demarc.dev/v1
kind: Claim
metadata:
  name: data-labels
spec:
  authority: data
  match: {kinds: [Namespace]}
  labels: ["data.example.com/*"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata:
  name: quotas
spec:
  authority: data
  match: {kinds: [ResourceQuota]}
  # Only data creates and deletes a quota, and no other loop can adopt or prune one.
  lifecycle: true
  fields: ["$.spec"]
  # data outranks ml, so without this ml's claim gpu-quota would decide nothing.
  except:
    fields: ["$.spec.hard['requests.nvidia.com/gpu']"]
