# Follows Calico 3.32.
#
# Its CNI plugin writes each pod's addresses through pods/status, and the pod gets no network if that fails.
# demarc is called for that write only where a Claim names Pods.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: calico}
spec:
  summary: Lets Calico annotate pods with their addresses, whoever claims them.
  # The manifests install into kube-system, and the Tigera operator into calico-system. Older releases have no account
  # for the plugin, and write as calico-node.
  subjects:
    - {kind: ServiceAccount, namespace: kube-system, name: calico-cni-plugin}
    - {kind: ServiceAccount, namespace: kube-system, name: calico-node}
    - {kind: ServiceAccount, namespace: calico-system, name: calico-cni-plugin}
    - {kind: ServiceAccount, namespace: calico-system, name: calico-node}
  # The plugin is a program on the node, and no workload runs under its account.
  groups: [crd.projectcalico.org, projectcalico.org]
  inputs:
    - kinds: [Pod]
      reads:
        annotations:
          - cni.projectcalico.org/allowedSourcePrefixes
          - cni.projectcalico.org/floatingIPs
          - cni.projectcalico.org/ipAddrsNoIpam
      use: refused
      effect: Calico lets the pod use these addresses, even if they are another team's.
    # Calico believes these until the pod's status has an address, which a tenant can put off for ever.
    - kinds: [Pod]
      templatesOnly: true
      reads:
        annotations: [cni.projectcalico.org/podIP, cni.projectcalico.org/podIPs, vpc.amazonaws.com/pod-ips]
        values: ["?*"]
      use: refused
      effect: Calico takes this for the pod's address in routes and policies, even if it is another team's.
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: pod-annotations}
spec:
  reason: Its CNI plugin records each pod's addresses.
  rules: [ownership/field]
  match: {kinds: [Pod]}
  operations: [UPDATE]
  annotations: [cni.projectcalico.org/containerID, cni.projectcalico.org/podIP, cni.projectcalico.org/podIPs]
