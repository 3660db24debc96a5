{{- if eq .Values.tls.mode "cert-manager" }}
{{- $settings := .Values.tls.certManager }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "demarc.metadata" (dict "root" .) | nindent 2 }}
spec:
  secretName: demarc-tls
  dnsNames:
    {{- prepend .Values.tls.extraNames (printf "demarc.%s.svc" .Release.Namespace) | toYaml | nindent 4 }}
  duration: {{ $settings.duration }}
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- $settings.issuerRef | default (dict "kind" "Issuer" "name" "demarc-ca") | toYaml | nindent 4 }}
{{- if not $settings.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "demarc.metadata" (dict "root" . "name" "demarc-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
# A self-signed serving certificate would change caBundle at each renewal, before the pods have the new one.
# This CA keeps its key, so that what it signed stays trusted when it is renewed itself.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "demarc.metadata" (dict "root" . "name" "demarc-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: demarc-ca
  secretName: demarc-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: demarc-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "demarc.metadata" (dict "root" . "name" "demarc-ca") | nindent 2 }}
spec:
  ca: {secretName: demarc-ca}
{{- end }}
{{- end }}
