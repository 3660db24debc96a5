defaults: {as: books/flux, in: books, kind: Deployment, named: keyed}
cases:
  - name: two mounts of one volume change places, and keep their values
    old: &mounts
      spec: {template: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /a, readOnly: true}, {name: data, mountPath: /b}]}]}}}
    change:
      spec: {template: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /b}, {name: data, mountPath: /a, readOnly: true}]}]}}}
  - name: a value is put back on the mount of its path
    old: *mounts
    change:
      spec: {template: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /b, readOnly: true}, {name: data, mountPath: /a}]}]}}}
    warn: [ownership/field]
    patched:
      spec: {template: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /b}, {name: data, mountPath: /a, readOnly: true}]}]}}}
  - name: a lone mount whose path is edited keeps its value
    old: *mounts
    change:
      spec: {template: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /c}, {name: data, mountPath: /b}]}]}}}
    warn: [ownership/field]
    patched:
      spec: {template: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /c, readOnly: true}, {name: data, mountPath: /b}]}]}}}
  - name: two mounts that are both edited are not guessed at
    old: *mounts
    change:
      spec: {template: {spec: {containers: [{name: app, volumeMounts: [{name: data, mountPath: /d}, {name: data, mountPath: /c}]}]}}}
    deny: [ownership/field]
    says: [not clear which]
  - name: a container's port is known by its number and protocol, which is TCP unless it is given
    old:
      spec: {template: {spec: {containers: [{name: app, ports: [{containerPort: 53, protocol: TCP, hostIP: 127.0.0.1}, {containerPort: 53, protocol: UDP}]}]}}}
    change:
      spec: {template: {spec: {containers: [{name: app, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53}]}]}}}
    warn: [ownership/field]
    patched:
      spec: {template: {spec: {containers: [{name: app, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53, hostIP: 127.0.0.1}]}]}}}
  - name: host aliases and spread constraints change places, and keep their values
    old:
      spec:
        template:
          spec:
            hostAliases: [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.2, hostnames: [b]}]
            topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1}, {topologyKey: node, maxSkew: 2}]
    change:
      spec:
        template:
          spec:
            hostAliases: [{ip: 10.0.0.2, hostnames: [b]}, {ip: 10.0.0.1, hostnames: [a]}]
            topologySpreadConstraints: [{topologyKey: node, maxSkew: 2}, {topologyKey: zone, maxSkew: 1}]
  - name: a Service's nameless port keeps its target when another is put before it
    kind: Service
    old: {spec: {ports: [{port: 80, targetPort: 8080}]}}
    change: {spec: {ports: [{name: tls, port: 443}, {name: http, port: 80, targetPort: 8080}]}}
