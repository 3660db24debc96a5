{{- define "demarc.selector" -}}
app.kubernetes.io/name: demarc
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "demarc.labels" -}}
{{ include "demarc.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of a namespaced object. Takes `root`, and optionally `name` and `labels`. */}}
{{- define "demarc.metadata" -}}
name: {{ .name | default "demarc" }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (include "demarc.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- end }}

{{/* demarc must start while the mesh is broken, so its pods stay out of it, in sidecar and ambient mode. */}}
{{- define "demarc.unmeshed" -}}
sidecar.istio.io/inject: "false"
istio.io/dataplane-mode: none
{{- end }}

{{- define "demarc.image" -}}
{{- with .Values.image -}}
image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
{{- end }}

{{- define "demarc.hardening" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "demarc.policyVolume" -}}
- name: policy
  configMap:
    name: {{ .Values.policy.existingConfigMap | default "demarc-policy" | quote }}
{{- end }}

{{/*
`policy` and `registration`, as JSON: both the user's, or both the defaults.
One without the other would leave part of a policy unguarded, and say nothing.
*/}}
{{- define "demarc.generated" -}}
{{- $hasPolicy := or .Values.policy.files .Values.policy.existingConfigMap }}
{{- $registration := .Values.registration }}
{{- if and $hasPolicy $registration.validating }}
  {{- pick .Values "policy" "registration" | toJson }}
{{- else if or $hasPolicy $registration.mutating $registration.validating }}
  {{- fail "policy and registration go together. Generate both with `demarc registration --policy DIR --output helm-values`, and pass that file with -f" }}
{{- else }}
  {{- .Files.Get "files/default-values.yaml" | fromYaml | toJson }}
{{- end }}
{{- end }}
