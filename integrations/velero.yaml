# Follows Velero 1.18.
#
# A restore creates each missing object, then patches its managedFields back in. Whoever may create a Restore can
# thereby create platform objects and claimed ones, so keep that right with the platform team.
#
# isolation/* and baseline/* still hold, but for endpoints: restored into another namespace, an object could take its
# first owner's hosts.
# So does route/valid, since one route that Envoy rejects stops every team's updates.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: velero}
spec:
  summary: Lets Velero put back what is missing, in any zone.
  subjects:
    - {kind: ServiceAccount, namespace: velero, name: velero}
    - {kind: ServiceAccount, namespace: velero, name: velero-server}
  images: ["*/velero:*", "*/velero@*"]
  fieldManagers: [velero-server]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: restore}
spec:
  reason: A restore recreates every team's objects as they were backed up, routes older than this policy too.
  rules:
    - zone/platform
    - zone/unassigned
    - zone/unknown-writer
    - "ownership/*"
    - route/grpc
    - route/retries
    - route/subsets
    - route/timeout
    - route/weight
  # It has no selector, since a restored Namespace lacks Velero's labels.
  operations: [CREATE]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: endpoints}
spec:
  reason: A backup holds the addresses of pods, which Kubernetes replaces once their Service is restored.
  rules: [isolation/endpoints]
  match:
    kinds: [Endpoints, EndpointSlice.discovery.k8s.io]
  operations: [CREATE]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: managed-fields}
spec:
  reason: Velero patches managedFields into each object that it has restored, and reports an error if it cannot.
  rules: [zone/unassigned, zone/unknown-writer]
  match:
    selector:
      matchExpressions: [{key: velero.io/restore-name, operator: Exists}]
  operations: [UPDATE]
