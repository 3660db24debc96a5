policy:
  files:
    mesh.yaml: |
      # A policy at the start of its rollout. policies/ in demarc's repository is a fuller one.
      apiVersion: demarc.dev/v1
      kind: Mesh
      metadata:
        name: fleet
      spec:
        platform:
          authority: platform
          namespaces: [istio-system]
        precedence: [platform]
        mode: audit
      ---
      apiVersion: demarc.dev/v1
      kind: Authority
      metadata:
        name: platform
      spec:
        contact: "#platform-help"
        subjects:
          - {kind: ServiceAccount, namespace: flux-system, name: platform}
      ---
      apiVersion: demarc.dev/v1
      kind: Tenant
      metadata:
        name: shop
      spec:
        contact: "#shop"
        namespaces: [shop]
        subjects:
          - {kind: ServiceAccount, namespace: shop, name: flux}
registration:
  mutating: []
  validating:
  - admissionReviewVersions:
    - v1
    failurePolicy: Ignore
    matchConditions:
    - expression: >-
        (!((request.userInfo.username in
        ["system:apiserver","system:kube-scheduler","system:kube-controller-manager","system:serviceaccount:kube-system:attachdetach-controller","system:serviceaccount:kube-system:bootstrap-signer","system:serviceaccount:kube-system:certificate-controller","system:serviceaccount:kube-system:clusterrole-aggregation-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:device-taint-eviction-controller","system:serviceaccount:kube-system:disruption-controller","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller","system:serviceaccount:kube-system:ephemeral-volume-controller","system:serviceaccount:kube-system:expand-controller","system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:kube-controller-manager","system:serviceaccount:kube-system:legacy-service-account-token-cleaner","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:node-controller","system:serviceaccount:kube-system:persistent-volume-binder","system:serviceaccount:kube-system:pod-garbage-collector","system:serviceaccount:kube-system:pv-protection-controller","system:serviceaccount:kube-system:pvc-protection-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:resource-claim-controller","system:serviceaccount:kube-system:resourcequota-controller","system:serviceaccount:kube-system:root-ca-cert-publisher","system:serviceaccount:kube-system:route-controller","system:serviceaccount:kube-system:selinux-warning-controller","system:serviceaccount:kube-system:service-account-controller","system:serviceaccount:kube-system:service-cidrs-controller","system:serviceaccount:kube-system:service-controller","system:serviceaccount:kube-system:statefulset-controller","system:serviceaccount:kube-system:token-cleaner","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:ttl-controller","system:serviceaccount:kube-system:validatingadmissionpolicy-status-controller","system:serviceaccount:kube-system:volumeattributesclass-protection-controller","system:serviceaccount:kube-system:kube-apiserver-serving-clustertrustbundle-publisher","system:serviceaccount:kube-system:podcertificaterequestcleaner","system:serviceaccount:kube-system:storage-version-garbage-collector","system:serviceaccount:kube-system:storage-version-migrator-controller"] || request.userInfo.username.matches("^(?s:system:node:.*|system:serviceaccount:istio-system:istiod.*)$")) || (has(request.userInfo.groups) && request.userInfo.groups.exists(g, (g in ["system:nodes"])))))
      name: not-a-controller
    - expression: >-
        (!(request.operation == "UPDATE" && object.size() <= 32 && object.size() ==
        oldObject.size() && object.?status == oldObject.?status && object.all(k, k in
        ["status", "metadata"] || object[?k] == oldObject[?k]) && oldObject.metadata.all(k, k
        in object.metadata || k == "creationTimestamp") && object.metadata.all(k, k in
        ["managedFields", "creationTimestamp"] || object.metadata[?k] ==
        oldObject.metadata[?k]) && object.metadata.?managedFields.orValue([]).size() <= 16 &&
        object.metadata.?managedFields.orValue([]).size() ==
        oldObject.metadata.?managedFields.orValue([]).size() && object.metadata.?managedFields.orValue([]).all(n,
        oldObject.metadata.managedFields.exists(o, ["manager", "operation", "subresource", "apiVersion",
        "fieldsType", "fieldsV1"].all(k, n[?k] == o[?k])))) ||
        (!((request.userInfo.?groups.orValue([]).size() <= 16 &&
        request.userInfo.?groups.orValue([]).join("").size() <= 600) && (!has(request.namespace) ||
        [request.userInfo.username.split(":")].all(u, u.size() == 4 && u[0] == "system" && u[1] == "serviceaccount" && ((u[2] in
        ["shop"] && request.namespace.startsWith(u[2]) &&
        (request.namespace.substring(u[2].size()) in [""])))) || (((request.userInfo.username in
        ["system:serviceaccount:flux-system:platform"]))) || (((request.namespace in ["istio-system"]) ||
        (request.namespace in ["shop"])) && ((((request.userInfo.username in
        ["system:serviceaccount:flux-system:platform"]))) || !(((request.userInfo.username in
        ["system:serviceaccount:shop:flux"])) ||
        (request.userInfo.username.matches("^system:serviceaccount:[^:]*:") && (request.userInfo.username.split(":")[2] in ["shop"]))))) ||
        (((request.namespace in ["shop"]) && (((request.userInfo.username in
        ["system:serviceaccount:shop:flux"])) ||
        (request.userInfo.username.matches("^system:serviceaccount:[^:]*:") && (request.userInfo.username.split(":")[2] in ["shop"])))))))))
      name: changed
    matchPolicy: Equivalent
    name: mesh.demarc.dev
    rules:
    - apiGroups:
      - networking.istio.io
      - security.istio.io
      - extensions.istio.io
      - telemetry.istio.io
      - install.istio.io
      - gateway.networking.k8s.io
      - gateway.networking.x-k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - "*"
    sideEffects: None
    timeoutSeconds: 5
  - admissionReviewVersions:
    - v1
    failurePolicy: Ignore
    matchConditions:
    - expression: >-
        (!((request.userInfo.username in
        ["system:apiserver","system:kube-scheduler","system:kube-controller-manager","system:serviceaccount:kube-system:attachdetach-controller","system:serviceaccount:kube-system:bootstrap-signer","system:serviceaccount:kube-system:certificate-controller","system:serviceaccount:kube-system:clusterrole-aggregation-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:device-taint-eviction-controller","system:serviceaccount:kube-system:disruption-controller","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller","system:serviceaccount:kube-system:ephemeral-volume-controller","system:serviceaccount:kube-system:expand-controller","system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:kube-controller-manager","system:serviceaccount:kube-system:legacy-service-account-token-cleaner","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:node-controller","system:serviceaccount:kube-system:persistent-volume-binder","system:serviceaccount:kube-system:pod-garbage-collector","system:serviceaccount:kube-system:pv-protection-controller","system:serviceaccount:kube-system:pvc-protection-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:resource-claim-controller","system:serviceaccount:kube-system:resourcequota-controller","system:serviceaccount:kube-system:root-ca-cert-publisher","system:serviceaccount:kube-system:route-controller","system:serviceaccount:kube-system:selinux-warning-controller","system:serviceaccount:kube-system:service-account-controller","system:serviceaccount:kube-system:service-cidrs-controller","system:serviceaccount:kube-system:service-controller","system:serviceaccount:kube-system:statefulset-controller","system:serviceaccount:kube-system:token-cleaner","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:ttl-controller","system:serviceaccount:kube-system:validatingadmissionpolicy-status-controller","system:serviceaccount:kube-system:volumeattributesclass-protection-controller","system:serviceaccount:kube-system:kube-apiserver-serving-clustertrustbundle-publisher","system:serviceaccount:kube-system:podcertificaterequestcleaner","system:serviceaccount:kube-system:storage-version-garbage-collector","system:serviceaccount:kube-system:storage-version-migrator-controller"] || request.userInfo.username.matches("^(?s:system:node:.*|system:serviceaccount:istio-system:istiod.*)$")) || (has(request.userInfo.groups) && request.userInfo.groups.exists(g, (g in ["system:nodes"])))))
      name: not-a-controller
    - expression: "([request.resource.group, request.resource.resource, has(request.subResource) ? request.subResource : \"\"] != [\"\",\"configmaps\",\"\"] || has(request.namespace) && (request.namespace in [\"istio-system\"]) && (!has(request.name) || (request.name in [\"istio\"] || request.name.matches(\"^(?s:istio-.*)$\"))) || has(request.namespace) && (request.namespace in [\"istio-system\"]) && (object != null && has(object.metadata.labels) && \"gateway.istio.io/defaults-for-class\" in object.metadata.labels || oldObject != null && has(oldObject.metadata.labels) && \"gateway.istio.io/defaults-for-class\" in oldObject.metadata.labels)) && ([request.resource.group, request.resource.resource, has(request.subResource) ? request.subResource : \"\"] != [\"\",\"endpoints\",\"\"] || (object != null && has(object.subsets)) || (oldObject != null && has(oldObject.subsets))) && ([request.resource.group, request.resource.resource, has(request.subResource) ? request.subResource : \"\"] != [\"\",\"pods\",\"status\"] || !((request.userInfo.username.matches(\"^(?s:system:serviceaccount:kube-system:.*|system:serviceaccount:istio-system:.*)$\"))) || (has(object.metadata.labels) ? object.metadata.labels : {}) != (has(oldObject.metadata.labels) ? oldObject.metadata.labels : {}) || (has(object.metadata.annotations) ? object.metadata.annotations : {}).exists(k, !(k in (has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {}) && (has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {})[k] == (has(object.metadata.annotations) ? object.metadata.annotations : {})[k]) && k != \"ambient.istio.io/redirection\" && (k in [\"apm.datadoghq.com/env\",\"k8s.v1.cni.cncf.io/networks\",\"resource.opentelemetry.io/service.instance.id\",\"resource.opentelemetry.io/service.namespace\",\"resource.opentelemetry.io/service.version\"] || k.matches(\"^(?s:.*istio\\\\.io/.*|prometheus.*)$\")))) && ([request.resource.group, request.resource.resource, has(request.subResource) ? request.subResource : \"\"] != [\"apps\",\"daemonsets\",\"status\"] || has(request.namespace) && (request.namespace in [\"istio-system\"])) && ([request.resource.group, request.resource.resource, has(request.subResource) ? request.subResource : \"\"] != [\"apps\",\"deployments\",\"scale\"] || has(request.namespace) && (request.namespace in [\"istio-system\"]) && request.userInfo.username != \"system:serviceaccount:kube-system:horizontal-pod-autoscaler\") && ([request.resource.group, request.resource.resource, has(request.subResource) ? request.subResource : \"\"] != [\"apps\",\"deployments\",\"status\"] || has(request.namespace) && (request.namespace in [\"istio-system\"])) && ([request.resource.group, request.resource.resource, has(request.subResource) ? request.subResource : \"\"] != [\"networking.k8s.io\",\"ingresses\",\"status\"] || (has(object.metadata.annotations) ? object.metadata.annotations : {}) != (has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {})) && !(request.resource.group in [\"kustomize.toolkit.fluxcd.io\",\"helm.toolkit.fluxcd.io\"] && has(request.namespace) && (request.namespace in [\"flux-system\",\"istio-system\"]))"
      name: guarded
    - expression: >-
        (!(request.operation == "UPDATE" && object.size() <= 32 && object.size() ==
        oldObject.size() && object.?status == oldObject.?status && object.all(k, k in
        ["status", "metadata"] || object[?k] == oldObject[?k]) && oldObject.metadata.all(k, k
        in object.metadata || k == "creationTimestamp") && object.metadata.all(k, k in
        ["managedFields", "creationTimestamp"] || object.metadata[?k] ==
        oldObject.metadata[?k]) && object.metadata.?managedFields.orValue([]).size() <= 16 &&
        object.metadata.?managedFields.orValue([]).size() ==
        oldObject.metadata.?managedFields.orValue([]).size() && object.metadata.?managedFields.orValue([]).all(n,
        oldObject.metadata.managedFields.exists(o, ["manager", "operation", "subresource", "apiVersion",
        "fieldsType", "fieldsV1"].all(k, n[?k] == o[?k])))) ||
        (!((request.userInfo.?groups.orValue([]).size() <= 16 &&
        request.userInfo.?groups.orValue([]).join("").size() <= 600) && (!has(request.namespace) ||
        [request.userInfo.username.split(":")].all(u, u.size() == 4 && u[0] == "system" && u[1] == "serviceaccount" && ((u[2] in
        ["shop"] && request.namespace.startsWith(u[2]) &&
        (request.namespace.substring(u[2].size()) in [""])))) || (((request.userInfo.username in
        ["system:serviceaccount:flux-system:platform"]))) || !(((request.userInfo.username in
        ["system:serviceaccount:shop:flux"])) ||
        (request.userInfo.username.matches("^system:serviceaccount:[^:]*:") && (request.userInfo.username.split(":")[2] in ["shop"]))) ||
        (((request.namespace in ["shop"]) && (((request.userInfo.username in
        ["system:serviceaccount:shop:flux"])) ||
        (request.userInfo.username.matches("^system:serviceaccount:[^:]*:") && (request.userInfo.username.split(":")[2] in ["shop"])))))))))
      name: changed
    matchPolicy: Equivalent
    name: cluster.demarc.dev
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - configmaps
      - endpoints
      - namespaces
      - namespaces/finalize
      - namespaces/status
      - pods
      - pods/ephemeralcontainers
      - pods/status
      - replicationcontrollers
      - resourcequotas
      - services
      - services/status
    - apiGroups:
      - apps
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - daemonsets
      - daemonsets/status
      - deployments
      - deployments/scale
      - deployments/status
      - replicasets
      - statefulsets
    - apiGroups:
      - batch
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - cronjobs
      - jobs
    - apiGroups:
      - discovery.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - endpointslices
    - apiGroups:
      - helm.toolkit.fluxcd.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - helmreleases
    - apiGroups:
      - kustomize.toolkit.fluxcd.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - kustomizations
    - apiGroups:
      - networking.k8s.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - ingresses
      - ingresses/status
    sideEffects: None
    timeoutSeconds: 5
  - admissionReviewVersions:
    - v1
    failurePolicy: Ignore
    matchConditions:
    - expression: >-
        (!((request.userInfo.username in
        ["system:apiserver","system:kube-scheduler","system:kube-controller-manager","system:serviceaccount:kube-system:attachdetach-controller","system:serviceaccount:kube-system:bootstrap-signer","system:serviceaccount:kube-system:certificate-controller","system:serviceaccount:kube-system:clusterrole-aggregation-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:device-taint-eviction-controller","system:serviceaccount:kube-system:disruption-controller","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller","system:serviceaccount:kube-system:ephemeral-volume-controller","system:serviceaccount:kube-system:expand-controller","system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:kube-controller-manager","system:serviceaccount:kube-system:legacy-service-account-token-cleaner","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:node-controller","system:serviceaccount:kube-system:persistent-volume-binder","system:serviceaccount:kube-system:pod-garbage-collector","system:serviceaccount:kube-system:pv-protection-controller","system:serviceaccount:kube-system:pvc-protection-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:resource-claim-controller","system:serviceaccount:kube-system:resourcequota-controller","system:serviceaccount:kube-system:root-ca-cert-publisher","system:serviceaccount:kube-system:route-controller","system:serviceaccount:kube-system:selinux-warning-controller","system:serviceaccount:kube-system:service-account-controller","system:serviceaccount:kube-system:service-cidrs-controller","system:serviceaccount:kube-system:service-controller","system:serviceaccount:kube-system:statefulset-controller","system:serviceaccount:kube-system:token-cleaner","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:ttl-controller","system:serviceaccount:kube-system:validatingadmissionpolicy-status-controller","system:serviceaccount:kube-system:volumeattributesclass-protection-controller","system:serviceaccount:kube-system:kube-apiserver-serving-clustertrustbundle-publisher","system:serviceaccount:kube-system:podcertificaterequestcleaner","system:serviceaccount:kube-system:storage-version-garbage-collector","system:serviceaccount:kube-system:storage-version-migrator-controller"] || request.userInfo.username.matches("^(?s:system:node:.*|system:serviceaccount:istio-system:istiod.*)$")) || (has(request.userInfo.groups) && request.userInfo.groups.exists(g, (g in ["system:nodes"])))))
      name: not-a-controller
    - expression: >-
        (!(request.operation == "UPDATE" && object.size() <= 32 && object.size() ==
        oldObject.size() && object.?status == oldObject.?status && object.all(k, k in
        ["status", "metadata"] || object[?k] == oldObject[?k]) && oldObject.metadata.all(k, k
        in object.metadata || k == "creationTimestamp") && object.metadata.all(k, k in
        ["managedFields", "creationTimestamp"] || object.metadata[?k] ==
        oldObject.metadata[?k]) && object.metadata.?managedFields.orValue([]).size() <= 16 &&
        object.metadata.?managedFields.orValue([]).size() ==
        oldObject.metadata.?managedFields.orValue([]).size() && object.metadata.?managedFields.orValue([]).all(n,
        oldObject.metadata.managedFields.exists(o, ["manager", "operation", "subresource", "apiVersion",
        "fieldsType", "fieldsV1"].all(k, n[?k] == o[?k])))) ||
        (!((request.userInfo.?groups.orValue([]).size() <= 16 &&
        request.userInfo.?groups.orValue([]).join("").size() <= 600) && (!has(request.namespace) ||
        [request.userInfo.username.split(":")].all(u, u.size() == 4 && u[0] == "system" && u[1] == "serviceaccount" && ((u[2] in
        ["shop"] && request.namespace.startsWith(u[2]) &&
        (request.namespace.substring(u[2].size()) in [""])))) || (((request.userInfo.username in
        ["system:serviceaccount:flux-system:platform"]))) || !(((request.userInfo.username in
        ["system:serviceaccount:shop:flux"])) ||
        (request.userInfo.username.matches("^system:serviceaccount:[^:]*:") && (request.userInfo.username.split(":")[2] in ["shop"]))) ||
        (((request.namespace in ["shop"]) && (((request.userInfo.username in
        ["system:serviceaccount:shop:flux"])) ||
        (request.userInfo.username.matches("^system:serviceaccount:[^:]*:") && (request.userInfo.username.split(":")[2] in ["shop"])))))))))
      name: changed
    matchPolicy: Equivalent
    name: namespaces.demarc.dev
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: In
        values:
        - kube-system
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - namespaces
      - namespaces/finalize
      - namespaces/status
    sideEffects: None
    timeoutSeconds: 5
  - admissionReviewVersions:
    - v1
    failurePolicy: Ignore
    matchConditions:
    - expression: >-
        (!((request.userInfo.username in
        ["system:apiserver","system:kube-scheduler","system:kube-controller-manager","system:serviceaccount:kube-system:attachdetach-controller","system:serviceaccount:kube-system:bootstrap-signer","system:serviceaccount:kube-system:certificate-controller","system:serviceaccount:kube-system:clusterrole-aggregation-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:device-taint-eviction-controller","system:serviceaccount:kube-system:disruption-controller","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller","system:serviceaccount:kube-system:ephemeral-volume-controller","system:serviceaccount:kube-system:expand-controller","system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:kube-controller-manager","system:serviceaccount:kube-system:legacy-service-account-token-cleaner","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:node-controller","system:serviceaccount:kube-system:persistent-volume-binder","system:serviceaccount:kube-system:pod-garbage-collector","system:serviceaccount:kube-system:pv-protection-controller","system:serviceaccount:kube-system:pvc-protection-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:resource-claim-controller","system:serviceaccount:kube-system:resourcequota-controller","system:serviceaccount:kube-system:root-ca-cert-publisher","system:serviceaccount:kube-system:route-controller","system:serviceaccount:kube-system:selinux-warning-controller","system:serviceaccount:kube-system:service-account-controller","system:serviceaccount:kube-system:service-cidrs-controller","system:serviceaccount:kube-system:service-controller","system:serviceaccount:kube-system:statefulset-controller","system:serviceaccount:kube-system:token-cleaner","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:ttl-controller","system:serviceaccount:kube-system:validatingadmissionpolicy-status-controller","system:serviceaccount:kube-system:volumeattributesclass-protection-controller","system:serviceaccount:kube-system:kube-apiserver-serving-clustertrustbundle-publisher","system:serviceaccount:kube-system:podcertificaterequestcleaner","system:serviceaccount:kube-system:storage-version-garbage-collector","system:serviceaccount:kube-system:storage-version-migrator-controller"] || request.userInfo.username.matches("^(?s:system:node:.*|system:serviceaccount:istio-system:istiod.*)$")) || (has(request.userInfo.groups) && request.userInfo.groups.exists(g, (g in ["system:nodes"])))))
      name: not-a-controller
    - expression: has(request.namespace) && (request.namespace in ["flux-system","istio-system"])
      name: guarded
    - expression: >-
        (!(request.operation == "UPDATE" && object.size() <= 32 && object.size() ==
        oldObject.size() && object.?status == oldObject.?status && object.all(k, k in
        ["status", "metadata"] || object[?k] == oldObject[?k]) && oldObject.metadata.all(k, k
        in object.metadata || k == "creationTimestamp") && object.metadata.all(k, k in
        ["managedFields", "creationTimestamp"] || object.metadata[?k] ==
        oldObject.metadata[?k]) && object.metadata.?managedFields.orValue([]).size() <= 16 &&
        object.metadata.?managedFields.orValue([]).size() ==
        oldObject.metadata.?managedFields.orValue([]).size() && object.metadata.?managedFields.orValue([]).all(n,
        oldObject.metadata.managedFields.exists(o, ["manager", "operation", "subresource", "apiVersion",
        "fieldsType", "fieldsV1"].all(k, n[?k] == o[?k])))) ||
        (!((request.userInfo.?groups.orValue([]).size() <= 16 &&
        request.userInfo.?groups.orValue([]).join("").size() <= 600) && (!has(request.namespace) ||
        [request.userInfo.username.split(":")].all(u, u.size() == 4 && u[0] == "system" && u[1] == "serviceaccount" && ((u[2] in
        ["shop"] && request.namespace.startsWith(u[2]) &&
        (request.namespace.substring(u[2].size()) in [""])))) || (((request.userInfo.username in
        ["system:serviceaccount:flux-system:platform"]))) || !(((request.userInfo.username in
        ["system:serviceaccount:shop:flux"])) ||
        (request.userInfo.username.matches("^system:serviceaccount:[^:]*:") && (request.userInfo.username.split(":")[2] in ["shop"]))) ||
        (((request.namespace in ["shop"]) && (((request.userInfo.username in
        ["system:serviceaccount:shop:flux"])) ||
        (request.userInfo.username.matches("^system:serviceaccount:[^:]*:") && (request.userInfo.username.split(":")[2] in ["shop"])))))))))
      name: changed
    matchPolicy: Equivalent
    name: loops.demarc.dev
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
    rules:
    - apiGroups:
      - helm.toolkit.fluxcd.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - helmreleases
    - apiGroups:
      - kustomize.toolkit.fluxcd.io
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - kustomizations
    sideEffects: None
    timeoutSeconds: 5
  - admissionReviewVersions:
    - v1
    failurePolicy: Ignore
    matchConditions:
    - expression: request.dryRun && has(request.name) && request.name == "demarc-proof"
      name: challenge
    matchPolicy: Equivalent
    name: proof.demarc.dev
    objectSelector:
      matchExpressions:
      - key: demarc.dev/proof
        operator: Exists
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      operations:
      - CREATE
      - UPDATE
      resources:
      - configmaps
    sideEffects: None
    timeoutSeconds: 2
