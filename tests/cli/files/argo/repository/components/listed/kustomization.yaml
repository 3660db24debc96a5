apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator: [{name: listed, literals: [from=component]}]
