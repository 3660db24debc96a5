defaults: {as: books/ci, in: books, kind: Deployment}
cases:
# The kinds that are read
- name: a Deployment may not use the host's network
  spec: &onHost {template: {spec: {hostNetwork: true, containers: &app [{name: web, image: web}]}}}
  deny: &hostNetwork [baseline/injection spec.template.spec.hostNetwork]
- {name: nor may a StatefulSet, kind: StatefulSet, spec: *onHost, deny: *hostNetwork}
- {name: nor may a DaemonSet, kind: DaemonSet, spec: *onHost, deny: *hostNetwork}
- {name: nor may a ReplicaSet, kind: ReplicaSet, spec: *onHost, deny: *hostNetwork}
- {name: nor may a ReplicationController, kind: ReplicationController, spec: *onHost, deny: *hostNetwork}
- {name: nor may a Job, kind: Job, spec: *onHost, deny: *hostNetwork}
- name: nor may a CronJob
  kind: CronJob
  spec: {jobTemplate: {spec: *onHost}}
  deny: [baseline/injection spec.jobTemplate.spec.template.spec.hostNetwork]
- name: the workload's own metadata does not reach its pods
  object: {metadata: {labels: {sidecar.istio.io/inject: "false"}}, spec: {template: {spec: {containers: *app}}}}

# baseline/injection
- name: opting in is fine
  spec:
    template:
      metadata:
        labels: {sidecar.istio.io/inject: "true", istio.io/dataplane-mode: ambient, istio.io/use-waypoint: waypoint}
        annotations: {sidecar.istio.io/inject: "true"}
      spec: {hostNetwork: false, containers: *app}
- name: every way of opting out is refused
  spec:
    template:
      metadata:
        labels: {sidecar.istio.io/inject: "no", istio.io/dataplane-mode: none, istio.io/use-waypoint: none}
        annotations: {sidecar.istio.io/inject: "false"}
  deny:
  - baseline/injection spec.template.metadata.labels[sidecar.istio.io/inject]
  - baseline/injection spec.template.metadata.labels[istio.io/dataplane-mode]
  - baseline/injection spec.template.metadata.labels[istio.io/use-waypoint]
  - baseline/injection spec.template.metadata.annotations[sidecar.istio.io/inject]

# baseline/capture
- name: another user and more captured ports are fine
  spec:
    template:
      metadata: {annotations: {traffic.sidecar.istio.io/includeOutboundPorts: "8443"}}
      spec: {securityContext: {runAsUser: 1338, runAsGroup: 13370}, containers: *app}
- name: the proxy's user and group are refused at every level
  spec:
    template:
      spec:
        securityContext: &proxyUser {runAsUser: 1337, runAsGroup: 1337}
        initContainers: [{name: setup, image: web, securityContext: {runAsUser: 1337}}]
        containers: [{name: web, image: web}, {name: worker, image: web, securityContext: {runAsGroup: 1337}}]
  deny:
  - baseline/capture spec.template.spec.securityContext.runAsUser
  - baseline/capture spec.template.spec.securityContext.runAsGroup
  - baseline/capture spec.template.spec.initContainers[0].securityContext.runAsUser
  - baseline/capture spec.template.spec.containers[1].securityContext.runAsGroup
  says: ["1337"]
- name: every annotation that steers capture is refused
  spec:
    template:
      metadata:
        annotations:
          traffic.sidecar.istio.io/excludeOutboundPorts: "3306"
          traffic.sidecar.istio.io/excludeInterfaces: eth0
          sidecar.istio.io/interceptionMode: NONE
          status.sidecar.istio.io/port: "8080"
          istio.io/reroute-virtual-interfaces: eth0
          ambient.istio.io/bypass-inbound-capture: "true"
  deny:
  - baseline/capture spec.template.metadata.annotations[traffic.sidecar.istio.io/excludeOutboundPorts]
  - baseline/capture spec.template.metadata.annotations[traffic.sidecar.istio.io/excludeInterfaces]
  - baseline/capture spec.template.metadata.annotations[sidecar.istio.io/interceptionMode]
  - baseline/capture spec.template.metadata.annotations[status.sidecar.istio.io/port]
  - baseline/capture spec.template.metadata.annotations[istio.io/reroute-virtual-interfaces]
  - baseline/capture spec.template.metadata.annotations[ambient.istio.io/bypass-inbound-capture]

