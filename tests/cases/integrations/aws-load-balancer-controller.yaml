defaults:
  as: kube-system/aws-load-balancer-controller
  in: istio-ingress
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  named: public
cases:
  - name: a finalizer on the gateway's Service needs no Exception
    apiVersion: v1
    kind: Service
    old: &service
      spec: {type: LoadBalancer, selector: {istio: ingress}, ports: [{name: https, port: 443}]}
    change: {metadata: {finalizers: [service.k8s.aws/resources]}}
  - name: that Service's annotations stay the platform's
    apiVersion: v1
    kind: Service
    old: *service
    change: {metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing}}}
    deny: [zone/platform metadata.annotations]
  - name: an add-on is recorded on a Gateway
    old: &gateway
      spec: {gatewayClassName: alb, listeners: [{name: http, protocol: HTTP, port: 80}]}
    change: &recorded {metadata: {annotations: {gateway.k8s.aws.addon.shield: "true"}}}
  - name: a Gateway in a tenant's namespace gets a finalizer
    in: shop
    old: *gateway
    change: {metadata: {finalizers: [gateway.k8s.aws/alb]}}
  - name: that Gateway's listeners stay the platform's
    in: shop
    old: *gateway
    change: {spec: {listeners: [{name: http, protocol: HTTP, port: 8080}]}}
    deny: [zone/platform spec.listeners]
  - name: the configuration that it read is recorded on a GatewayClass
    kind: GatewayClass
    named: alb
    old: {spec: {controllerName: gateway.k8s.aws/alb}}
    change:
      metadata:
        annotations:
          elbv2.k8s.aws/last-processed-config: "4711"
          elbv2.k8s.aws/last-processed-config-timestamp: "1790000000"
  - name: it may not create a Gateway
    object: *gateway
    deny: [zone/platform]
  - name: another writer may not record an add-on
    as: tools/deployer
    old: *gateway
    change: *recorded
    deny: [zone/platform]
  - name: an Ingress joins a group that names its tenant's namespace
    as: shop/flux
    in: shop-test
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    object:
      metadata: {annotations: {alb.ingress.kubernetes.io/group.name: shop-public}}
      spec: &alb {ingressClassName: alb, rules: [{host: shop.example.com}]}
  - name: it may not join a neighbour's
    as: shop/flux
    in: shop
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    object: {metadata: {annotations: {alb.ingress.kubernetes.io/group.name: payments-public}}, spec: *alb}
    deny: [isolation/host metadata.annotations]
