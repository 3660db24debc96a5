# yaml-language-server: $schema=../schema/policy.json
#
# Start here. This folder is one policy: demarc reads every .yaml file in it, and
# how the documents are split into files means nothing.
#
#   mesh.yaml          the platform zone, and settings for everyone
#   platform.yaml      the team that runs the platform zone
#   security.yaml      a team with Claims on labels and on whole objects
#   data.yaml          a team that shares objects with two others
#   ml.yaml            a team with Claims on single fields
#   shop.yaml          a tenant whose mistakes are refused
#   payments.yaml      a tenant whose omissions are filled in
#   cases.yaml         writes and their verdicts, for `demarc test`
#
# After an edit, run `demarc lint --policy policies` and `demarc test --policy policies`.
# `demarc explain` lists the rules,
# and `demarc who` says who owns an object or a field.
apiVersion: demarc.dev/v1
kind: Mesh
metadata:
  name: starter
spec:
  # Both must agree with Istio's own settings. These are the defaults.
  rootNamespace: istio-system
  clusterDomain: cluster.local

  # The platform zone. Only this Authority may change mesh configuration, Deployments,
  # DaemonSets and Services here. A cluster admin may not.
  platform:
    authority: platform
    namespaces: [istio-system, istio-ingress, istio-egress]
    # A loop that leaves out a Namespace's mesh labels has them put back, instead of being refused.
    onConflict: restore

  # Every Authority, highest first. Where claims overlap, the higher one owns the value.
  # Tenants rank below them all.
  precedence: [security, platform, data, ml]

  # Where loops share an object, each keeps the unclaimed fields that it alone declares, and the
  # higher team's value stays where they differ. Without this, they undo each other for ever.
  unclaimed: precedence

  # Whoever is on call is never refused, even while demarc is down. Each such write is recorded and alerted on.
  breakGlass: [{kind: Group, name: on-call}]

  # Operators whose usual writes are allowed, and no others. `demarc explain integrations` lists them all.
  # Keep only those that you run: whoever may create a Velero Restore can create any missing object.
  integrations: [cert-manager, velero, istio-cni, calico]

  # A tenant's Namespace must carry one of these label sets, or its pods get no proxy.
  # Name each installed revision or tag: a glob would also admit one that does not exist.
  enrollment:
    - {istio-injection: enabled}
    - {istio.io/rev: default}

  # With this and `serve --cluster`, each mesh object says which commit wrote it,
  # and `demarc drift` can tell a hand edit.
  # provenance: {stamp: true}

  # Rules are on without being listed. List one to set a parameter, or a mode:
  # enforce, warn, audit or off. A Tenant can override these for its own namespaces.
  rules:
    route/timeout: {max: 5m}
    # How Istio is installed. These are its defaults, and hold where you set nothing.
    # `demarc doctor` says when your cluster differs.
    # isolation/gateway: {selectorScope: mesh}
    # isolation/host: {ingressControllerMode: STRICT}
    # baseline/egress: {meshConfigMode: ALLOW_ANY}
    # baseline/capture: {cni: absent, platform: other}
