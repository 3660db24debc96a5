# For a cluster with no policy. The Tenant enforces its own rules, so other workloads there are only audited.
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: demarc-e2e}
spec:
  rootNamespace: ${E2E_ISTIO_NAMESPACE}
  platform: {authority: platform}
  precedence: [platform]
  provenance: {stamp: true}
  rules:
    "*": {mode: audit}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  subjects: [{kind: ServiceAccount, namespace: demarc-e2e-platform, name: platform}]
