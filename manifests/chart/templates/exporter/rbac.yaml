{{- with include "demarc.exporter" . | fromJson }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "demarc.exporter.metadata" (dict "root" $) | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: demarc-exporter
  labels:
    {{- include "demarc.exporter.labels" $ | nindent 4 }}
rules:
  - apiGroups:
      - networking.istio.io
      - security.istio.io
      - extensions.istio.io
      - telemetry.istio.io
      - install.istio.io
      - gateway.networking.k8s.io
      - gateway.networking.x-k8s.io
    resources: ["*"]
    verbs: [list]
  - apiGroups: [""]
    resources: [endpoints, limitranges, namespaces, pods, replicationcontrollers, resourcequotas, services]
    verbs: [list]
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [list]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [list]}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: [list]
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [list]}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [list]}
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [list]}
  # The webhook's list of losses. The API server has no such path.
  - {nonResourceURLs: [/conflicts], verbs: [get]}
  {{- if .events }}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  # These name the account that applies each Application, whose writes alone become Events on it.
  - {apiGroups: [argoproj.io], resources: [appprojects], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [argocd-cm], verbs: [get]}
  {{- end }}
  {{- if .reports }}
  - {apiGroups: [openreports.io], resources: [reports], resourceNames: [demarc-tenant], verbs: [list, create, patch, delete]}
  {{- end }}
  {{- if .listSecrets }}
  - {apiGroups: [""], resources: [secrets], verbs: [list]}
  {{- end }}
  {{- range concat (dig "reads" "exporter" list $.Values.registration) (.claimed | default list) | uniq }}
  - {apiGroups: [{{ quote .apiGroup }}], resources: [{{ quote .resource }}], verbs: [list]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: demarc-exporter
  labels:
    {{- include "demarc.exporter.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: demarc-exporter}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote $.Release.Namespace }}, name: demarc-exporter}
{{- if .reports }}
---
# Whoever may view a namespace may read its Reports.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: demarc-reports-view
  labels:
    {{- include "demarc.exporter.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - {apiGroups: [openreports.io], resources: [reports], verbs: [get, list, watch]}
{{- end }}
{{- if not (include "demarc.exporter.isMissing" .rootNamespace) }}
---
# The audit reads Istio's MeshConfig. ConfigMaps elsewhere are none of its business.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "demarc.exporter.metadata" (dict "root" $ "namespace" .rootNamespace) | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "demarc.exporter.metadata" (dict "root" $ "namespace" .rootNamespace) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: demarc-exporter}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote $.Release.Namespace }}, name: demarc-exporter}
{{- end }}
{{- end }}
