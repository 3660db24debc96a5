defaults: {as: velero/velero, in: shop, kind: VirtualService}
cases:
  - name: a restore recreates the shared gateway's Service
    in: istio-ingress
    kind: Service
    named: public
    object: &gateway
      metadata: &restored {labels: {velero.io/backup-name: nightly, velero.io/restore-name: monday}}
      spec: {type: LoadBalancer, selector: {istio: ingress}, ports: [{name: https, port: 443}]}
  - name: the Helm chart's account restores a route that has no timeout
    as: velero/velero-server
    object:
      metadata: *restored
      spec: {hosts: [web], http: [{route: [{destination: {host: web}}]}]}
  - name: managedFields are patched into a restored route
    old:
      metadata: *restored
      spec: &timed {hosts: [web], http: [{timeout: 5s, route: [{destination: {host: web}}]}]}
    change:
      metadata:
        managedFields:
          - manager: kubectl-create
            operation: Update
            apiVersion: networking.istio.io/v1
            fieldsType: FieldsV1
            fieldsV1: {"f:spec": {"f:hosts": {}}}
  - name: a route that it did not restore is not its to change
    old: {spec: *timed}
    change: {metadata: *restored}
    deny: [zone/unknown-writer]
  - name: it may not repoint a gateway that it restored
    in: istio-ingress
    kind: Service
    named: public
    old: *gateway
    change: {spec: {selector: {istio: other}}}
    deny: [zone/platform]
  - name: it may not delete a route
    old: {metadata: *restored, spec: *timed}
    delete: true
    deny: [zone/unknown-writer]
  - name: a route restored into another tenant's namespace does not bring its host
    spec:
      hosts: [pay.example.com]
      gateways: [istio-ingress/public]
      http: [{timeout: 5s, route: [{destination: {host: web}}]}]
    deny: ["isolation/host spec.hosts[0]"]
  - name: a route that Envoy would reject is not restored
    spec:
      hosts: [web]
      http: [{match: [{uri: {regex: "/(?!admin).*"}}], timeout: 5s, route: [{destination: {host: web}}]}]
    deny: [route/valid]
  - name: a Service's endpoints are restored
    kind: Endpoints
    object: {subsets: [{addresses: [{ip: 10.244.0.9}]}]}
