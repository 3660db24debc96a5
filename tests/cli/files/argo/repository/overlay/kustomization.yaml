resources: [../base]
components: [../components/listed]
namePrefix: own-
commonLabels: {tier: own}
replicas: [{name: web, count: 2}]
images:
  - {name: web, newName: example/web, newTag: "1"}
  - {name: proxy, newName: example/proxy, newTag: "1"}
  - {name: job, newName: example/job, newTag: "1"}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec: {template: {spec: {initContainers: [{name: a, image: proxy}, {name: b, image: job}, {name: c, image: init}]}}}
