{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "demarc.metadata" (dict "root" $) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "demarc.selector" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{protocol: TCP, port: 8443}]
      {{- with .webhookFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- with .metricsFrom }}
    - ports: [{protocol: TCP, port: 8080}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- if ($.Values.exporter).enabled }}
    - ports: [{protocol: TCP, port: 8080}]
      from:
        - podSelector:
            matchLabels:
              {{- include "demarc.exporter.selector" $ | nindent 14 }}
    {{- end }}
  {{- if or (eq $.Values.tls.mode "self-managed") $.Values.clusterCache.enabled }}
  egress:
    {{- toYaml .apiServerEgress | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
