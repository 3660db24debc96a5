apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "demarc.metadata" (dict "root" .) | nindent 2 }}
automountServiceAccountToken: false
{{- if eq .Values.tls.mode "self-managed" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "demarc.metadata" (dict "root" .) | nindent 2 }}
rules:
  # RBAC cannot narrow `create` to a name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [demarc-tls]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "demarc.metadata" (dict "root" .) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: demarc}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: demarc}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: demarc
  labels:
    {{- include "demarc.labels" . | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [demarc]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: demarc
  labels:
    {{- include "demarc.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: demarc}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: demarc}
{{- end }}
