apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: demarc-system
resources: [namespace.yaml, release.yaml]

# After each change to ../policy, run this here and commit both:
#
#   demarc registration --policy ../policy --output helm-values --failure-policy Ignore >policy-values.yaml
#
# The ConfigMap's name holds a hash of that file, so the HelmRelease changes with it and is upgraded at once.
configMapGenerator:
  - name: demarc-values
    files: [values.yaml=policy-values.yaml]
configurations: [name-reference.yaml]
