- apiVersion: demarc.dev/v1
  kind: Mesh
  metadata: {name: unnamed}
  spec: {platform: {authority: security}, precedence: [security, ml]}
- {apiVersion: demarc.dev/v1, kind: Authority, metadata: {name: security}, spec: {}}
- {apiVersion: demarc.dev/v1, kind: Authority, metadata: {name: ml}, spec: {subjects: [{kind: User, name: ml}]}}
- {apiVersion: demarc.dev/v1, kind: Tenant, metadata: {name: books}, spec: {namespaces: [books]}}
- apiVersion: demarc.dev/v1
  kind: Claim
  metadata: {name: callers}
  spec:
    authority: security
    match: {kinds: [NetworkPolicy.networking.k8s.io]}
    fields: ["$.spec.ingress[*].from"]
- apiVersion: demarc.dev/v1
  kind: Claim
  metadata: {name: gpu}
  spec:
    authority: ml
    match: {kinds: [Pod]}
    fields: ["$.spec.tolerations[?@.key=='gpu']"]
- apiVersion: demarc.dev/v1
  kind: Claim
  metadata: {name: model}
  spec:
    authority: ml
    match: {kinds: [Pod]}
    fields: ["$.spec.containers[*].env[?@.name=='MODEL'].value"]
    onCreate: allow
- apiVersion: demarc.dev/v1
  kind: Claim
  metadata: {name: sealed}
  spec:
    authority: security
    match: {kinds: [ConfigMap], names: [sealed]}
    fields: [$]
- apiVersion: demarc.dev/v1
  kind: Claim
  metadata: {name: trial}
  spec:
    authority: ml
    match: {kinds: [ConfigMap], names: [sealed]}
    lifecycle: true
    mode: warn
- apiVersion: demarc.dev/v1
  kind: Claim
  metadata: {name: by-loop}
  spec:
    authority: security
    match: {kinds: [Secret], selector: {matchLabels: {kustomize.toolkit.fluxcd.io/name: security}}}
    fields: [$.data]
- apiVersion: demarc.dev/v1
  kind: Claim
  metadata: {name: secrets}
  spec:
    authority: ml
    match: {kinds: [Secret]}
    lifecycle: true
    annotations: [ml.example.com/*]
