apiVersion: v2
name: demarc
description: An admission webhook that decides who may change what in a shared Istio mesh
type: application
version: 0.2.0
appVersion: 0.2.0
# The registration uses matchConditions.
kubeVersion: ">=1.30.0-0"
keywords: [admission, istio, gitops, multi-tenancy]