# baseline/proxy
- name: a template has none of the injector's containers, whatever their image
  spec:
    template:
      spec:
        initContainers: [{name: istio-init, image: &image "istio/proxyv2:1.32.0"}, {name: istio-validation, image: *image}]
        containers: [{name: istio-proxy, image: auto}, {name: istio-proxy-metrics, image: web}]
  deny:
  - baseline/proxy spec.template.spec.initContainers[0]
  - baseline/proxy spec.template.spec.initContainers[1]
  - baseline/proxy spec.template.spec.containers[0]
- name: every annotation that replaces the proxy is refused
  spec:
    template:
      metadata:
        annotations:
          sidecar.istio.io/proxyImage: *image
          sidecar.istio.io/bootstrapOverride: bootstrap
          sidecar.istio.io/userVolume: "{}"
          sidecar.istio.io/userVolumeMount: "{}"
          sidecar.istio.io/discoveryAddress: "xds.books:15012"
          sidecar.istio.io/status: "{}"
          inject.istio.io/templates: gateway
          proxy.istio.io/overrides: "{}"
  deny:
  - baseline/proxy spec.template.metadata.annotations[sidecar.istio.io/proxyImage]
  - baseline/proxy spec.template.metadata.annotations[sidecar.istio.io/bootstrapOverride]
  - baseline/proxy spec.template.metadata.annotations[sidecar.istio.io/userVolume]
  - baseline/proxy spec.template.metadata.annotations[sidecar.istio.io/userVolumeMount]
  - baseline/proxy spec.template.metadata.annotations[sidecar.istio.io/discoveryAddress]
  - baseline/proxy spec.template.metadata.annotations[sidecar.istio.io/status]
  - baseline/proxy spec.template.metadata.annotations[inject.istio.io/templates]
  - baseline/proxy spec.template.metadata.annotations[proxy.istio.io/overrides]
- name: the proxy may be tuned
  spec:
    template:
      metadata:
        annotations:
          sidecar.istio.io/proxyMemory: 128Mi
          proxy.istio.io/config: |
            holdApplicationUntilProxyStarts: true
            terminationDrainDuration: 30s
            concurrency: 2
            proxyStatsMatcher:
              inclusionPrefixes: [cluster.outbound]
- name: any other proxy setting is refused, in JSON too
  spec: {template: {metadata: {annotations: {proxy.istio.io/config: '{"concurrency": 2, "proxyMetadata": {"A": "b"}}'}}}}
  deny: &config ["baseline/proxy spec.template.metadata.annotations[proxy.istio.io/config]"]
  says: [proxyMetadata]
- name: a proxy configuration that cannot be read is refused
  spec: {template: {metadata: {annotations: {proxy.istio.io/config: "{concurrency: "}}}}
  deny: *config

# allow
- name: each of the three rules takes allowed values
  as: research/ci
  in: research
  spec:
    template:
      metadata:
        labels: {istio.io/use-waypoint: none}
        annotations: {traffic.sidecar.istio.io/excludeOutboundPorts: "3306", inject.istio.io/templates: grpc-agent}
- name: an allowed value holds for its key alone, and whole
  as: research/ci
  in: research
  spec:
    template:
      metadata:
        labels: {istio.io/dataplane-mode: none}
        annotations: {traffic.sidecar.istio.io/excludeOutboundPorts: "3306,443", inject.istio.io/templates: gateway}
  deny:
  - baseline/injection spec.template.metadata.labels[istio.io/dataplane-mode]
  - baseline/capture spec.template.metadata.annotations[traffic.sidecar.istio.io/excludeOutboundPorts]
  - baseline/proxy spec.template.metadata.annotations[inject.istio.io/templates]
- name: an allowed value is no glob
  as: research/ci
  in: research
  spec: {template: {metadata: {annotations: {traffic.sidecar.istio.io/excludeOutboundPorts: "9000"}}}}
  deny: [baseline/capture spec.template.metadata.annotations]

