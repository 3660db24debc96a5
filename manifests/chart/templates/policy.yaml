{{- if not .Values.policy.existingConfigMap }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "demarc.metadata" (dict "root" . "name" "demarc-policy") | nindent 2 }}
data:
  {{- range $name, $text := (include "demarc.generated" . | fromJson).policy.files }}
  {{- /* A block scalar would lose a file's last blank lines, and with them its digest. */}}
  {{ quote $name }}: {{ toJson $text }}
  {{- end }}
{{- end }}
