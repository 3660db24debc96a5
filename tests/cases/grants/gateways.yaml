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
