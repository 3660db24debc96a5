# A writer that acts as books alone is refused in billing; an unknown one is not.
defaults: {in: billing, kind: ConfigMap, object: {data: {a: b}}}
cases:
- name: a service account subject takes a glob
  as: flux-system/books-apps
  deny: [zone/tenant]
- name: the same name in another namespace is unknown
  as: tools/books-apps
- name: a user subject takes a glob
  as: {user: developer@books.example}
  deny: [zone/tenant]
- name: a user that the glob misses is unknown
  as: {user: developer@books.example.org}
- name: a group subject matches any of the writer's groups
  as: {user: developer, groups: [staff, books-team]}
  deny: [zone/tenant]
- name: a user named like a group is not in it
  as: {user: books-team}
- name: a service account acts as the tenant of its namespace
  as: books-pr-3/default
  deny: [zone/tenant]
- name: a writer acts as every tenant that it matches
  as: {user: developer@books.example, groups: [billing-team]}
- name: a writer that is also an Authority is not confined
  as: {user: developer@books.example, groups: [security-team]}
- name: a member of the platform's group is the platform
  as: {user: operator, groups: [mesh-admins]}
  in: edge
  named: istio
- name: the masters group is nobody special
  as: {user: admin, groups: ["system:masters"]}
  in: edge
  named: istio
  deny: [zone/platform]
- name: labels and field managers grant nothing
  as: {user: admin}
  in: edge
  named: istio
  object:
    metadata:
      labels: {kustomize.toolkit.fluxcd.io/name: platform, kustomize.toolkit.fluxcd.io/namespace: flux-system}
      managedFields: [{manager: platform, operation: Apply}]
  deny: [zone/platform]
