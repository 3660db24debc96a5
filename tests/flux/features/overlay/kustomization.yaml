namespace: own
namePrefix: own-
resources: [../base/widget.yaml, unwanted.yaml]
images: [{name: web, newName: registry.example/web, newTag: '1'}]
patches: [{target: {kind: Widget}, patch: '- {op: replace, path: /spec/size, value: 2}'}]
configMapGenerator: [{name: generated, literals: [a=b]}]
