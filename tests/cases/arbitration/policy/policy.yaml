apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: test}
spec:
  platform: {authority: platform, onConflict: restore}
  enrollment: [{istio-injection: enabled}]
  precedence: [platform, security, autoscaler, rollouts]
  rules: {route/subsets: {mode: "off"}}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec: {subjects: [{kind: ServiceAccount, namespace: loops, name: platform}]}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: security}
spec: {subjects: [{kind: ServiceAccount, namespace: loops, name: security}]}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: autoscaler}
spec: {subjects: [{kind: ServiceAccount, namespace: kube-system, name: horizontal-pod-autoscaler}]}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: rollouts}
spec: {subjects: [{kind: ServiceAccount, namespace: loops, name: rollouts}]}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: books}
spec: {namespaces: [books, "books-*"]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: weights}
spec:
  authority: rollouts
  match: {kinds: [VirtualService.networking.istio.io, HTTPRoute.gateway.networking.k8s.io], namespaces: [books]}
  fields: ["$.spec.http[*].route[*].weight", "$.spec.rules[*].backendRefs[*].weight"]
  onCreate: allow
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: replicas}
spec:
  authority: autoscaler
  match: {kinds: [Deployment.apps], namespaces: [books], names: [scaled]}
  fields: [$.spec.replicas]
  onCreate: allow
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: routes}
spec:
  authority: security
  match: {kinds: [VirtualService.networking.istio.io], names: [guarded]}
  fields: ["$.spec.http[*]"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: mounts-and-ports}
spec:
  authority: security
  match: {kinds: [Deployment.apps, Service], names: [keyed]}
  fields:
    - $.spec.template.spec.containers[*].volumeMounts[*].readOnly
    - $.spec.template.spec.containers[*].ports[*].hostIP
    - $.spec.template.spec.hostAliases[*].hostnames
    - $.spec.template.spec.topologySpreadConstraints[*].maxSkew
    - $.spec.ports[*].targetPort
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: music}
spec:
  namespaces: [music]
  egress: [api.example.com]
  rules: {route/timeout: {default: 15s}, isolation/export: {default: private}}
