# Follows ExternalDNS 0.22.
#
# It needs no Exception. It publishes the names that it finds on objects, whoever wrote them, so a tenant could point a
# neighbour's name at itself. Both its present prefix and the older, alpha one are read; one set with
# --annotation-prefix is not.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: external-dns}
spec:
  summary: Holds the names that a tenant asks ExternalDNS to publish to that tenant's own hosts.
  images: ["*/external-dns:*", "*/external-dns@*"]
  inputs:
    - kinds: [Service, Pod]
      reads:
        annotations:
          - external-dns.*kubernetes.io/hostname
          - external-dns.*kubernetes.io/internal-hostname
          # It takes any key that starts like this one.
          - external-dns.*kubernetes.io/cloudflare-custom-hostname*
          # These are read with --compatibility.
          - dns.alpha.kubernetes.io/external
          - dns.alpha.kubernetes.io/internal
          - zalando.org/dnsname
      use: dns
    - kinds: [Service]
      reads: {annotations: [domainName]}
      when: {fields: [$.metadata.labels.dns], values: [route53]}
      use: dns
    - kinds:
        - Ingress.networking.k8s.io
        - Gateway.networking.istio.io
        - VirtualService.networking.istio.io
        - HTTPRoute.gateway.networking.k8s.io
        - GRPCRoute.gateway.networking.k8s.io
        - TCPRoute.gateway.networking.k8s.io
        - TLSRoute.gateway.networking.k8s.io
        - UDPRoute.gateway.networking.k8s.io
      reads:
        annotations: [external-dns.*kubernetes.io/hostname, external-dns.*kubernetes.io/cloudflare-custom-hostname*]
      use: dns
    - kinds: [DNSEndpoint.externaldns.k8s.io]
      reads: {fields: ["$.spec.endpoints[*].dnsName"]}
      use: dns
    - kinds: [DNSEndpoint.externaldns.k8s.io]
      reads:
        fields: ["$.spec.endpoints[*].providerSpecific"]
        keys:
          - external-dns.kubernetes.io/cloudflare-custom-hostname
          - external-dns.alpha.kubernetes.io/cloudflare-custom-hostname
      use: dns
    # A host has one record, whoever has its paths. These annotations move that record or change its settings.
    - kinds:
        - VirtualService.networking.istio.io
        - Gateway.networking.istio.io
        - HTTPRoute.gateway.networking.k8s.io
        - GRPCRoute.gateway.networking.k8s.io
        - Gateway.gateway.networking.k8s.io
        - ListenerSet.gateway.networking.k8s.io
        - XListenerSet.gateway.networking.x-k8s.io
      reads:
        fields:
          - $.spec.hosts[*]
          - $.spec.hostnames[*]
          - $.spec.servers[*].hosts[*]
          - $.spec.listeners[*].hostname
      when:
        annotations:
          - external-dns.*kubernetes.io/target
          - external-dns.*kubernetes.io/ingress
          - external-dns.*kubernetes.io/ttl
          - external-dns.*kubernetes.io/alias
          - external-dns.*kubernetes.io/record-type
          - external-dns.*kubernetes.io/set-identifier
          - external-dns.*kubernetes.io/aws-*
          - external-dns.*kubernetes.io/azure-*
          - external-dns.*kubernetes.io/cloudflare-*
          - external-dns.*kubernetes.io/coredns-*
          - external-dns.*kubernetes.io/scw-*
          - external-dns.*kubernetes.io/webhook-*
      use: wholeRoute
    # A route's hosts get the address of its gateway, which may be one that the tenant runs.
    - kinds:
        - Gateway.networking.istio.io
        - Gateway.gateway.networking.k8s.io
        - ListenerSet.gateway.networking.k8s.io
        - XListenerSet.gateway.networking.x-k8s.io
      reads: {fields: ["$.spec.servers[*].hosts[*]", "$.spec.listeners[*]"]}
      use: listener
    # An Ingress of any class counts, since its hosts lead to whichever controller serves it.
    - kinds: [Ingress.networking.k8s.io]
      reads: {fields: ["$.spec.rules[*].host", "$.spec.tls[*].hosts[*]"]}
      use: dns
