# Every integration is on, and every rule but provenance/* is enforced.
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: integrations}
spec:
  platform: {authority: platform, namespaces: [istio-ingress, knative-serving]}
  precedence: [platform]
  rules:
    "*": {mode: enforce}
    "provenance/*": {mode: "off"}
  integrations:
    - argo-rollouts
    - aws-load-balancer-controller
    - calico
    - cert-manager
    - external-dns
    - flagger
    - gke
    - istio-cni
    - keda
    - knative
    - kyverno
    - metallb
    - velero
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  namespaces: [shop, shop-test]
  dependencies: [payments/status]
  egress: [198.51.100.0/24]
  hosts: [shop.example.com, "*.shop.example.com", {host: api.example.com, paths: [/shop]}]
  gateways: [istio-ingress/public]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: payments}
spec:
  namespaces: [payments, gift-models]
  hosts: [pay.example.com, pay.example.models, till-1.pay.shop, {host: api.example.com, paths: [/pay]}]
  gateways: [istio-ingress/public, {name: istio-ingress/tcp, ports: [443, 5432]}]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: models}
spec:
  namespaces: [models]
  hosts: ["*.models.example.com"]
  egress: [vault.example.org]
  gateways: [knative-serving/knative-ingress-gateway, knative-serving/knative-local-gateway]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: edge}
spec:
  namespaces: [edge]
  kinds: [Gateway.networking.istio.io, Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io]
  hosts: [edge.example.com, {host: api.example.com, paths: [/edge]}]
  egress: ["*"]
  gateways: [istio-ingress/public, {name: istio-ingress/tcp, hosts: [edge.example.com], ports: [7000]}]
