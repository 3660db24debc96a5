# For a cluster with no policy. The Tenant enforces its own rules, so other workloads there are only audited.
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: demarc-e2e}
spec:
  rootNamespace: ${E2E_ISTIO_NAMESPACE}
  platform: {authority: platform, namespaces: [demarc-e2e-platform], onConflict: restore}
  precedence: [security, platform, autoscaler]
  enrollment: [${ENROLLMENT}]
  unclaimed: precedence
  diffAccounts: [{kind: ServiceAccount, namespace: "${E2E_ARGO_NAMESPACE}", name: argocd-application-controller}]
  provenance: {stamp: true, argoNamespace: "${E2E_ARGO_NAMESPACE}"}
  rules:
    "*": {mode: audit}
    "ownership/*": {mode: enforce}
    zone/platform: {mode: enforce}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  subjects: [{kind: ServiceAccount, namespace: demarc-e2e-platform, name: platform}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: security}
spec:
  subjects: [{kind: ServiceAccount, namespace: demarc-e2e-platform, name: security}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: autoscaler}
spec:
  subjects: [{kind: ServiceAccount, namespace: kube-system, name: horizontal-pod-autoscaler}]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: replicas}
spec:
  authority: autoscaler
  match: {kinds: [Deployment.apps], namespaces: [demarc-e2e-shared]}
  fields: [$.spec.replicas]
  when: held
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: weights}
spec:
  authority: security
  match: {kinds: [VirtualService.networking.istio.io], namespaces: [demarc-e2e-shared], names: [split]}
  fields: ["$.spec.http[*].route[*].weight"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: pods}
spec:
  authority: security
  match: {kinds: [ResourceQuota], namespaces: [demarc-e2e-shared]}
  fields: [$.spec.hard.pods]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: blocked}
spec:
  authority: security
  match: {kinds: [AuthorizationPolicy.security.istio.io], namespaces: [demarc-e2e-shared], names: [blocked]}
