defaults: {kind: Deployment, in: books, as: books/flux, loop: Kustomization books/apps}
cases:
- name: each team keeps its entries in a list that is merged by key
  before:
  - as: loops/security
    loop: Kustomization loops/security
    spec: {template: {spec: {containers: [&scanner {name: scanner, image: "scanner:1"}]}}}
  spec: {template: {spec: {containers: [&app {name: app, image: "app:1"}]}}}
  patched: {spec: {template: {spec: {containers: [*app, *scanner]}}}}
- name: a probe is one value
  before:
  - as: loops/security
    loop: Kustomization loops/security
    spec: {template: {spec: {containers: [&probed {name: app, livenessProbe: {httpGet: {port: 80}}}]}}}
  spec: {template: {spec: {containers: [{name: app, livenessProbe: {exec: {command: [check]}}}]}}}
  warn: [ownership/unclaimed]
  patched: {spec: {template: {spec: {containers: [*probed]}}}}
- name: a custom kind's list is one value
  apiVersion: ml.example.com/v1
  kind: Corpus
  before:
  - {as: loops/data, loop: Kustomization loops/data, spec: {sources: [{name: novels}]}}
  spec: {sources: [{name: poems}]}
  warn: [ownership/unclaimed]
  patched: {spec: {sources: [{name: novels}]}}
- name: claimed weights stay with their destinations in the higher team's order
  kind: VirtualService
  before:
  - as: books/flux
    loop: Kustomization books/apps
    spec:
      hosts: [web]
      http: [{timeout: 5s, route: [&old {destination: {host: old}, weight: 90}, &new {destination: {host: new}, weight: 10}]}]
  as: loops/security
  loop: Kustomization loops/security
  spec:
    hosts: [web]
    http: [{timeout: 5s, route: [{destination: {host: new}, weight: 50}, {destination: {host: old}, weight: 50}]}]
  warn: [ownership/field]
  patched: {spec: {http: [{timeout: 5s, route: [*new, *old]}]}}
- name: two spellings of one quantity are no dispute
  before:
  - as: loops/data
    loop: Kustomization loops/data
    spec: {template: {spec: {volumes: [{name: scratch, emptyDir: {sizeLimit: 2Gi}}]}}}
  spec: {template: {spec: {volumes: [{name: scratch, emptyDir: {sizeLimit: 2048Mi}}]}}}
