apiVersion: v1
kind: Service
metadata:
  {{- include "demarc.metadata" (dict "root" .) | nindent 2 }}
spec:
  selector:
    {{- include "demarc.selector" . | nindent 4 }}
  ports:
    - {name: https-webhook, port: 443, targetPort: webhook}
    - {name: http-metrics, port: 8080, targetPort: admin}
