apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: mesh-mtls}
spec:
  authority: security
  match: {kinds: [PeerAuthentication.security.istio.io], namespaces: [istio-system], names: [default]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: gateway-hardening}
spec:
  authority: security
  match: {kinds: [Deployment.apps], namespaces: [edge]}
  fields: [$.spec.template.spec.securityContext]
---
# The zone outranks this.
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: gateway-size}
spec:
  authority: ml
  match: {kinds: [Deployment.apps], namespaces: [edge]}
  fields: [$.spec.replicas]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: revision}
spec:
  authority: security
  match: {kinds: [Namespace], names: [books-canary]}
  labels: [istio.io/rev]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: namespace-labels}
spec:
  authority: platform
  match: {kinds: [Namespace], names: [films]}
  labels: ["*"]
