defaults: {as: shop/flux, in: shop, kind: Gateway}
cases:
  - name: a Gateway on the tenant's own pods binds any of its hosts
    spec:
      selector: &own {istio: shop-gateway}
      servers: &servers [{port: &port {number: 80, name: http, protocol: HTTP}, hosts: [shop.example.com]}]
  - name: it cannot select the shared gateway's pods
    spec: {selector: {istio: ingressgateway}, servers: *servers}
    deny: [isolation/gateway spec.selector]
  - name: nor every gateway's
    spec: {servers: *servers}
    deny: [isolation/gateway spec.selector]
  - name: nor pods that could be anyone's
    spec: {selector: {app: edge}, servers: *servers}
    deny: [isolation/gateway spec.selector]
  - name: it cannot bind a neighbour's host
    spec: {selector: *own, servers: [{port: *port, hosts: [./pay.example.com]}]}
    deny: ["isolation/host spec.servers[0].hosts[0]"]
  - name: a waypoint needs nothing more
    apiVersion: gateway.networking.k8s.io/v1
    spec: {gatewayClassName: istio-waypoint, listeners: [{name: mesh, port: 15008, protocol: HBONE}]}
  - name: an address cannot point at the shared gateway's Service
    apiVersion: gateway.networking.k8s.io/v1
    spec:
      gatewayClassName: istio
      addresses: [{type: Hostname, value: public.istio-ingress.svc.cluster.local}]
      listeners: [{name: http, port: 80, protocol: HTTP, hostname: shop.example.com}]
    deny: ["isolation/gateway spec.addresses[0].value"]
  - name: a listener cannot have a neighbour's host
    apiVersion: gateway.networking.k8s.io/v1
    spec: {gatewayClassName: istio, listeners: [{name: http, port: 80, protocol: HTTP, hostname: pay.example.com}]}
    deny: ["isolation/host spec.listeners[0].hostname"]
  - name: a label of Istio's does not make the pods the tenant's
    spec: {selector: {istio: ingressgateway, istio.io/rev: shop}, servers: *servers}
    deny: [isolation/gateway spec.selector]
  - name: nor does a value that starts with a neighbour's namespace
    spec: {selector: {istio: shop-admin-gateway}, servers: *servers}
    deny: [isolation/gateway spec.selector]
  - name: a server cannot pass traffic to any service
    spec:
      selector: *own
      servers: [{port: {number: 15443, name: tls, protocol: TLS}, hosts: ["*"], tls: {mode: AUTO_PASSTHROUGH}}]
    deny: ["isolation/gateway spec.servers[0].tls.mode"]
  - name: the label of a gateway between networks counts on its pods too
    apiVersion: gateway.networking.k8s.io/v1
    spec: {gatewayClassName: istio, infrastructure: {labels: {topology.istio.io/network: east}}}
    deny: [isolation/gateway spec.infrastructure]
  - name: a tenant cannot patch its gateway's pods
    apiVersion: gateway.networking.k8s.io/v1
    spec: &patched {gatewayClassName: istio, infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: pods}}}
    deny: [baseline/proxy spec.infrastructure.parametersRef]
  - name: another controller's parameters are not Istio's
    apiVersion: gateway.networking.k8s.io/v1
    spec:
      gatewayClassName: aws-alb
      infrastructure: {parametersRef: {group: gateway.k8s.aws, kind: LoadBalancerConfiguration, name: web}}
  - name: a class of any name may be Istio's, and read a ConfigMap
    apiVersion: gateway.networking.k8s.io/v1
    spec: {<<: *patched, gatewayClassName: public}
    deny: [baseline/proxy spec.infrastructure.parametersRef]
  - name: the platform's own Gateway in a tenant's namespace may have them
    as: flux-system/platform
    in: payments
    apiVersion: gateway.networking.k8s.io/v1
    spec: *patched
  - name: and may select the shared pods
    as: flux-system/platform
    in: payments
    spec: {selector: {istio: ingressgateway}, servers: [{port: *port, hosts: [pay.example.com]}]}
