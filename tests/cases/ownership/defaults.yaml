defaults: {as: films/flux, in: films, kind: VirtualService}
cases:
- name: a default timeout is no conflict
  spec: {hosts: [web], http: [&bare {name: main, route: &to [{destination: {host: web}}]}]}
  patched: &filled {spec: {hosts: [web], http: [{name: main, timeout: 10s, route: *to}]}}
  warn: [route/timeout]
- name: nor is it when the manifest is applied again
  old: *filled
  change: {spec: {http: [*bare]}}
  patched: *filled
  warn: [route/timeout]
- name: another timeout is
  spec: {hosts: [web], http: [&slow {name: main, timeout: 20s, route: *to}]}
  deny: ["ownership/field spec.http[0].timeout"]
- name: the default does not replace the owner's value
  old: {spec: {hosts: [web], http: [*slow]}}
  change: {spec: {http: [*bare]}}
  deny: ["ownership/field spec.http[0].timeout"]
- name: a default exportTo is no conflict
  kind: ServiceEntry
  spec: {hosts: [api.partner.example], resolution: DNS}
  patched: {spec: {exportTo: ["."]}}
  warn: [isolation/export]
- name: claims and content rules are reported together
  spec: {hosts: [web.books.svc.cluster.local], http: [*slow]}
  deny: [ownership/field, isolation/host]
- name: the revision label of a mesh object goes with the highest claim
  as: loops/platform
  in: books
  old: *filled
  change: &revision {metadata: {labels: {istio.io/rev: none}}}
- name: and not with a lower one
  as: loops/ml
  in: books
  old: *filled
  change: *revision
  deny: ["ownership/field metadata.labels[istio.io/rev]"]
- name: on other kinds it is free
  apiVersion: example.com/v1
  kind: Widget
  named: sized
  old: {spec: {size: 1}}
  change: *revision
