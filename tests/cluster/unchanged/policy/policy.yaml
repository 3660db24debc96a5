# One of each thing that can make demarc patch or refuse a write that changes nothing.
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: unchanged}
spec:
  platform: {authority: platform, namespaces: [istio-system]}
  precedence: [platform, data]
  provenance: {stamp: true}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec: {subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: data}
spec: {subjects: [{kind: ServiceAccount, namespace: flux-system, name: data}]}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  namespaces: [shop]
  rules:
    route/timeout: {default: 15s}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: web}
spec:
  namespaces: ["web-*"]
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: web}]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: settings}
spec: {authority: data, match: {kinds: [ConfigMap]}, fields: [$.data.size], onConflict: restore}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: replicas}
spec: {authority: data, match: {kinds: [Deployment.apps]}, fields: [$.spec.replicas], when: held}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: tiers}
spec: {authority: platform, match: {kinds: [Pool.compute.example.com]}, labels: [tier]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: trial}
spec: {authority: platform, match: {kinds: [ConfigMap], names: [trial]}, mode: warn}
---
apiVersion: demarc.dev/v1
kind: Rule
metadata: {name: accounts}
spec:
  match: {kinds: [Service], namespaces: ["web-*"]}
  validations:
    - expression: request.userInfo.username.endsWith(':web')
      message: only the loop writes these.
---
apiVersion: demarc.dev/v1
kind: Rule
metadata: {name: growth}
spec:
  match: {kinds: [Deployment.apps]}
  validations:
    - expression: oldObject == null || object.spec.replicas != oldObject.spec.replicas || object.spec.replicas < 3
      message: a large Deployment changes only when it is scaled.
