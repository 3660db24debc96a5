defaults: {as: shop/flux, in: shop, apiVersion: cert-manager.io/v1, kind: Certificate}
cases:
  - name: a ClusterIssuer signs the tenant's hosts and services
    spec:
      issuerRef: &cluster {kind: ClusterIssuer, name: public}
      commonName: The shop
      dnsNames: [shop.example.com, "*.shop.example.com", web, web.shop, web.shop.svc, "*.db.shop.svc.cluster.local"]
      uris: ["spiffe://cluster.local/ns/shop/sa/web"]
  - name: it signs no neighbour's name, no shared host and no neighbour's identity
    spec: &foreign
      issuerRef: *cluster
      commonName: pay.example.com
      dnsNames: [api.example.com, ledger.payments.svc]
      uris: ["spiffe://cluster.local/ns/payments/sa/ledger"]
    deny:
      - isolation/host spec.commonName
      - isolation/host spec.dnsNames[0]
      - isolation/host spec.dnsNames[1]
      - isolation/host spec.uris[0]
  - name: nor when cert-manager makes the Certificate from an annotation
    as: cert-manager/cert-manager
    spec: {issuerRef: *cluster, dnsNames: [pay.example.com]}
    deny: [isolation/host spec.dnsNames]
  - name: the tenant's own Issuer signs with the tenant's own key
    spec: {<<: *foreign, issuerRef: {kind: Issuer, name: own}}
  - name: cert-manager makes the shared gateway's Certificate
    as: cert-manager/cert-manager
    in: istio-ingress
    spec: *foreign
