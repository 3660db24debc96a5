{{- with include "demarc.exporter" . | fromJson }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "demarc.exporter.metadata" (dict "root" $) | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels:
      {{- include "demarc.exporter.selector" $ | nindent 6 }}
  template:
    metadata:
      {{- $unmeshed := include "demarc.unmeshed" $ | fromYaml }}
      labels:
        {{- merge (include "demarc.exporter.labels" $ | fromYaml) $unmeshed (.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: demarc-exporter
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- range $key, $value := merge (pick . "affinity") (pick $.Values "nodeSelector" "tolerations") }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: exporter
          {{- include "demarc.image" $ | nindent 10 }}
          args:
            - export
            - --policy=/etc/demarc/policy
            - --listen=:8090
            - --interval={{ .interval }}
            - --audit-interval={{ .auditInterval }}
            - --webhook-namespace={{ $.Release.Namespace }}
            - --webhook-token-file=/var/run/secrets/demarc/token
            {{- if .events }}
            - --events
            {{- end }}
            {{- if .reports }}
            - --reports
            {{- end }}
            {{- if .objectsOnly }}
            - --objects-only
            {{- else }}
            - --istiod-namespace={{ .istiodNamespace }}
            - --istiod-token-file=/var/run/secrets/istiod/token
            {{- end }}
            {{- if not .listSecrets }}
            - --no-secrets
            {{- end }}
            {{- range .extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8090}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .resources | nindent 12 }}
          {{- include "demarc.hardening" $ | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: policy, mountPath: /etc/demarc/policy, readOnly: true}
            {{- if not .objectsOnly }}
            - {name: istiod-token, mountPath: /var/run/secrets/istiod, readOnly: true}
            {{- end }}
            - {name: webhook-token, mountPath: /var/run/secrets/demarc, readOnly: true}
      volumes:
        {{- include "demarc.policyVolume" $ | nindent 8 }}
        # A token travels in plain HTTP, so it is short-lived, and its audience makes it useless at the API server.
        {{- if not .objectsOnly }}
        - name: istiod-token
          projected:
            sources:
              - serviceAccountToken: {audience: istio-ca, expirationSeconds: 3600, path: token}
        {{- end }}
        - name: webhook-token
          projected:
            sources:
              - serviceAccountToken: {audience: demarc, expirationSeconds: 3600, path: token}
{{- end }}
