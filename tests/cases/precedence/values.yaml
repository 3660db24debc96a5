defaults:
  kind: ConfigMap
  in: books
  before:
  - &data {as: loops/data, loop: Kustomization loops/data, object: {data: {pool: "20"}}}
  as: books/flux
  loop: Kustomization books/apps
cases:
- name: the first loop stores its manifest as it is
  before: []
  object: {data: {pool: "50"}}
- name: the higher team's value stays
  object: {data: {pool: "50", cache: "on"}}
  warn: [ownership/unclaimed]
  patched: {data: {pool: "20"}}
- name: the higher team's value replaces a lower team's
  before:
  - {as: books/flux, loop: Kustomization books/apps, object: {data: {pool: "50"}}}
  as: loops/data
  loop: Kustomization loops/data
  object: {data: {pool: "20"}}
- name: a person releases a team's values, and the annotation is not stored
  loop: null
  change: {metadata: {annotations: {demarc.dev/release: data}}}
  patched: {metadata: {annotations: {demarc.dev/release: null}}}
- name: two teams that agree are not warned
  object: {data: {pool: "20"}}
- name: a value that the shared field manager would prune is put back without a warning
  object: {data: {cache: "on"}}
  patched: {data: {pool: "20"}}
- name: a value goes when its loop drops it
  before:
  - *data
  - {as: books/flux, loop: Kustomization books/apps, object: {data: {cache: "on"}}}
  object: {data: {pool: "20"}}
- name: a value is free once the higher team has dropped it
  before:
  - *data
  - {as: books/flux, loop: Kustomization books/apps, object: {data: {pool: "50"}}}
  - {as: loops/data, loop: Kustomization loops/data, object: {data: {user: orders}}}
  object: {data: {pool: "50", user: orders}}
- name: an Application prunes nothing of Flux's, and gives way too
  before:
  - {as: loops/data, loop: Kustomization loops/data, object: {data: {pool: "20", user: orders}}}
  loop: Application argocd/books
  object: {data: {pool: "50"}}
  warn: [ownership/unclaimed]
  patched: {data: {pool: "20"}}
- name: a HelmRelease gives way to an Application of a higher team
  before:
  - {as: loops/data, loop: Application argocd/data, object: {data: {pool: "20"}}}
  loop: HelmRelease books/web
  object: {data: {pool: "50"}}
  warn: [ownership/unclaimed]
  patched: {data: {pool: "20"}}
- name: a claim outranks precedence
  before:
  - {as: books/flux, loop: Kustomization books/apps, object: {data: {theme: dark}}}
  as: loops/security
  loop: Kustomization loops/security
  object: {data: {theme: light}}
  warn: [ownership/field]
  patched: {data: {theme: dark}}
- name: a hand edit is not put back
  as: books/developer
  change: {data: {pool: "99"}}
- name: a hand edit pins nothing
  before: []
  old: {data: {pool: "99"}}
  object: {data: {pool: "50"}}
- name: a Secret's stringData is its data
  kind: Secret
  before:
  - {as: loops/data, loop: Kustomization loops/data, object: {stringData: {user: orders}}}
  object: {data: {user: Ym9va3M=}}
  warn: [ownership/unclaimed]
  patched: {data: {user: b3JkZXJz}}
- name: the last write wins on a kind that no Claim names
  kind: ServiceAccount
  before:
  - {as: loops/data, loop: Kustomization loops/data, object: {automountServiceAccountToken: false}}
  object: {automountServiceAccountToken: true}
