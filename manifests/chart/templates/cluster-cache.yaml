{{- if .Values.clusterCache.enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: demarc-cache
  labels:
    {{- include "demarc.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [limitranges, namespaces, services], verbs: [list, watch]}
  - {apiGroups: [networking.istio.io], resources: [serviceentries, destinationrules, virtualservices], verbs: [list, watch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [gateways, httproutes, grpcroutes, tcproutes, tlsroutes], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [list, watch]}
  - {apiGroups: [security.istio.io], resources: [authorizationpolicies], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list, watch]}
  # A stamp takes its commit from a fresh read, since the cache may be a revision behind.
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [get, list, watch]}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, list, watch]}
  - {apiGroups: [source.toolkit.fluxcd.io], resources: [helmcharts], verbs: [get]}
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get, list, watch]}
  - {apiGroups: [argoproj.io], resources: [appprojects], verbs: [get]}
  # It names the global projects, from which an AppProject may have its accounts.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [argocd-cm], verbs: [get]}
  # These two store nothing. They check the token of whoever asks for the list of losses.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- range concat (dig "reads" "cache" list .Values.registration) .Values.clusterCache.claimed | uniq }}
  - {apiGroups: [{{ quote .apiGroup }}], resources: [{{ quote .resource }}], verbs: [list, watch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: demarc-cache
  labels:
    {{- include "demarc.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: demarc-cache}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: demarc}
---
# A dry run of this ConfigMap shows a replica from which address the API server calls.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "demarc.metadata" (dict "root" . "name" "demarc-proof") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [demarc-proof], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "demarc.metadata" (dict "root" . "name" "demarc-proof") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: demarc-proof}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: demarc}
{{- with dig "reads" "meshConfigNamespace" "" .Values.registration }}
---
# In ambient mode, what a ServiceEntry does to its neighbours depends on the MeshConfig.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: demarc-cache
  namespace: {{ quote . }}
  labels:
    {{- include "demarc.labels" $ | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: demarc-cache
  namespace: {{ quote . }}
  labels:
    {{- include "demarc.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: demarc-cache}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote $.Release.Namespace }}, name: demarc}
{{- end }}
{{- end }}
