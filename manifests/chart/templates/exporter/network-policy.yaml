{{- $exporter := include "demarc.exporter" . | fromJson }}
{{- if and $exporter .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "demarc.exporter.metadata" (dict "root" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "demarc.exporter.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with .Values.networkPolicy.metricsFrom }}
  ingress:
    - ports: [{protocol: TCP, port: 8090}]
      from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
  egress:
    {{- toYaml .Values.networkPolicy.apiServerEgress | nindent 4 }}
    - ports: [{protocol: TCP, port: 8080}]
      to:
        - podSelector:
            matchLabels:
              {{- include "demarc.selector" . | nindent 14 }}
    {{- if not $exporter.objectsOnly }}
    - ports: [{protocol: TCP, port: 15014}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote $exporter.istiodNamespace }}}
          podSelector:
            matchLabels: {app: istiod}
    {{- end }}
{{- end }}