# Pods, which arrive injected
- name: a Pod may hold what the injector writes
  kind: Pod
  object:
    metadata:
      annotations: &injected
        sidecar.istio.io/interceptionMode: REDIRECT
        traffic.sidecar.istio.io/includeInboundPorts: "*"
        traffic.sidecar.istio.io/includeOutboundIPRanges: "*"
        traffic.sidecar.istio.io/excludeInboundPorts: "15090,15021,15020"
        sidecar.istio.io/status: '{"containers":["istio-proxy"]}'
    spec:
      initContainers: [{name: istio-init, image: "registry.example.com/istio/proxyv2@sha256:0a1b"}, {name: istio-validation, image: *image}]
      containers: [{name: web, image: web}, &proxy {name: istio-proxy, image: *image, securityContext: *proxyUser}]
- name: a template may not
  spec: {template: {metadata: {annotations: *injected}}}
  deny:
  - baseline/capture spec.template.metadata.annotations[sidecar.istio.io/interceptionMode]
  - baseline/capture spec.template.metadata.annotations[traffic.sidecar.istio.io/includeInboundPorts]
  - baseline/capture spec.template.metadata.annotations[traffic.sidecar.istio.io/includeOutboundIPRanges]
  - baseline/capture spec.template.metadata.annotations[traffic.sidecar.istio.io/excludeInboundPorts]
  - baseline/proxy spec.template.metadata.annotations[sidecar.istio.io/status]
- name: a Pod may not hold other values of those keys
  kind: Pod
  object:
    metadata:
      annotations:
        sidecar.istio.io/interceptionMode: TPROXY
        traffic.sidecar.istio.io/includeInboundPorts: ""
        traffic.sidecar.istio.io/includeOutboundIPRanges: 10.0.0.0/8
        traffic.sidecar.istio.io/excludeInboundPorts: "15020,8080"
  deny:
  - baseline/capture metadata.annotations[sidecar.istio.io/interceptionMode]
  - baseline/capture metadata.annotations[traffic.sidecar.istio.io/includeInboundPorts]
  - baseline/capture metadata.annotations[traffic.sidecar.istio.io/includeOutboundIPRanges]
  - baseline/capture metadata.annotations[traffic.sidecar.istio.io/excludeInboundPorts]
- name: a Pod may not opt out or pick its proxy
  kind: Pod
  object: {metadata: {labels: {sidecar.istio.io/inject: "false"}, annotations: {sidecar.istio.io/proxyImage: *image}}}
  deny: ["baseline/injection metadata.labels[sidecar.istio.io/inject]", "baseline/proxy metadata.annotations[sidecar.istio.io/proxyImage]"]
- name: the proxy's name with another image earns nothing
  kind: Pod
  spec: {containers: [{name: istio-proxy, image: "books/proxy:1", securityContext: {runAsUser: 1337}}]}
  deny: ["baseline/proxy spec.containers[0]", "baseline/capture spec.containers[0].securityContext.runAsUser"]
- name: the proxy's image under another name earns nothing
  kind: Pod
  spec: {containers: [*proxy, {name: web, image: *image, securityContext: {runAsUser: 1337}}]}
  deny: ["baseline/capture spec.containers[1].securityContext.runAsUser"]
- name: an ordinary ephemeral container is fine
  kind: Pod
  subResource: ephemeralcontainers
  old: &running {spec: {containers: [{name: web, image: web}, *proxy]}}
  change: {spec: {ephemeralContainers: [{name: debug, image: debug}]}}
- name: an ephemeral container may not be the proxy's user
  kind: Pod
  subResource: ephemeralcontainers
  old: *running
  change: {spec: {ephemeralContainers: [{name: debug, image: debug, securityContext: {runAsUser: 1337}}]}}
  deny: ["baseline/capture spec.ephemeralContainers[0].securityContext.runAsUser"]
- name: a Pod may not opt out through its status
  kind: Pod
  subResource: status
  old: *running
  change: {metadata: {labels: {istio.io/dataplane-mode: none}}}
  deny: ["baseline/injection metadata.labels[istio.io/dataplane-mode]"]
