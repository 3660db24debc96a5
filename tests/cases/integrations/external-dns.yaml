defaults: {as: shop/flux, in: shop, kind: Service}
cases:
  - name: a Service asks for its tenant's names, with a space and a trailing dot
    object:
      metadata: {annotations: {external-dns.alpha.kubernetes.io/hostname: "shop.example.com., www.shop.example.com"}}
      spec: &exposed {type: LoadBalancer, selector: {app: web}, ports: [{name: http, port: 80}]}
  - name: a neighbour's name is found later in the list
    object:
      metadata: {annotations: {external-dns.kubernetes.io/hostname: "shop.example.com,pay.example.com"}}
      spec: *exposed
    deny: [isolation/host metadata.annotations]
    says: [payments]
  - name: an internal name is held to the same hosts
    object:
      metadata: {annotations: {external-dns.alpha.kubernetes.io/internal-hostname: pay.example.com}}
      spec: *exposed
    deny: [isolation/host metadata.annotations]
  - name: some paths of a shared host give no right to its record
    object:
      metadata: {annotations: {external-dns.kubernetes.io/hostname: api.example.com}}
      spec: *exposed
    deny: [isolation/host metadata.annotations]
  - name: the annotation is read on a route too
    kind: VirtualService
    object:
      metadata: {annotations: {external-dns.kubernetes.io/hostname: pay.example.com}}
      spec:
        hosts: [shop.example.com]
        gateways: [istio-ingress/public]
        http: [{timeout: 5s, route: [{destination: {host: web}}]}]
    deny: [isolation/host metadata.annotations]
  - name: an Ingress that Istio does not serve may name its tenant's host
    kind: Ingress
    spec: {ingressClassName: nginx, rules: [{host: shop.example.com}]}
  - name: an Ingress that Istio does not serve may not name a neighbour's
    kind: Ingress
    spec: {ingressClassName: nginx, rules: [{host: shop.example.com}], tls: [{hosts: [pay.example.com]}]}
    deny: ["isolation/host spec.tls[0].hosts[0]"]
  - name: a DNSEndpoint is judged record by record
    apiVersion: externaldns.k8s.io/v1alpha1
    kind: DNSEndpoint
    spec:
      endpoints:
        - {dnsName: cdn.shop.example.com, recordType: A, targets: [198.51.100.7]}
        - {dnsName: pay.example.com, recordType: A, targets: [198.51.100.7]}
    deny: ["isolation/host spec.endpoints[1].dnsName"]
  - name: the shared gateway's Service asks for everyone's names
    as: flux-system/platform
    in: istio-ingress
    object:
      metadata: {annotations: {external-dns.kubernetes.io/hostname: "api.example.com,pay.example.com"}}
      spec: *exposed
  - name: a route for some paths of a shared host is admitted
    kind: VirtualService
    spec: &shared
      hosts: [api.example.com]
      gateways: [istio-ingress/public]
      http: [{timeout: 5s, match: [{uri: {prefix: /shop/}}], route: [{destination: {host: web}}]}]
  - name: but may not give that host another target
    kind: VirtualService
    object: {metadata: {annotations: {external-dns.alpha.kubernetes.io/target: 203.0.113.9}}, spec: *shared}
    deny: [isolation/host spec.hosts]
  - name: nor may an Ingress of another controller have it
    kind: Ingress
    spec: {ingressClassName: nginx, rules: [{host: api.example.com}]}
    deny: [isolation/host spec.rules]
  - name: nor may a route change the settings of a shared host's record
    kind: VirtualService
    object: &slow {metadata: {annotations: {external-dns.kubernetes.io/ttl: "86400"}}, spec: *shared}
    deny: [isolation/host spec.hosts]
    says: [external-dns.kubernetes.io/ttl]
  - name: a stored route that does is only warned of
    kind: VirtualService
    old: *slow
    change: {metadata: {labels: {tier: web}}}
    warn: [isolation/host]
  - name: but it may not add a target
    kind: VirtualService
    old: *slow
    change: {metadata: {annotations: {external-dns.kubernetes.io/target: 203.0.113.9}}}
    deny: [isolation/host spec.hosts]
  - name: the record of a whole host is the tenant's to set
    kind: VirtualService
    object:
      metadata: {annotations: {external-dns.kubernetes.io/aws-weight: "10", external-dns.kubernetes.io/ttl: "60"}}
      spec: {<<: *shared, hosts: [shop.example.com, web]}
  - name: a custom host name at Cloudflare is a host too, under any key that starts like it
    object:
      metadata: {annotations: {external-dns.kubernetes.io/cloudflare-custom-hostname-2: pay.example.com}}
      spec: *exposed
    deny: [isolation/host metadata.annotations]
  - name: so it is in a DNSEndpoint
    apiVersion: externaldns.k8s.io/v1alpha1
    kind: DNSEndpoint
    spec:
      endpoints:
        - dnsName: shop.example.com
          providerSpecific: [{name: external-dns.kubernetes.io/cloudflare-custom-hostname, value: pay.example.com}]
    deny: ["isolation/host spec.endpoints[0].providerSpecific[0].value"]
  - name: the annotations of the compatibility modes are read
    object:
      metadata: {labels: {dns: route53}, annotations: {domainName: pay.example.com}}
      spec: *exposed
    deny: [isolation/host metadata.annotations]
  - name: a pod template may not ask for a neighbour's name
    kind: Deployment
    object: &asking
      spec:
        template:
          metadata: {annotations: {external-dns.kubernetes.io/internal-hostname: pay.example.com}}
          spec: {containers: [{name: web, image: web}]}
    deny: [isolation/host spec.template.metadata.annotations]
  - name: a stored workload that does can still be scaled
    kind: Deployment
    old: *asking
    change: {spec: {replicas: 3}}
    warn: [isolation/host]
