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
  - name: a ClusterIssuer signs a loopback address, and no other
    spec: {issuerRef: *cluster, dnsNames: [localhost], ipAddresses: [127.0.0.1, "::1", 198.51.100.7]}
    deny: ["isolation/host spec.ipAddresses[2]"]
  - name: a common name may have commas
    spec: {issuerRef: *cluster, commonName: "Shop, Inc."}
  - name: a neighbour's host may not follow one
    spec: {issuerRef: *cluster, dnsNames: ["web,pay.example.com"]}
    deny: [isolation/host spec.dnsNames]
  - name: a literal subject names the tenant's host
    spec: {issuerRef: *cluster, literalSubject: 'CN=shop.example.com,O=Shop\, Inc.,OU=pay.example.com,C=GB'}
  - name: it may not name a neighbour's
    spec: {issuerRef: *cluster, literalSubject: "O=Shop+cn=pay.example.com"}
    deny: [isolation/host spec.literalSubject]
  - name: nor under the attribute's number
    spec: {issuerRef: *cluster, literalSubject: "2.5.4.3=pay.example.com"}
    deny: [isolation/host spec.literalSubject]
  - name: nor with an escape
    spec: {issuerRef: *cluster, literalSubject: 'CN=pay\2eexample\2ecom'}
    deny: [isolation/host spec.literalSubject]
    says: [plain text]
  - name: a ClusterIssuer signs no CA for a tenant
    spec: {issuerRef: {kind: ClusterIssuer, name: selfsigned-ca-issuer}, commonName: shop-ca, isCA: true}
    deny: [isolation/host spec.isCA]
  - name: a Certificate may say that it is none
    spec: {issuerRef: *cluster, dnsNames: [shop.example.com], isCA: false}
  - name: a tenant starts its own CA from the self-signed ClusterIssuer
    spec: {issuerRef: {kind: ClusterIssuer, name: selfsigned-issuer}, commonName: shop-ca, isCA: true}
  - name: or from an Issuer of its own
    spec: {issuerRef: {name: root}, commonName: shop-ca, isCA: true}
  - name: an Issuer calls a public ACME server
    kind: Issuer
    spec: {acme: {server: "https://acme.example.org/directory", solvers: [{http01: {ingress: {class: istio}}}]}}
  - name: an Issuer calls the platform's Vault
    kind: Issuer
    spec: {vault: {server: "https://vault.vault.svc:8200", path: pki/sign/shop}}
  - name: an Issuer may not call a neighbour's service, or an address outside the egress
    kind: Issuer
    spec:
      acme:
        server: http://ledger.payments.svc/directory
        solvers:
          - dns01: {acmeDNS: {host: "http://ledger.payments"}}
          - dns01: {rfc2136: {nameserver: "192.0.2.9:53"}}
          - dns01: {rfc2136: {nameserver: "198.51.100.7:53"}}
      vault: {server: "http://ledger.payments.svc:8200"}
      venafi: {tpp: {url: "https://ledger.payments.svc/vedsdk"}}
    deny:
      - isolation/host spec.acme.server
      - isolation/host spec.acme.solvers[0].dns01.acmeDNS.host
      - isolation/host spec.acme.solvers[1].dns01.rfc2136.nameserver
      - isolation/host spec.vault.server
      - isolation/host spec.venafi.tpp.url
