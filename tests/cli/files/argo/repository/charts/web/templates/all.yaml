apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data:
  namespace: {{ .Release.Namespace }}
  values: {{ toJson .Values | quote }}
  deployments: "{{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}"
  own: "{{ .Capabilities.APIVersions.Has "example.com/v9" }}"
  old: "{{ semverCompare "<1.31.0" .Capabilities.KubeVersion.Version }}"
{{- if eq .Release.Name "named" }}
{{- range list "pre-install" "test" "pre-rollback" "crd-install" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ . }}, annotations: {helm.sh/hook: {{ . }}}}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: test-as-hook, annotations: {helm.sh/hook: test, argocd.argoproj.io/hook: PreSync}}
{{- end }}
