defaults: {as: keda/keda-operator, in: istio-ingress, kind: Deployment, named: public}
cases:
  - name: KEDA scales the shared gateway up to its minimum
    subResource: scale
    old: &one {spec: {replicas: 1}}
    change: &three {spec: {replicas: 3}}
  - name: it scales a tenant's workload to zero
    in: shop
    named: web
    subResource: scale
    old: *one
    change: {spec: {replicas: 0}}
  - name: it may change nothing else of the gateway
    old: {spec: {replicas: 1, template: {spec: {containers: [{name: istio-proxy, image: auto}]}}}}
    change: {spec: {replicas: 3, template: {spec: {serviceAccountName: istiod}}}}
    deny: [zone/platform spec.template]
  - name: another account of its namespace may not scale the gateway
    as: keda/keda-webhook
    subResource: scale
    old: *one
    change: *three
    deny: [zone/platform]
  - name: a ScaledJob with an ordinary pod template is admitted
    as: shop/flux
    in: shop
    apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    named: worker
    spec: {jobTargetRef: {template: {spec: {containers: [{name: worker, image: worker}]}}}}
  - name: a ScaledJob may not run as the proxy's user
    as: shop/flux
    in: shop
    apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    named: worker
    spec:
      jobTargetRef:
        template: {spec: {securityContext: {runAsUser: 1337}, containers: [{name: worker, image: worker}]}}
    deny: [baseline/capture spec.jobTargetRef.template.spec.securityContext]
  - name: a trigger may ask the shared Prometheus, and not a neighbour's broker
    as: shop/flux
    in: shop
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    spec:
      triggers:
        - {type: prometheus, metadata: {serverAddress: "http://prometheus.monitoring.svc:9090"}}
        - {type: kafka, metadata: {bootstrapServers: "kafka.shop:9092, kafka.payments.svc:9092"}}
    deny: ["isolation/host spec.triggers[1].metadata.bootstrapServers"]
  - name: nor one of a neighbour's pods by its short name
    as: shop/flux
    in: shop
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    spec:
      triggers:
        - {type: redis, metadata: {address: "redis-0.redis.shop:6379"}}
        - {type: redis, metadata: {address: "redis-0.redis.payments:6379"}}
    deny: ["isolation/host spec.triggers[1].metadata.address"]
