defaults: {as: flagger/flagger, in: books, kind: VirtualService}
cases:
  - name: a controller's change to a claimed value is refused, since it would undo a patch
    old: &generated
      metadata: &owned {ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, uid: "1", controller: true}]}
      spec: &even {hosts: [web], http: [{timeout: 5s, route: [{destination: {host: a}, weight: 50}, {destination: {host: b}, weight: 50}]}]}
    change: &shifted
      spec: {http: [{timeout: 5s, route: [{destination: {host: a}, weight: 90}, {destination: {host: b}, weight: 10}]}]}
    deny: [ownership/field]
    says: [Set it in "Canary web"]
  - name: a person's change to a generated object is put back
    as: {user: developer}
    old: *generated
    change: *shifted
    warn: [ownership/field]
    patched: {spec: *even}
  - name: an object with an owner that does not control it is patched
    old:
      metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: web, uid: "1"}]}
      spec: *even
    change: *shifted
    warn: [ownership/field]
    patched: {spec: *even}
  - name: a generated object gets no default for exportTo
    in: music
    kind: DestinationRule
    object: {metadata: *owned, spec: {host: api.example.com}}
    deny: [isolation/export spec.exportTo]
    says: [Set it in "Canary web"]
  - name: a route that a controller has adopted gets no default timeout
    in: music
    object:
      metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}
      spec: &untimed {hosts: [web], http: [{route: [{destination: {host: web}}]}]}
    deny: [route/timeout]
    says: [its controller's settings]
  - name: a route of Flux's that is only suspended gets one
    in: music
    object:
      metadata:
        annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}
        labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: music}
      spec: *untimed
    warn: [route/timeout]
    patched: {spec: {http: [{timeout: 15s, route: [{destination: {host: web}}]}]}}
