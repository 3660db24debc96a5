# Tells kustomize that a HelmRelease names ConfigMaps.
nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - {kind: HelmRelease, path: spec/valuesFrom/name}
