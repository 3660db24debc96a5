apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: whole}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [whole, "whole-*"]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: whole-restored}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [restored]}
  onConflict: restore
  except: {fields: [$.spec.note]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: kept}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [kept]}
  lifecycle: true
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: kept-labels}
spec:
  authority: security
  match: {kinds: [Widget.example.com], names: [kept]}
  labels: ["*"]
  except: {labels: [note]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: contents}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [contents]}
  fields: [$]
  lifecycle: false
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: contested-high}
spec:
  authority: security
  match: {kinds: [Widget.example.com], names: [contested]}
  lifecycle: true
  onConflict: deny
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: contested-low}
spec:
  authority: ml
  match: {kinds: [Widget.example.com], names: [contested]}
  lifecycle: true
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: replicas}
spec:
  authority: data
  match: {kinds: [Deployment.apps, Widget.example.com], names: [steady]}
  fields: [$.spec.replicas]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: replicas-strict}
spec:
  authority: data
  match: {kinds: [StatefulSet.apps]}
  fields: [$.spec.replicas]
  onConflict: deny
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: pod-security}
spec:
  authority: security
  match: {kinds: [Namespace], namespaces: ["books*", edge]}
  labels: ["pod-security.kubernetes.io/*"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: namespace}
spec:
  authority: data
  match: {kinds: [Namespace], names: [lake]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: timeouts}
spec:
  authority: platform
  match: {kinds: [VirtualService.networking.istio.io], namespaces: [books, films]}
  fields: ["$.spec.http[*].timeout"]
  onConflict: deny
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: retries}
spec:
  authority: ml
  match: {kinds: [VirtualService.networking.istio.io], namespaces: [books]}
  fields: ["$.spec.http[*].retries"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: exports}
spec:
  authority: platform
  match: {kinds: [ServiceEntry.networking.istio.io], namespaces: [films]}
  fields: [$.spec.exportTo]
  onConflict: deny
