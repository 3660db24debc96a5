{{- if .Values.alerts.enabled }}
{{- $ours := printf `job="demarc", namespace=%q` .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "demarc.metadata" (dict "root" . "labels" .Values.alerts.labels) | nindent 2 }}
spec:
  groups:
    - name: demarc
      rules:
        {{- $rules := .Files.Get "files/alerts.yaml" | replace "$OURS" $ours }}
        {{- $rules = $rules | replace "$REPLICAS" (toString .Values.replicas) }}
        {{- $rules = $rules | replace "$DAYS_LEFT" (toString .Values.alerts.certificateDaysLeft) | fromYamlArray }}
        {{- range $rule := $rules }}
          {{- with $.Values.alerts.runbookUrl }}
            {{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}
          {{- end }}
        {{- end }}
        {{- toYaml $rules | nindent 8 }}
{{- end }}
