# What the injector and the agent take from a pod.
defaults: {as: books/ci, in: books, kind: Deployment}
cases:
- name: every value that a tenant may set is fine in its form
  spec:
    template:
      metadata:
        labels: {istio.io/rev: prod-1, service.istio.io/canonical-name: web, service.istio.io/workload-name: web}
        annotations:
          traffic.sidecar.istio.io/includeOutboundPorts: 80, 443,
          sidecar.istio.io/logLevel: debug
          sidecar.istio.io/componentLogLevel: "ext_authz:trace,misc:error\n"
          sidecar.istio.io/agentLogLevel: default:info
          sidecar.istio.io/proxyImageType: distroless
          sidecar.istio.io/proxyCPU: "0.5"
          sidecar.istio.io/proxyMemoryLimit: 1Gi
          sidecar.istio.io/nativeSidecar: "true"
          sidecar.istio.io/capNetBindService: "false"
          sidecar.istio.io/rewriteAppHTTPProbers: "false"
          sidecar.istio.io/statsInclusionPrefixes: cluster.outbound,http.{pod_ip}_
          sidecar.istio.io/statsInclusionRegexps: cluster\..*
          sidecar.istio.io/statsHistogramBuckets: '{"istio": [1, 5]}'
          readiness.status.sidecar.istio.io/periodSeconds: "5"
          prometheus.istio.io/merge-metrics: "true"
          prometheus.io/port: "9090"
          prometheus.io/path: /metrics?by=a@b
          resource.opentelemetry.io/service.version: 1.2 (beta)
          apm.datadoghq.com/env: '{"DD_ENV": "prod", "DD_TRACE_SAMPLE_RATE": 0.5}'
          k8s.v1.cni.cncf.io/networks: "[\n  {\"name\": \"storage\"}\n]"
          kubectl.kubernetes.io/default-container: web
          example.com/note: "any \"text\"\nat all"
          notistio.io/note: fine
- name: a line break in the ports adds arguments to istio-init
  object: &arguments
    spec: {template: {metadata: {annotations: {traffic.sidecar.istio.io/includeOutboundPorts: "80\"\n    - \"--dry-run"}}}}
  deny: &ports ["baseline/capture spec.template.metadata.annotations[traffic.sidecar.istio.io/includeOutboundPorts]"]
  says: ['"80,443"']
- {name: one that was already there only warns, old: *arguments, change: &scale {spec: {replicas: 3}}, warn: [baseline/capture]}
- name: until it changes
  old: *arguments
  change: {spec: {template: {metadata: {annotations: {traffic.sidecar.istio.io/includeOutboundPorts: "80\n"}}}}}
  deny: *ports
- name: each pasted value is held to its form
  kind: Pod
  object:
    metadata:
      annotations:
        sidecar.istio.io/logLevel: "info\n    - --concurrency=9"
        sidecar.istio.io/componentLogLevel: "misc:error\u0085    - --concurrency=9"
        sidecar.istio.io/agentLogLevel: 'info" #'
        sidecar.istio.io/proxyImageType: debug@sha256:0a1b
        sidecar.istio.io/proxyCPU: "1\n"
        sidecar.istio.io/proxyMemory: 1GB
        sidecar.istio.io/nativeSidecar: "true\n"
        sidecar.istio.io/statsInclusionPrefixes: 'a"}, {"prefix": "b'
        sidecar.istio.io/extraStatTags: a\
        readiness.status.sidecar.istio.io/failureThreshold: "-1"
        prometheus.istio.io/merge-metrics: "yes"
        prometheus.io/path: "@example.org/"
        prometheus.io.port: 80@example.org
        resource.opentelemetry.io/service.namespace: "a\u2028b"
        apm.datadoghq.com/env: '{"ISTIO_BOOTSTRAP": "/tmp/mine"}'
        k8s.v1.cni.cncf.io/networks: "a', b: 'c"
  deny:
  - baseline/proxy metadata.annotations[sidecar.istio.io/logLevel]
  - baseline/proxy metadata.annotations[sidecar.istio.io/componentLogLevel]
  - baseline/proxy metadata.annotations[sidecar.istio.io/agentLogLevel]
  - baseline/proxy metadata.annotations[sidecar.istio.io/proxyImageType]
  - baseline/proxy metadata.annotations[sidecar.istio.io/proxyCPU]
  - baseline/proxy metadata.annotations[sidecar.istio.io/proxyMemory]
  - baseline/proxy metadata.annotations[sidecar.istio.io/nativeSidecar]
  - baseline/proxy metadata.annotations[sidecar.istio.io/statsInclusionPrefixes]
  - baseline/proxy metadata.annotations[sidecar.istio.io/extraStatTags]
  - baseline/proxy metadata.annotations[readiness.status.sidecar.istio.io/failureThreshold]
  - baseline/proxy metadata.annotations[prometheus.istio.io/merge-metrics]
  - baseline/proxy metadata.annotations[prometheus.io/path]
  - baseline/proxy metadata.annotations[prometheus.io.port]
  - baseline/proxy metadata.annotations[resource.opentelemetry.io/service.namespace]
  - baseline/proxy metadata.annotations[apm.datadoghq.com/env]
  - baseline/proxy metadata.annotations[k8s.v1.cni.cncf.io/networks]
