{{- $tls := .Values.tls }}
{{- $selfManaged := eq $tls.mode "self-managed" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "demarc.metadata" (dict "root" .) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # A pod that cannot start never takes the place of one that serves.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  minReadySeconds: 5
  selector:
    matchLabels:
      {{- include "demarc.selector" . | nindent 6 }}
  template:
    metadata:
      {{- $unmeshed := include "demarc.unmeshed" . | fromYaml }}
      labels:
        {{- merge (include "demarc.labels" . | fromYaml) $unmeshed .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: demarc
      automountServiceAccountToken: {{ or $selfManaged .Values.clusterCache.enabled }}
      enableServiceLinks: false
      # The delay, 10 s to drain, and 5 s to spare.
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 15 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- range $key, $when := dict "kubernetes.io/hostname" .Values.spread.nodes "topology.kubernetes.io/zone" .Values.spread.zones }}
        - topologyKey: {{ $key }}
          maxSkew: 1
          whenUnsatisfiable: {{ $when }}
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "demarc.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: demarc
          {{- include "demarc.image" . | nindent 10 }}
          args:
            - serve
            - --policy=/etc/demarc/policy
            - --listen=:8443
            - --admin-listen=:8080
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
            {{- if .Values.clusterCache.enabled }}
            - --cluster
            {{- end }}
            {{- if $selfManaged }}
            - --tls-secret=demarc-tls
            - --service={{ .Release.Namespace }}/demarc
            - --ca-lifetime={{ $tls.selfManaged.caLifetime }}
            - --cert-lifetime={{ $tls.selfManaged.certLifetime }}
            {{- range $tls.extraNames }}
            - --tls-name={{ . }}
            {{- end }}
            {{- else }}
            - --tls-cert=/etc/demarc/tls/tls.crt
            - --tls-key=/etc/demarc/tls/tls.key
            {{- end }}
            {{- if .Values.clientAuth.caConfigMap }}
            - --client-ca=/etc/demarc/client-ca/ca.crt
            {{- end }}
            {{- with .Values.clientAuth.name }}
            - {{ print "--client-name=" . | quote }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: 8443}
            - {name: admin, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          {{- include "demarc.hardening" . | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- /* No subPath: the kubelet never updates such a mount, and demarc reloads what changes. */}}
          volumeMounts:
            - {name: policy, mountPath: /etc/demarc/policy, readOnly: true}
            {{- if not $selfManaged }}
            - {name: tls, mountPath: /etc/demarc/tls, readOnly: true}
            {{- end }}
            {{- if .Values.clientAuth.caConfigMap }}
            - {name: client-ca, mountPath: /etc/demarc/client-ca, readOnly: true}
            {{- end }}
      volumes:
        {{- include "demarc.policyVolume" . | nindent 8 }}
        {{- if not $selfManaged }}
        - name: tls
          secret:
            secretName: {{ eq $tls.mode "secret" | ternary $tls.secret.name "demarc-tls" | quote }}
        {{- end }}
        {{- with .Values.clientAuth.caConfigMap }}
        - name: client-ca
          configMap:
            name: {{ quote . }}
        {{- end }}
