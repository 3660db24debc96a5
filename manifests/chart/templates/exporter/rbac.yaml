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