- name: so are the fields that the API server leaves unchecked
  kind: Pod
  object:
    metadata: {ownerReferences: [{apiVersion: v1, kind: Thing, name: "a\nb", controller: true}]}
    spec: {containers: [{name: web, image: 'web:1"', ports: [{containerPort: 80, hostIP: "a\u0085b"}]}]}
  deny:
  - baseline/proxy metadata.ownerReferences[0].name
  - baseline/proxy spec.containers[0].image
  - baseline/proxy spec.containers[0].ports[0].hostIP
- name: the proxy's settings may be in snake case, and its regexes escaped
  spec:
    template:
      metadata:
        annotations:
          proxy.istio.io/config: |
            hold_application_until_proxy_starts: true
            termination_drain_duration: 30s
            proxy_stats_matcher: {inclusion_regexps: ['cluster\..*']}
- name: other settings are refused in snake case too
  spec: {template: {metadata: {annotations: {proxy.istio.io/config: "proxy_metadata: {A: b}"}}}}
  deny: &config ["baseline/proxy spec.template.metadata.annotations[proxy.istio.io/config]"]
- name: a stats prefix there is pasted too
  spec: {template: {metadata: {annotations: {proxy.istio.io/config: "proxyStatsMatcher: {inclusionPrefixes: ['a\"']}"}}}}
  deny: *config

- name: a key that Istio does not read warns
  spec: {template: {metadata: {annotations: {sidecar.istio.io/proxyCpu: 100m}}}}
  warn: [baseline/proxy]
- name: so does a switch that Istio ignores
  spec: {template: {metadata: {annotations: {sidecar.istio.io/rewriteAppHTTPProbers: "no"}}}}
  warn: [baseline/proxy]
- name: what the injector and the CNI write is no noise
  kind: Pod
  object:
    metadata:
      labels:
        security.istio.io/tlsMode: istio
        service.istio.io/canonical-name: web
        service.istio.io/canonical-revision: latest
        topology.istio.io/network: west
        networking.istio.io/tunnel: http
      annotations:
        istio.io/rev: default
        sidecar.istio.io/status: "{}"
        ambient.istio.io/redirection: enabled
        prometheus.io/port: "15020"
        prometheus.io/path: /stats/prometheus
        prometheus.istio.io/secure-port: "15092"
    spec:
      volumes:
      - {name: workload-certs, emptyDir: {}}
      - {name: workload-socket, csi: {driver: csi.spiffe.io}}
      - {name: credential-socket}
      - {name: istiod-ca-cert, configMap: {name: istio-ca-root-cert}}

- name: the proxy does not run as root
  object: &root {spec: {template: {metadata: {annotations: {sidecar.istio.io/capNetBindService: "true"}}}}}
  deny: ["baseline/proxy spec.template.metadata.annotations[sidecar.istio.io/capNetBindService]"]
- {name: one that already did only warns, old: *root, change: *scale, warn: [baseline/proxy]}
- name: a template has none of the proxy's volumes
  object: &volumes
    spec: {template: {spec: {volumes: [{name: certs}, {name: workload-certs, emptyDir: {}}, {name: istio-envoy}]}}}
  deny: ["baseline/proxy spec.template.spec.volumes[1]", "baseline/proxy spec.template.spec.volumes[2]"]
- {name: those that were already there only warn, old: *volumes, change: *scale, warn: [baseline/proxy]}
- name: until their source changes
  old: *volumes
  change: {spec: {template: {spec: {volumes: [&mine {name: workload-certs, secret: {secretName: mine}}]}}}}
  deny: ["baseline/proxy spec.template.spec.volumes[0]"]
- name: a Pod does not supply the proxy's certificates
  kind: Pod
  spec: {volumes: [*mine]}
  deny: ["baseline/proxy spec.volumes[0]"]
- name: beside an old hand-written proxy, the application can change
  old: &handWritten {spec: {template: {spec: {containers: [{name: web, image: web}, &proxy {name: istio-proxy, image: auto}]}}}}
  change: {spec: {template: {spec: {containers: [*proxy, {name: web, image: "web:2"}]}}}}
  warn: [baseline/proxy]
- name: the proxy itself cannot
  old: *handWritten
  change: {spec: {template: {spec: {containers: [{name: istio-proxy, image: auto, command: [sh]}]}}}}
  deny: ["baseline/proxy spec.template.spec.containers[0]"]

- name: a sidecar that starts late is refused, since Istio has no CNI by default
  spec: {template: {metadata: {annotations: {sidecar.istio.io/nativeSidecar: "false"}}}}
  deny: [baseline/capture]
- name: the last id of an OpenShift range is fine by default
  spec: {template: {spec: {securityContext: {runAsUser: 1000669999}}}}
- {name: its first id is fine, spec: {template: {spec: {securityContext: {runAsUser: 1000660000}}}}}
- name: the injected proxy may have the last
  kind: Pod
  spec: {containers: [{name: istio-proxy, image: "istio/proxyv2:1", securityContext: {runAsUser: 1000669999}}]}
