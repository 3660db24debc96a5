# A cluster has one demarc, so every object is called `demarc`, whatever the release's name.

image:
  # Set this to where you pushed the image. The default finds only one that was loaded onto the nodes.
  repository: demarc
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:…; it takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Such as [{name: registry-login}].
  pullSecrets: []

# Do not write `policy.files` and `registration` yourself. Generate both, and pass the file with -f:
#
#   demarc registration --policy DIR --output helm-values >policy-values.yaml
#
# With neither, the chart uses files/default-values.yaml, which only audits and fails open.
policy:
  # File name → text.
  files: {}
  # A ConfigMap of yours in the release's namespace, mounted in place of `files`. `registration` is still needed.
  existingConfigMap: ""
registration:
  mutating: []
  validating: []

tls:
  # self-managed: demarc keeps a CA in the Secret demarc-tls, and writes it into the registration.
  # cert-manager: cert-manager issues demarc-tls, and its CA injector fills the registration.
  # secret:       you supply a Secret and its CA.
  mode: self-managed
  # DNS names besides demarc.NAMESPACE.svc. Not used in mode `secret`.
  extraNames: []
  selfManaged:
    caLifetime: 8760h
    certLifetime: 720h
  certManager:
    # Such as {kind: ClusterIssuer, name: internal}; it must put ca.crt in the Secret. Empty: the chart makes a CA.
    issuerRef: {}
    duration: 2160h
  secret:
    # Holds tls.crt and tls.key. `demarc doctor` needs --tls-secret for any other name.
    name: demarc-tls
    # The CA that signed it, as PEM: --set-file tls.secret.caBundle=ca.crt
    caBundle: ""

# Require a client certificate. The API server must be configured to present one, or every call fails.
clientAuth:
  # A ConfigMap whose ca.crt signed that certificate. Empty: anyone gets a verdict.
  caConfigMap: ""
  # The common name that it must have. Empty: any.
  name: ""

# `serve --cluster`. It tells demarc which loops still declare a shared object, which commit a loop is applying, and
# whose workloads a write affects. It lets demarc list and watch Deployments, StatefulSets, LimitRanges, Kustomizations,
# HelmReleases and Applications, in every namespace. Without it, demarc cannot tell the API server's reviews from
# made-up ones unless `clientAuth` is set, and whoever may read its metrics may read its lists of losses and warnings.
clusterCache:
  enabled: true
  # It also watches each other namespaced kind whose lifecycle a Claim owns. The generated values grant those, except
  # Secrets. Further ones go here, such as [{apiGroup: "", resource: secrets}].
  claimed: []

replicas: 3

# How long a stopping pod keeps serving, while the API servers learn that it is going.
shutdownDelaySeconds: 5

# Reviews hold at most 256Mi, and the rest of the memory limit is for the policy and the cache of the cluster.
# A CPU limit would stall the cluster's writes.
resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {memory: 512Mi}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Replicas are spread over nodes and zones. DoNotSchedule leaves a pod pending rather than doubling up.
spread:
  nodes: ScheduleAnyway
  zones: ScheduleAnyway

# system-cluster-critical keeps demarc from being preempted, if your cluster allows it outside kube-system.
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

# Set runAsUser and runAsGroup to null where the cluster assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

networkPolicy:
  enabled: true
  # Peers that may call the webhook. Empty: any, since no selector matches an API server. Narrow it with an ipBlock.
  webhookFrom: []
  # Peers that may read /metrics. Empty: only the pod's own node, which probes it.
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # Egress rules by which mode `self-managed`, `clusterCache` and the exporter reach the API server. Others get none.
  # Add port 53 if KUBERNETES_SERVICE_HOST is a name in your cluster.
  apiServerEgress:
    - ports: [{protocol: TCP, port: 443}, {protocol: TCP, port: 6443}]

# `demarc export`, in a Deployment of its own: Events on loops, the tenants' Reports, drift and the audit's counts as
# Prometheus series, and the map page.
# It shares the webhook's image, policy, nodeSelector, tolerations and podSecurityContext, and follows `networkPolicy`,
# `serviceMonitor`, `alerts` and `dashboard`. The map is served only through `kubectl port-forward`.
exporter:
  enabled: true
  # How often it looks for drift, and how often it audits. The alert on stale results follows both.
  interval: 1m
  auditInterval: 10m
  # The Mesh's root namespace. The exporter may list ConfigMaps there, for Istio's MeshConfig.
  rootNamespace: istio-system
  # Where istiod runs. Empty: the root namespace. istiod must accept tokens from the release's namespace:
  # add that to its DEBUG_ENDPOINT_AUTH_ALLOWED_NAMESPACES.
  istiodNamespace: ""
  # Leave istiod and the proxies out. The pod then has no token for istiod, and no egress to it.
  objectsOnly: false
  # Write a Warning Event on each loop whose write was warned of, patched or overruled. That takes `create` and `patch`
  # on Events.
  events: true
  # Keep the OpenReports Report `demarc-tenant` in each tenant namespace, if the cluster has that CRD. The roles `view`,
  # `edit` and `admin` may then read Reports.
  reports: true
  # Check Helm's annotations on an object against its release's Secret. That takes `list`, which reveals every Secret.
  listSecrets: false
  # The generated values grant each kind that the policy names. Further ones go here, as under `clusterCache`.
  claimed: []
  # Such as [--only=shop-*, --debounce=30s]. With --open-page, whoever may read the metrics may read the map too.
  extraArgs: []
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
  affinity: {}
  podLabels: {}
  podAnnotations: {}

# These two need the Prometheus Operator. `labels` are those by which your Prometheus selects them.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}
  # Keep this below the time that a certificate has left when it is renewed.
  certificateDaysLeft: 7
  # Where you publish docs/runbook.md. Each alert links to its own section.
  runbookUrl: ""

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
