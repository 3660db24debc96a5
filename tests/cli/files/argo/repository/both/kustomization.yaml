resources: [listed.yaml]
