# With no cache of the cluster, so only the old object's status is known.
defaults:
  as: flux-system/platform
  kind: ResourceQuota
  apiVersion: v1
  in: shop
  old:
    spec: {hard: {cpu: "4", memory: 4Gi, pods: "5"}}
    status: {used: {cpu: 1500m, memory: 1Gi, pods: "8"}}
cases:
  - name: a line may be lowered to what is in use, in any unit
    change: {spec: {hard: {cpu: "1.5", memory: "1073741824"}}}
  - name: a line may not be lowered below what is in use
    change: {spec: {hard: {cpu: 1499m}}}
    deny: ["seam/quota spec.hard[cpu]"]
    says: [1499m is below the 1500m in use, "shop (#shop)"]
  - name: each line is reported, and 1G is less than 1Gi
    change: {spec: {hard: {cpu: "0", memory: 1G}}}
    deny: ["seam/quota spec.hard[cpu]", "seam/quota spec.hard[memory]"]
  - name: the status in the write itself is not believed
    change: {spec: {hard: {cpu: "1"}}, status: {used: {cpu: "0"}}}
    deny: ["seam/quota spec.hard[cpu]"]
  - name: a line that is already exceeded may stay
    change: {metadata: {labels: {team: shop}}}
  - name: a line that is already exceeded may be raised, though not far enough
    change: {spec: {hard: {pods: "6"}}}
  - name: a line that is already exceeded may not be lowered
    change: {spec: {hard: {pods: "4"}}}
    deny: ["seam/quota spec.hard[pods]"]
  - name: a line may be removed
    change: {spec: {hard: {cpu: null}}}
  - name: a quota may be deleted
    delete: true
  - name: an Exception lifts it
    in: shop-old
    change: {spec: {hard: {cpu: "0"}}}
