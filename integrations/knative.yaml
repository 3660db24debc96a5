# Follows Knative Serving 1.23, net-istio 1.22 and KServe 0.20.
#
# They generate VirtualServices, Services that are aliases for the local gateway, and Gateways for TLS. Each tenant
# still needs knative-serving/knative-ingress-gateway and knative-serving/knative-local-gateway among its `gateways`,
# and its part of Knative's domain among its `hosts`.
#
# The local gateway reaches every tenant's Knative services, so guard those with AuthorizationPolicies.
# With enable-mesh-pod-addressability, net-istio writes subsets and a PASSTHROUGH load balancer. That is not lifted.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: knative}
spec:
  summary: >-
    Lets Knative Serving and KServe route a tenant's services, holds DomainMappings to that tenant's hosts,
    and holds Knative's pod templates to the baseline.
  subjects:
    - {kind: ServiceAccount, namespace: knative-serving, name: controller}
    - {kind: ServiceAccount, namespace: kserve, name: kserve-controller-manager}
    - {kind: ServiceAccount, namespace: kubeflow, name: kserve-controller-manager}
  images:
    - "*/serving/cmd/controller*"
    - "*/net-istio/cmd/controller*"
    - "*/kserve-controller:*"
    - "*/kserve-controller@*"
  owners:
    - Ingress.networking.internal.knative.dev
    - ServerlessService.networking.internal.knative.dev
    - Revision.serving.knative.dev
    - Route.serving.knative.dev
    - InferenceService.serving.kserve.io
  inputs:
    - kinds: [DomainMapping.serving.knative.dev]
      reads: {fields: [$.metadata.name]}
      use: dns
    - kinds: [DomainMapping.serving.knative.dev]
      reads: {fields: [$.spec.ref.namespace]}
      use: namespace
    # The activator stands behind every tenant's Services, and finds the Revision by this header.
    - kinds:
        - VirtualService.networking.istio.io
        - HTTPRoute.gateway.networking.k8s.io
        - GRPCRoute.gateway.networking.k8s.io
      reads:
        fields:
          - $.spec.http[*].headers.request.*
          - $.spec.http[*].route[*].headers.request.*
          - $.spec.rules[*].filters[*].requestHeaderModifier.*
          - $.spec.rules[*].backendRefs[*].filters[*].requestHeaderModifier.*
        keys: [Knative-Serving-Namespace]
      use: namespace
  podTemplates:
    - {kind: Service.serving.knative.dev, field: spec.template}
    - {kind: Configuration.serving.knative.dev, field: spec.template}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: routes}
spec:
  reason: Knative and KServe generate the routes of a tenant's services.
  rules: [zone/unknown-writer]
  match:
    kinds:
      - VirtualService.networking.istio.io
      - DestinationRule.networking.istio.io
      - HTTPRoute.gateway.networking.k8s.io
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: endpoints}
spec:
  reason: A Revision's Service has no selector. Knative lists the Revision's pods, or the activator's, behind it.
  rules: [isolation/endpoints]
  match:
    kinds: [Endpoints, EndpointSlice.discovery.k8s.io]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: timeouts}
spec:
  reason: Their VirtualServices have no timeout. Knative bounds a request itself, by the Revision's timeoutSeconds.
  rules: [route/timeout]
  match: {kinds: [VirtualService.networking.istio.io]}
  fields: ["$.spec.http[*].timeout"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: short-names}
spec:
  reason: A service is routed under each name that resolves to it in the cluster.
  rules: [isolation/host]
  match: {kinds: [VirtualService.networking.istio.io]}
  fields: ["$.spec.hosts[*]"]
  values: ["*.$namespace", "*.$namespace.svc"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: local-gateway-route}
spec:
  reason: KServe sends an InferenceService's requests to its predictor by way of the local gateway.
  rules: [isolation/destination]
  match: {kinds: [VirtualService.networking.istio.io]}
  fields: ["$.spec.http[*].route[*].destination.host"]
  values: ["knative-local-gateway.istio-system.svc.*"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: local-gateway-alias}
spec:
  reason: The Service of a Route or an InferenceService is an alias for the local gateway.
  rules: [isolation/service]
  match: {kinds: [Service]}
  fields: ["$.spec.externalName"]
  values: ["knative-local-gateway.istio-system.svc.*"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: placeholder}
spec:
  reason: Until a Route is ready, its Service is an alias for the Route's public name.
  rules: [isolation/service]
  match:
    kinds: [Service]
    selector:
      matchExpressions: [{key: serving.knative.dev/route, operator: Exists}]
  fields: ["$.spec.externalName"]
  # The default domain-template, and the one that fits a single wildcard certificate.
  values: ["*.$namespace.*", "*-$namespace.*"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: gateways}
spec:
  reason: A Route or a DomainMapping with TLS gets a Gateway of its own.
  rules: [zone/platform, zone/unknown-writer]
  match:
    kinds: [Gateway.networking.istio.io]
    selector:
      matchExpressions: [{key: networking.internal.knative.dev/ingress, operator: Exists}]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: gateway-pods}
spec:
  reason: Its Gateways select the pods of the gateway that Knative is set to use, which no tenant chooses.
  rules: [isolation/gateway]
  match: {kinds: [Gateway.networking.istio.io]}
  fields: ["$.spec.selector"]
  values: ["?*"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: gateway-local-names}
spec:
  reason: With cluster-local-domain-tls, that Gateway serves the service's names in the cluster.
  rules: [isolation/host]
  match:
    kinds: [Gateway.networking.istio.io]
    selector:
      matchExpressions: [{key: networking.internal.knative.dev/ingress, operator: Exists}]
  fields: ["$.spec.servers[*].hosts[*]"]
  values: ["*.$namespace", "*.$namespace.svc", "*.$namespace.svc.cluster.local"]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: wildcard-gateways}
spec:
  reason: Routes that share a wildcard certificate share a Gateway, which has no labels.
  rules: [zone/platform, zone/unknown-writer]
  match:
    kinds: [Gateway.networking.istio.io]
    names: ["wildcard-*"]
  operations: [CREATE, UPDATE]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: autoscaler}
spec:
  reason: Knative's autoscaler creates Services for itself in its own namespace, which may be in the platform zone.
  rules: [zone/platform]
  match:
    kinds: [Service]
    names: ["autoscaler-bucket-*"]
  operations: [CREATE]
