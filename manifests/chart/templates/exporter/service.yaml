{{- if include "demarc.exporter" . | fromJson }}
apiVersion: v1
kind: Service
metadata:
  {{- include "demarc.exporter.metadata" (dict "root" .) | nindent 2 }}
spec:
  selector:
    {{- include "demarc.exporter.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8090, targetPort: http}
{{- end }}
