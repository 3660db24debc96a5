# Every way in which demarc patches an object is on.
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: cost}
spec:
  platform: {authority: platform}
  precedence: [platform]
  unclaimed: precedence
  provenance: {stamp: true}
  rules:
    isolation/cost: {mode: enforce}
    route/timeout: {default: 15s}
    isolation/export: {default: private}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec: {}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec: {namespaces: [shop], hosts: ["*.shop.example.com"]}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: payments}
spec: {namespaces: [payments]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: widgets}
spec:
  authority: platform
  match: {kinds: [Widget.example.com]}
  fields: [$.spec.claimed]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: weights}
spec:
  authority: platform
  match: {kinds: [VirtualService.networking.istio.io], namespaces: [shop]}
  fields: ["$.spec.http[*].route[*].weight"]
---
apiVersion: demarc.dev/v1
kind: Rule
metadata: {name: parts}
spec:
  match: {kinds: [Gadget.example.com]}
  validations:
  - {expression: has(object.spec.parts), message: A gadget has parts.}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: replicas}
spec:
  authority: platform
  match: {kinds: [Deployment.apps], names: [web]}
  fields: [$.spec.replicas]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: search}
spec: {namespaces: [search]}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: mail}
spec: {namespaces: [mail]}
