{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "demarc.metadata" (dict "root" . "name" "demarc-dashboard" "labels" .Values.dashboard.labels) | nindent 2 }}
data:
  demarc.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
  {{- if include "demarc.exporter" . | fromJson }}
  demarc-drift.json: |
    {{- .Files.Get "files/exporter-dashboard.json" | trim | nindent 4 }}
  {{- end }}
{{- end }}
