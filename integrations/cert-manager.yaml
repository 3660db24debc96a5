# Follows cert-manager 1.21.
#
# For each HTTP-01 challenge it creates a Pod, a Service, and an Ingress or an HTTPRoute, in the Certificate's
# namespace. isolation/* still holds, so a tenant answers challenges only for its own hosts, on its own gateways.
#
# A cluster's issuer signs with the platform's key or DNS account, and asks no route, so its Certificates are checked.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: cert-manager}
spec:
  summary: Lets cert-manager run its HTTP-01 solver, and holds what a ClusterIssuer signs to the tenant's names.
  subjects:
    - {kind: ServiceAccount, namespace: cert-manager, name: cert-manager}
  images: ["*/cert-manager-controller:*", "*/cert-manager-controller@*"]
  owners: [Challenge.acme.cert-manager.io]
  fieldManagers: ["cert-manager-*"]
  generates: [CertificateRequest.cert-manager.io, Order.acme.cert-manager.io, Challenge.acme.cert-manager.io]
  inputs:
    - kinds: [Certificate.cert-manager.io]
      reads: {fields: ["$.spec.dnsNames[*]", $.spec.commonName, "$.spec.uris[*]", "$.spec.ipAddresses[*]"]}
      when: {fields: [$.spec.issuerRef.kind], values: ["*Cluster*"]}
      use: certificate
    - kinds: [Certificate.cert-manager.io]
      reads: {fields: [$.spec.literalSubject]}
      when: {fields: [$.spec.issuerRef.kind], values: ["*Cluster*"]}
      use: subject
    - kinds: [CertificateRequest.cert-manager.io]
      reads: {fields: [$.spec.request]}
      when: {fields: [$.spec.issuerRef.kind], values: ["*Cluster*"]}
      use: signingRequest
    - kinds: [Certificate.cert-manager.io, CertificateRequest.cert-manager.io]
      reads: {fields: [$.spec.isCA], values: ["true"]}
      when: {fields: [$.spec.issuerRef.kind], values: ["*Cluster*"]}
      # A tenant starts its own CA from a self-signed issuer, which has no key to lend. A review sees only its name.
      unless:
        fields: [$.spec.issuerRef.name]
        values:
          - selfsigned
          - selfsigned-issuer
          - selfsigned-cluster-issuer
          - self-signed
          - self-signed-issuer
          - self-signed-cluster-issuer
      use: refused
      effect: A CA that the cluster's issuer has signed can sign any team's name.
    # A Challenge names its own solver, which then runs with the issuer's credentials.
    - kinds: [Order.acme.cert-manager.io, Challenge.acme.cert-manager.io]
      reads: {fields: [$.spec.issuerRef]}
      use: refused
      effect: cert-manager acts on this with the issuer's credentials, and makes one itself for each Certificate.
    - kinds: [Issuer.cert-manager.io]
      reads:
        fields:
          - $.spec.acme.server
          - $.spec.acme.solvers[*].dns01.acmeDNS.host
          - $.spec.acme.solvers[*].dns01.rfc2136.nameserver
          - $.spec.vault.server
          - $.spec.venafi.*.url
      use: address
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: solver-pod}
spec:
  reason: cert-manager turns injection off on its solver Pod.
  rules: [baseline/injection]
  match:
    kinds: [Pod]
    names: ["cm-acme-http-solver-*"]
    selector: {matchLabels: {acme.cert-manager.io/http01-solver: "true"}}
  annotations: [sidecar.istio.io/inject]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: solver-service}
spec:
  reason: A shared gateway's certificate is solved beside it, in the platform zone.
  rules: [zone/platform]
  match:
    kinds: [Service]
    names: ["cm-acme-http-solver-*"]
    selector: {matchLabels: {acme.cert-manager.io/http01-solver: "true"}}
  operations: [CREATE, DELETE]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: solver-route}
spec:
  reason: The solver's HTTPRoute goes wherever the Certificate is, and no setting gives it a timeout.
  rules: [zone/platform, zone/unknown-writer, route/timeout]
  match:
    kinds: [HTTPRoute.gateway.networking.k8s.io]
    names: ["cm-acme-http-solver-*"]
    selector: {matchLabels: {acme.cert-manager.io/http01-solver: "true"}}
