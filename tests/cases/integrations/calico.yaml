defaults: {as: calico-system/calico-cni-plugin, in: shop, kind: Pod}
cases:
  - name: the plugin notes a pod's addresses
    subResource: status
    old: &pod
      spec: &spec {containers: [{name: web, image: web}]}
    change:
      metadata: &addressed
        annotations:
          cni.projectcalico.org/containerID: 3f9a1c
          cni.projectcalico.org/podIP: 10.244.1.7/32
          cni.projectcalico.org/podIPs: 10.244.1.7/32
  - name: installed from the manifests, it empties them when the pod ends
    as: kube-system/calico-cni-plugin
    subResource: status
    old: {metadata: *addressed, spec: *spec}
    change: {metadata: {annotations: {cni.projectcalico.org/podIP: "", cni.projectcalico.org/podIPs: ""}}}
  - name: a label that comes with the addresses is judged
    subResource: status
    old: *pod
    change:
      metadata:
        annotations: {cni.projectcalico.org/podIP: 10.244.1.7/32}
        labels: {security.istio.io/tlsMode: disabled}
    deny: [baseline/mtls metadata.labels]
  - name: its account may not write routes
    kind: VirtualService
    spec: {hosts: [web], http: [{timeout: 5s, route: [{destination: {host: web}}]}]}
    deny: [zone/unknown-writer]
  - name: a pod template may not take an address outside Calico's own bookkeeping
    as: shop/flux
    kind: Deployment
    spec: {template: {metadata: {annotations: {cni.projectcalico.org/ipAddrsNoIpam: '["192.0.2.9"]'}}, spec: *spec}}
    deny: [isolation/host spec.template.metadata.annotations]
  - name: a pod template may not bring the note of an address with it
    as: shop/flux
    kind: Deployment
    spec: {template: {metadata: {annotations: {cni.projectcalico.org/podIPs: 10.244.1.7/32}}, spec: *spec}}
    deny: [isolation/host spec.template.metadata.annotations]
  - name: nor may a Gateway, whose annotations istiod copies to its pods
    as: edge/flux
    in: edge
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    spec:
      gatewayClassName: istio
      infrastructure: {annotations: {vpc.amazonaws.com/pod-ips: 10.244.1.7}}
      listeners: [{name: http, protocol: HTTP, port: 80, hostname: edge.example.com}]
    deny: [isolation/host spec.infrastructure.annotations]
  - name: a pod template may ask Calico's bookkeeping for a free address
    as: shop/flux
    kind: Deployment
    spec: {template: {metadata: {annotations: {cni.projectcalico.org/ipAddrs: '["10.244.1.9"]'}}, spec: *spec}}
  - name: a pod that has the note is still edited
    as: shop/flux
    old: {metadata: *addressed, spec: *spec}
    change: {metadata: {labels: {tier: web}}}
