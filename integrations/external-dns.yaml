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
  hosts:
    - kinds: [Service, Pod]
      annotations:
        - external-dns.kubernetes.io/hostname
        - external-dns.kubernetes.io/internal-hostname
        - external-dns.alpha.kubernetes.io/hostname
        - external-dns.alpha.kubernetes.io/internal-hostname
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
      annotations: [external-dns.kubernetes.io/hostname, external-dns.alpha.kubernetes.io/hostname]
      use: dns
    - kinds: [DNSEndpoint.externaldns.k8s.io]
      fields: ["$.spec.endpoints[*].dnsName"]
      use: dns
    # A route's hosts lead to its gateway, unless it names another target. That would move all of a shared host.
    - kinds:
        - VirtualService.networking.istio.io
        - HTTPRoute.gateway.networking.k8s.io
        - GRPCRoute.gateway.networking.k8s.io
      fields: ["$.spec.hosts[*]", "$.spec.hostnames[*]"]
      withAnnotations: [external-dns.kubernetes.io/target, external-dns.alpha.kubernetes.io/target]
      use: dns
    # Of any class, since the hosts lead to whichever controller serves it.
    - kinds: [Ingress.networking.k8s.io]
      fields: ["$.spec.rules[*].host", "$.spec.tls[*].hosts[*]"]
      use: dns
