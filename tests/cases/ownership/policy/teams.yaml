apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: test}
spec:
  platform: {authority: platform, namespaces: [edge]}
  precedence: [security, platform, data, ml]
  enrollment: [{istio-injection: enabled}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: security}
spec:
  contact: "#security"
  repository: https://git.example.com/security
  subjects: [{kind: ServiceAccount, namespace: loops, name: security}, {kind: Group, name: security}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  contact: "#platform"
  repository: https://git.example.com/platform
  subjects: [{kind: ServiceAccount, namespace: loops, name: platform}, {kind: Group, name: platform}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: data}
spec:
  contact: "#data"
  repository: https://git.example.com/data
  subjects: [{kind: ServiceAccount, namespace: loops, name: data}, {kind: Group, name: data}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: ml}
spec:
  contact: "#ml"
  repository: https://git.example.com/ml
  subjects: [{kind: ServiceAccount, namespace: loops, name: ml}, {kind: Group, name: ml}]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: books}
spec:
  namespaces: [books, "books-*"]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: films}
spec:
  namespaces: [films]
  rules: {route/timeout: {default: 10s}, isolation/export: {default: private}}
  egress: [api.partner.example]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: on-call}
spec:
  reason: Incidents.
  rules: ["ownership/*"]
  subjects: [{kind: Group, name: on-call}]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: restorer}
spec:
  reason: Recreates objects from a backup.
  rules: [ownership/lifecycle]
  subjects: [{kind: User, name: restorer}]
  operations: [CREATE]
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: migration}
spec:
  reason: Over.
  rules: ["ownership/*"]
  subjects: [{kind: User, name: migrator}]
  expires: 2020-01-01
