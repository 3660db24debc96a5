defaults: {as: books/ci, in: books, kind: Pod}
cases:
- name: no container of a template is privileged or may change the network
  kind: Deployment
  object: &template
    spec:
      template:
        spec:
          initContainers: [{name: network, securityContext: {capabilities: {add: [CHOWN, NET_ADMIN]}}}]
          containers: [{name: web, securityContext: {privileged: true}}]
  deny:
  - baseline/privileges spec.template.spec.initContainers[0].securityContext.capabilities.add[1]
  - baseline/privileges spec.template.spec.containers[0].securityContext.privileged
- {name: a stored workload can still be scaled, kind: Deployment, old: *template, change: {spec: {replicas: 3}}, warn: [baseline/privileges]}
- name: a CronJob is read too
  kind: CronJob
  spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: job, securityContext: {capabilities: {add: [ALL]}}}]}}}}}
  deny: [baseline/privileges]
- name: spelling does not matter
  spec: {containers: [{name: web, securityContext: {capabilities: {add: [net_raw, CAP_SYS_ADMIN]}}}]}
  deny:
  - baseline/privileges spec.containers[0].securityContext.capabilities.add[0]
  - baseline/privileges spec.containers[0].securityContext.capabilities.add[1]
- name: what leaves the proxy alone is fine
  spec:
    containers:
    - name: web
      securityContext: {privileged: false, capabilities: {add: [NET_BIND_SERVICE, IPC_LOCK, SYS_PTRACE], drop: [ALL, NET_RAW]}}
- name: tracing is refused where it reaches the proxy
  spec: {shareProcessNamespace: true, containers: [{name: web, securityContext: {capabilities: {add: [SYS_PTRACE]}}}]}
  deny: [baseline/privileges]

- name: no pod shares its node's processes, memory or files
  kind: DaemonSet
  object: &node
    spec:
      template:
        spec:
          hostPID: true
          hostIPC: true
          containers: [{name: agent}]
          volumes: [{name: scratch, emptyDir: {}}, {name: logs, hostPath: {path: /var/log}}]
  deny:
  - baseline/privileges spec.template.spec.hostPID
  - baseline/privileges spec.template.spec.hostIPC
  - baseline/privileges spec.template.spec.volumes[1].hostPath
- name: a stored one can still be restarted
  kind: DaemonSet
  old: *node
  change: {spec: {template: {metadata: {annotations: {restartedAt: now}}}}}
  warn: [baseline/privileges]
- name: but it cannot mount another path
  kind: Deployment
  old: {spec: {template: {spec: {volumes: [{name: logs, hostPath: {path: /var/log}}]}}}}
  change: {spec: {template: {spec: {volumes: [{name: logs, hostPath: {path: /}}]}}}}
  deny: ["baseline/privileges spec.template.spec.volumes[0].hostPath"]
- name: a bare Pod cannot pass one off as the injector's
  spec: {containers: [{name: web}], volumes: [{name: istio-data, hostPath: {path: /}}]}
  deny: ["baseline/privileges spec.volumes[0].hostPath"]
- name: the injector's volumes, and switches that are off, are fine
  spec:
    hostPID: false
    hostIPC: false
    containers: [{name: web}]
    volumes:
    - {name: istio-envoy, emptyDir: {medium: Memory}}
    - {name: workload-socket, csi: {driver: csi.spiffe.io}}
    - {name: istiod-ca-cert, configMap: {name: istio-ca-root-cert}}
- {name: the platform's agents may, as: flux-system/platform, in: edge, kind: DaemonSet, object: *node}

- name: the injector's own container passes
  object: &injected
    spec:
      initContainers:
      - name: istio-init
        image: &proxy docker.io/istio/proxyv2:1.31.0
        args: [istio-iptables]
        securityContext: &network {capabilities: {add: [NET_ADMIN, NET_RAW], drop: [ALL]}}
- name: but not with a command
  spec: {initContainers: [{name: istio-init, image: *proxy, command: [sh], securityContext: *network}]}
  deny: [baseline/privileges]
- name: nor its image under another name
  spec: {initContainers: [{name: network, image: *proxy, securityContext: *network}]}
  deny: [baseline/privileges]
- name: a debugging container is held to the rule
  subResource: ephemeralcontainers
  old: *injected
  change: {spec: {ephemeralContainers: [{name: debug, securityContext: *network}]}}
  deny: [baseline/privileges spec.ephemeralContainers]
- {name: the platform zone is not read, as: flux-system/platform, in: edge, kind: DaemonSet, object: *template}
- name: a host port takes everyone's calls to the node
  spec: {containers: [{name: web, ports: [{containerPort: 80, hostPort: 0}, {containerPort: 443, hostPort: 443}]}]}
  deny: ["baseline/privileges spec.containers[0].ports[1].hostPort"]
