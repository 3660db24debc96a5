defaults: {as: books/flux, in: books, apiVersion: example.com/v1, kind: Widget, named: ranked}
cases:
- name: the highest claim's owner writes inside a lower claim
  as: loops/security
  old: &ranked {spec: {size: 1, tls: {min: "1.3", secret: a}, free: {title: a, note: a}}}
  change: {spec: {tls: {min: "1.2"}}}
- name: the lower owner keeps only the rest
  as: loops/data
  old: *ranked
  change: {spec: {size: 2, tls: {min: "1.0"}}}
  patched: {spec: {tls: {min: "1.3"}}}
  warn: [ownership/field]
- name: rank is no licence
  as: loops/security
  old: *ranked
  change: {spec: {size: 2}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: what the higher claim excepts falls to the lower
  as: loops/data
  old: *ranked
  change: {spec: {tls: {secret: b}}}
- name: the higher owner keeps out of what it excepts
  as: loops/security
  old: *ranked
  change: {spec: {tls: {secret: b}}}
  patched: {spec: {tls: {secret: a}}}
  warn: [ownership/field]
- name: removing a shared parent removes only the writer's part
  as: loops/security
  old: *ranked
  change: {spec: {tls: null}}
  patched: {spec: {tls: {secret: a}}}
  warn: [ownership/field]
- name: a tenant ranks below every authority
  old: *ranked
  change: {spec: {size: 2}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: a tenant writes what only it claims
  old: *ranked
  change: {spec: {free: {title: b}}}
- name: a tenant's claim holds against the highest authority
  as: loops/security
  old: *ranked
  change: {spec: {free: {title: b, note: b}}}
  patched: {spec: {free: {title: a}}}
  warn: [ownership/field]
- name: level claims in two namespaces do not meet
  as: films/flux
  in: films
  old: *ranked
  change: {spec: {free: {title: b}}}
- name: a creator may not set a higher claim's value
  as: loops/data
  spec: {size: 1, tls: {min: "1.0"}}
  deny: [ownership/field spec.tls.min]
  says: [ranked-high]
- name: of one owner's claims, the one that denies decides
  named: twice
  old: *ranked
  change: {spec: {size: 2}}
  deny: [ownership/field spec.size]
  says: [twice-strict]
- name: outside their overlap the other restores
  named: twice
  old: *ranked
  change: {spec: {colour: red}}
  patched: {spec: {colour: null}}
  warn: [ownership/field]
- name: a zone's denial is the whole answer
  as: films/flux
  named: twice
  old: *ranked
  change: {spec: {size: 2}}
  deny: [zone/tenant]
