defaults: {as: {user: "system:controller:glbc"}, in: istio-ingress, kind: Service, named: public}
cases:
  - name: the gateway's endpoint groups are noted on its Service
    subResource: status
    old: &gateway
      metadata: {annotations: {cloud.google.com/neg: '{"ingress":true}'}}
      spec: {type: LoadBalancer, selector: {istio: ingress}, ports: [{name: https, port: 443}]}
    change: &groups
      metadata: {annotations: {cloud.google.com/neg-status: '{"network_endpoint_groups":{"443":"k8s1-public"}}'}}
  - name: the endpoint group controller may have a name of its own
    as: {user: "system:l7-lb-controller-neg"}
    subResource: status
    old: *gateway
    change: *groups
  - name: a network load balancer's resources are noted, with a finalizer
    as: {user: "system:l4-lb-controller"}
    subResource: status
    old: *gateway
    change:
      metadata:
        finalizers: [gke.networking.io/l4-netlb-v2]
        annotations:
          service.kubernetes.io/backend-service: k8s2-public
          service.kubernetes.io/firewall-rule: k8s2-public
          service.kubernetes.io/firewall-rule-for-hc: k8s2-public-fw
          service.kubernetes.io/healthcheck: k8s2-public
          service.kubernetes.io/tcp-forwarding-rule: k8s2-tcp-public
          service.kubernetes.io/tcp-forwarding-rule-ipv6: k8s2-tcp-public-ipv6
  - name: another annotation under the same prefix stays the platform's
    subResource: status
    old: *gateway
    change: {metadata: {annotations: {service.kubernetes.io/topology-mode: Auto}}}
    deny: [zone/platform metadata.annotations]
  - name: it may not repoint the gateway
    old: *gateway
    change: {spec: {selector: {istio: other}}}
    deny: [zone/platform spec.selector]
  - name: another writer may not forge the note
    as: tools/deployer
    old: *gateway
    change: *groups
    deny: [zone/platform]
