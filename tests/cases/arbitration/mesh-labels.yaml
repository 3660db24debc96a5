defaults: {as: loops/security, kind: Namespace, named: books}
cases:
- name: a second loop need not repeat the mesh label
  old: &enrolled {metadata: {labels: {istio-injection: enabled}}}
  change: {metadata: {labels: {istio-injection: null, scan: weekly}}}
  patched: {metadata: {labels: {istio-injection: enabled}}}
  warn: [zone/platform]
- name: a mesh label that a tenant adds is taken out
  as: books/flux
  old: *enrolled
  change: {metadata: {labels: {istio.io/dataplane-mode: none}}}
  patched: {metadata: {labels: {istio.io/dataplane-mode: null}}}
  warn: [zone/platform]
- name: a tenant still cannot write another's Namespace
  as: books/flux
  named: istio-system
  old: *enrolled
  change: {metadata: {labels: {istio-injection: null}}}
  deny: [zone/platform, zone/tenant]
- name: a new Namespace has nothing to restore from
  object: {metadata: {labels: {istio-injection: disabled}}}
  deny: [zone/platform]
- name: the rest of the zone still denies
  kind: Deployment
  in: istio-system
  named: istiod
  old: {spec: {replicas: 1}}
  change: {spec: {replicas: 2}}
  deny: [zone/platform]
