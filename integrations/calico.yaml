# Follows Calico 3.32.
#
# Its CNI plugin writes each pod's addresses through pods/status, and the pod gets no network if that fails.
# No rule refuses the write, so it needs no Exception.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: calico}
spec:
  summary: Lets Calico give pods a network while demarc is down.
  # The manifests install into kube-system, and the Tigera operator into calico-system. Older releases have no account
  # for the plugin, and write as calico-node.
  subjects:
    - {kind: ServiceAccount, namespace: kube-system, name: calico-cni-plugin}
    - {kind: ServiceAccount, namespace: kube-system, name: calico-node}
    - {kind: ServiceAccount, namespace: calico-system, name: calico-cni-plugin}
    - {kind: ServiceAccount, namespace: calico-system, name: calico-node}
  # The plugin is a program on the node, and no workload runs under its account.
  groups: [crd.projectcalico.org, projectcalico.org]
  podStatusAnnotations:
    - cni.projectcalico.org/containerID
    - cni.projectcalico.org/podIP
    - cni.projectcalico.org/podIPs
