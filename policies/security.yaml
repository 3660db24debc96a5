# yaml-language-server: $schema=../schema/policy.json
#
# The security team, first in precedence, and its Claims. A Claim gives one Authority part or
# all of the objects that it matches: nobody else may add, alter or remove what it covers.
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: security
spec:
  contact: "#security"
  repository: https://git.example.com/security/baseline
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: security}
---
# A part of objects that other loops write too. Such a claim restores: another loop's value is
# replaced with the old one, with a warning, and the rest of its write lands.
apiVersion: demarc.dev/v1
kind: Claim
metadata:
  name: pod-security
spec:
  authority: security
  match: {kinds: [Namespace]}
  labels: ["pod-security.kubernetes.io/*"]
---
# No part is named, so this is the whole object, with its creation and deletion. Such a claim
# denies. It covers its selector's label too, so nobody else can take that off or put it on.
apiVersion: demarc.dev/v1
kind: Claim
metadata:
  name: network-baseline
spec:
  authority: security
  match:
    kinds: [NetworkPolicy.networking.k8s.io]
    selector:
      matchLabels: {security.example.com/baseline: "true"}
