{{/*
The exporter's settings as JSON, which is empty unless it is enabled.
`helm upgrade --reuse-values` from a release without the exporter skips values.yaml, so its defaults are here too.
*/}}
{{- define "demarc.exporter" -}}
{{- $settings := dict }}
{{- if (.Values.exporter).enabled }}
  {{- $settings = dict "interval" "1m" "auditInterval" "10m" "rootNamespace" "istio-system" "events" true "reports" true }}
  {{- $requests := dict "cpu" "50m" "memory" "128Mi" }}
  {{- $_ := set $settings "resources" (dict "requests" $requests "limits" (dict "memory" "1Gi")) }}
  {{- range $key, $value := .Values.exporter }}
    {{- $_ := set $settings $key $value }}
  {{- end }}
  {{- $_ := set $settings "istiodNamespace" ($settings.istiodNamespace | default $settings.rootNamespace) }}
{{- end }}
{{- toJson $settings }}
{{- end }}

{{/* A name of its own keeps the exporter out of the webhook's selectors, one of which cannot be changed. */}}
{{- define "demarc.exporter.selector" -}}
app.kubernetes.io/name: demarc-exporter
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "demarc.exporter.labels" -}}
{{ merge (include "demarc.exporter.selector" . | fromYaml) (include "demarc.labels" . | fromYaml) | toYaml }}
{{- end }}

{{/* Takes `root`, and optionally `namespace` and `labels`. */}}
{{- define "demarc.exporter.metadata" -}}
name: demarc-exporter
namespace: {{ .namespace | default .root.Release.Namespace | quote }}
labels:
  {{- merge (include "demarc.exporter.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- end }}

{{/*
Whether the namespace is known not to exist, as before Istio is installed. Takes its name.
`helm template` sees no cluster, and so knows of no missing namespace.
*/}}
{{- define "demarc.exporter.isMissing" -}}
{{- if and (lookup "v1" "Namespace" "" "kube-system") (not (lookup "v1" "Namespace" "" .)) }}true{{ end }}
{{- end }}

{{/* The seconds in three rounds of the given interval. Helm parses a duration only to add it to a time. */}}
{{- define "demarc.exporter.threeRounds" -}}
{{- $start := now }}
{{- sub ($start | mustDateModify . | unixEpoch) (unixEpoch $start) | mul 3 }}
{{- end }}
