apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: size}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [sized]}
  fields: [$.spec.size, $.spec.disk.class]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: size-strict}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [strict]}
  fields: [$.spec.size]
  onConflict: deny
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: strict-colour}
spec:
  authority: ml
  match: {kinds: [Widget.example.com], names: [strict]}
  fields: [$.spec.colour]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: marks}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [marked]}
  labels: ["data.example.com/*", tier]
  annotations: ["backup.example.com/*"]
  except: {labels: [data.example.com/note], annotations: [backup.example.com/last]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: ranked-high}
spec:
  authority: security
  match: {kinds: [Widget.example.com], names: [ranked]}
  fields: [$.spec.tls]
  except: {fields: [$.spec.tls.secret]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: ranked-middle}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [ranked]}
  fields: [$.spec]
  except: {fields: [$.spec.free]}
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: ranked-tenant}
spec:
  authority: books
  match: {kinds: [Widget.example.com], names: [ranked], namespaces: [books]}
  fields: [$.spec.size, $.spec.free.title]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: ranked-neighbour}
spec:
  authority: films
  match: {kinds: [Widget.example.com], names: [ranked], namespaces: [films]}
  fields: [$.spec.free.title]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: twice-lenient}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [twice]}
  fields: [$.spec]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: twice-strict}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [twice]}
  fields: [$.spec.size]
  onConflict: deny
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: first-value}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [seeded]}
  fields: [$.spec.size, "$.spec.parts[*].limit"]
  onCreate: allow
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: every-limit}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [listed]}
  fields: ["$.spec.parts[*].limit", "$.spec.pools.*.limit"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: one-entry}
spec:
  authority: ml
  match: {kinds: [Widget.example.com], names: [filtered]}
  fields: ["$.spec.parts[?@.name=='gpu']", "$.spec.ports[?@.port==443].tls"]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: whole-list}
spec:
  authority: data
  match: {kinds: [Widget.example.com], names: [ordered]}
  fields: [$.spec.parts]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: gold}
spec:
  authority: data
  match: {kinds: [Gadget.example.com], selector: {matchLabels: {tier: gold}}}
  fields: [$.spec.size]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: unless-scratch}
spec:
  authority: ml
  match: {kinds: [Gizmo.example.com], selector: {matchExpressions: [{key: scratch, operator: DoesNotExist}]}}
  fields: [$.spec.size]
  onConflict: deny
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: previews}
spec:
  authority: data
  match: {kinds: [ConfigMap], namespaces: ["books-*"], names: ["db-*"]}
  fields: ["$.data['pool.size']", "$.data['a/b~c']"]
