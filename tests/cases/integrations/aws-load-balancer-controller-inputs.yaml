defaults: {as: shop/flux, in: shop, apiVersion: elbv2.k8s.aws/v1beta1, kind: TargetGroupBinding}
cases:
  - name: a tenant binds a target group that names its namespace
    spec:
      serviceRef: &web {name: web, port: 80}
      targetGroupName: shop-web
      targetGroupARN: arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/shop-web/0123456789abcdef
  - name: it may not bind a neighbour's
    spec: {serviceRef: *web, targetGroupName: payments-ledger}
    deny: [isolation/host spec.targetGroupName]
    says: [shop-web]
  - name: nor the shared gateway's, whatever name it gives beside the ARN
    spec: &generated
      serviceRef: *web
      targetGroupName: shop-web
      targetGroupARN: arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/k8s-istioing-public-0a1b2c3d4e/01
    deny: [isolation/host spec.targetGroupARN]
  - name: nor point a binding of the controller's at another Service
    old: {spec: *generated}
    change: {spec: {serviceRef: {name: other}}}
    deny: [isolation/host spec.targetGroupARN]
  - name: the controller binds the target groups that it makes
    as: kube-system/aws-load-balancer-controller
    spec: *generated
  - name: it does so beside the shared gateway too
    as: kube-system/aws-load-balancer-controller
    in: istio-ingress
    spec: *generated
  - name: the platform binds any for a tenant
    as: flux-system/platform
    spec: *generated
  - name: an Ingress's actions forward to Services and to own target groups, or answer themselves
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    object:
      metadata:
        annotations:
          alb.ingress.kubernetes.io/actions.split: >
            {"type": "forward", "targetGroupARN": null, "forwardConfig": {"targetGroups": [
            {"serviceName": "web", "servicePort": 80, "weight": 80}, {"targetGroupName": "shop-old", "weight": 20}]}}
          alb.ingress.kubernetes.io/actions.closed: >
            {"type": "fixed-response", "fixedResponseConfig": {"messageBody": "targetGroupName", "statusCode": "503"}}
      spec: &alb {ingressClassName: alb, rules: [{host: shop.example.com}]}
  - name: they may not forward to a neighbour's
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    object:
      metadata:
        annotations:
          alb.ingress.kubernetes.io/actions.old: >
            {"type": "forward", "targetGroupARN": "arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/payments-old/01"}
      spec: *alb
    deny: [isolation/host metadata.annotations]
    says: [payments-old]
  - name: nor under a key in another case, in the first of two maps that Go merges
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    object:
      metadata:
        annotations:
          alb.ingress.kubernetes.io/actions.old: >
            {"type": "forward", "forwardConfig": {"targetGroups": [{"TARGETGROUP\u004eAME": "payments-old"}]},
            "forwardConfig": {}}
      spec: *alb
    deny: [isolation/host metadata.annotations]
    says: [payments-old]
  - name: the controller has a certificate made for the tenant's host
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    object:
      metadata: &signed {annotations: {alb.ingress.kubernetes.io/create-acm-cert: "true"}}
      spec: *alb
  - name: it has none made for a neighbour's
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    object: {metadata: *signed, spec: {<<: *alb, tls: [{hosts: [pay.example.com]}]}}
    deny: ["isolation/host spec.tls[0].hosts[0]"]
    says: [create-acm-cert]
  - name: a route's backend is an own target group, and not a neighbour's
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    spec:
      parentRefs: [{namespace: istio-ingress, name: public}]
      hostnames: [shop.example.com]
      rules:
        - timeouts: {request: 5s}
          backendRefs:
            - {group: "", kind: TargetGroupName, name: shop-old}
            - {group: "", kind: TargetGroupName, name: payments-old}
    deny: ["isolation/host spec.rules[0].backendRefs[1].name"]
