namePrefix: built-
resources: [a.yaml]
