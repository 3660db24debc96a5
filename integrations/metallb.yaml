# Follows MetalLB 0.16.
#
# Its controller gives a Service an address and notes the pool in an annotation, in one write to the status
# subresource. Older releases use the prefix metallb.universe.tf.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: metallb}
spec:
  summary: Lets MetalLB note on a shared gateway's Service which pool its address came from.
  subjects:
    - {kind: ServiceAccount, namespace: metallb-system, name: controller}
    - {kind: ServiceAccount, namespace: metallb-system, name: metallb-controller}
  images: ["*/metallb/controller:*", "*/metallb/controller@*"]
  inputs:
    - kinds: [Service]
      reads: {annotations: [metallb.io/allow-shared-ip, metallb.universe.tf/allow-shared-ip]}
      use: group
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: pool}
spec:
  reason: The annotation comes in the same write as the address, so without it the gateway gets none.
  rules: [zone/platform]
  match: {kinds: [Service]}
  operations: [UPDATE]
  annotations: [metallb.io/ip-allocated-from-pool, metallb.universe.tf/ip-allocated-from-pool]
