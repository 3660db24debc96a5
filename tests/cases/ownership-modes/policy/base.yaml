apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: test}
spec:
  platform: {authority: platform, namespaces: [edge]}
  precedence: [security, platform, data]
  rules: {ownership/lifecycle: {mode: warn}}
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
kind: Tenant
metadata: {name: books}
spec:
  namespaces: [books]
  rules: {"*": {mode: "off"}}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: warned}
spec:
  authority: security
  match: {kinds: [Widget.example.com], names: [warned, layered]}
  fields: [$.spec.size]
  mode: warn
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: audited}
spec:
  authority: security
  match: {kinds: [Widget.example.com], names: [audited, layered]}
  fields: [$.spec.colour]
  mode: audit
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: idle}
spec:
  authority: security
  match: {kinds: [Widget.example.com], names: [idle, layered]}
  fields: [$.spec.shape]
  mode: "off"
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: beneath}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [layered]}
  fields: [$.spec]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: inherits}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [inherits]}
  lifecycle: true
  fields: [$.spec.size]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: overrides}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [overrides]}
  lifecycle: true
  mode: enforce
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: trial-in-zone}
spec:
  authority: security
  match: {kinds: [Service], namespaces: [edge], names: [trial]}
  mode: warn
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: idle-in-zone}
spec:
  authority: security
  match: {kinds: [Service], namespaces: [edge], names: [idle]}
  mode: "off"
