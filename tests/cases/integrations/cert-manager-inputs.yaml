defaults: {as: shop/flux, in: shop, apiVersion: cert-manager.io/v1, kind: Certificate}
cases:
  - name: a ClusterIssuer signs the tenant's hosts and services
    spec:
      issuerRef: &cluster {kind: ClusterIssuer, name: public}
      commonName: The shop
      dnsNames: [shop.example.com, "*.shop.example.com", web, web.shop, web.shop.svc, "*.db.shop.svc.cluster.local"]
      uris: ["spiffe://cluster.local/ns/shop/sa/web"]
  - name: it signs each name of a StatefulSet's pod
    spec:
      issuerRef: *cluster
      dnsNames: [db-0.db.shop, db-12.db.shop-test, db-0.db.shop.svc, db-0.db.shop.svc.cluster.local]
  - name: it signs no neighbour's pod, and no other name under a domain that is called like the namespace
    spec: {issuerRef: *cluster, dnsNames: [db-0.db.payments, www.bank.shop, "*.bank.shop", db-0.eu.bank.shop]}
    deny:
      - isolation/host spec.dnsNames[0]
      - isolation/host spec.dnsNames[1]
      - isolation/host spec.dnsNames[2]
      - isolation/host spec.dnsNames[3]
  - name: nor a neighbour's host that has the form of an own pod's name
    spec: {issuerRef: *cluster, dnsNames: [till-1.pay.shop]}
    deny: [isolation/host spec.dnsNames]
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
