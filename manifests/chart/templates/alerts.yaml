{{- if .Values.alerts.enabled }}
{{- $files := dict "demarc" "files/alerts.yaml" }}
{{- $words := dict "$OURS" (printf `job="demarc", namespace=%q` .Release.Namespace) }}
{{- $_ := set $words "$REPLICAS" .Values.replicas }}
{{- $_ := set $words "$DAYS_LEFT" .Values.alerts.certificateDaysLeft }}
{{- with include "demarc.exporter" . | fromJson }}
  {{- $_ := set $files "demarc-exporter" "files/exporter-alerts.yaml" }}
  {{- $_ := set $words "$EXPORTER" (printf `job="demarc-exporter", namespace=%q` $.Release.Namespace) }}
  {{- $_ := set $words "$DRIFT_SECONDS" (include "demarc.exporter.threeRounds" .interval) }}
  {{- $_ := set $words "$AUDIT_SECONDS" (include "demarc.exporter.threeRounds" .auditInterval) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "demarc.metadata" (dict "root" . "labels" .Values.alerts.labels) | nindent 2 }}
spec:
  groups:
    {{- range $group, $file := $files }}
    - name: {{ $group }}
      rules:
        {{- $text := $.Files.Get $file }}
        {{- range $word, $value := $words }}
          {{- $text = replace $word (toString $value) $text }}
        {{- end }}
        {{- $rules := fromYamlArray $text }}
        {{- range $rule := $rules }}
          {{- with $.Values.alerts.runbookUrl }}
            {{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}
          {{- end }}
        {{- end }}
        {{- toYaml $rules | nindent 8 }}
    {{- end }}
{{- end }}
