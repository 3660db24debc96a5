# A test picks its claim by the name that it gives its object.
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: pod-security}
spec:
  authority: security
  match: {kinds: [Namespace]}
  labels: ["pod-security.kubernetes.io/*"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: cost-labels}
spec:
  authority: platform
  match: {kinds: [Namespace]}
  labels: ["platform.example.com/*"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: data-labels}
spec:
  authority: data
  match: {kinds: [Namespace]}
  labels: ["data.example.com/*"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: audit-label}
spec:
  authority: security
  match: {kinds: [Namespace, Service], names: ["strict-*"]}
  labels: [audited]
  onConflict: deny
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: hardening}
spec:
  authority: security
  match: {kinds: [Deployment.apps], namespaces: [shop, "shop-pr-*"], names: ["hardened-*"]}
  fields: ["$.spec.template.spec.containers[*].securityContext"]
  onCreate: allow
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: capacity}
spec:
  authority: platform
  match: {kinds: [Deployment.apps, Corpus.ml.example.com], namespaces: [shop, "shop-pr-*"], names: ["restored-*"]}
  fields: [$.spec.replicas]
  annotations: [tier]
  onCreate: allow
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: fixed-capacity}
spec:
  authority: platform
  match: {kinds: [Deployment.apps, Corpus.ml.example.com], namespaces: [shop, "shop-pr-*"], names: ["denied-*"]}
  fields: [$.spec.replicas]
  onCreate: allow
  onConflict: deny
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: shared-settings}
spec:
  authority: data
  match: {kinds: [ConfigMap], names: ["shared-*"]}
  fields: [$.data.limit]
  onCreate: allow
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: watched-settings}
spec:
  authority: data
  match: {kinds: [ConfigMap], names: ["watched-*"]}
  fields: [$.data.limit]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: tracked-settings}
spec:
  authority: data
  match: {kinds: [ConfigMap], names: ["tracked-*"]}
  lifecycle: true
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: locked-settings}
spec:
  authority: data
  match: {kinds: [ConfigMap], names: ["locked-*"]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: locked-corpora}
spec:
  authority: ml
  match: {kinds: [Corpus.ml.example.com], names: ["locked-*"]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: locked-workloads}
spec:
  authority: platform
  match: {kinds: [Deployment.apps], namespaces: [shop, "shop-pr-*"], names: ["locked-*"]}
  lifecycle: true
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: pools}
spec:
  authority: ml
  match: {kinds: [Pool.compute.example.com]}
  lifecycle: true
  fields: [$.spec.gpus]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: priorities}
spec:
  authority: platform
  match: {kinds: [PriorityClass.scheduling.k8s.io], names: ["locked-*"]}
