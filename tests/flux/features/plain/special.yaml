apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: item, namespace: elsewhere}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: paused, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ignored, labels: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: local, annotations: {config.kubernetes.io/local-config: 'true'}}
