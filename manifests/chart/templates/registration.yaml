{{- /* The webhooks come from `demarc registration`. This adds only what depends on the release. */}}
{{- $registration := (include "demarc.generated" . | fromJson).registration }}
{{- if and .Values.clusterCache.enabled (not (contains "\"proof.demarc.dev\"" (toJson $registration.validating))) }}
  {{- fail "the registration lacks proof.demarc.dev, without which no review is recorded. Generate the values again with this release's `demarc registration --output helm-values`" }}
{{- end }}
{{- range $key, $path := dict "mutating" "/mutate" "validating" "/validate" }}
{{- $webhooks := get $registration $key }}
{{- $client := dict "service" (dict "namespace" $.Release.Namespace "name" "demarc" "path" $path) }}
{{- /* In the other modes caBundle has another owner. Left out, it survives upgrades and drift correction. */}}
{{- if eq $.Values.tls.mode "secret" }}
  {{- if contains "PRIVATE KEY" $.Values.tls.secret.caBundle }}
    {{- fail "tls.secret.caBundle holds a private key, which the registration would publish" }}
  {{- end }}
  {{- $_ := set $client "caBundle" (b64enc $.Values.tls.secret.caBundle) }}
{{- end }}
{{- range $webhooks }}
  {{- $_ := set . "clientConfig" $client }}
  {{- with .namespaceSelector }}
    {{- $spared := first .matchExpressions }}
    {{- $_ := set $spared "values" (append $spared.values $.Release.Namespace) }}
  {{- end }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ title $key }}WebhookConfiguration
metadata:
  name: demarc
  labels:
    {{- include "demarc.labels" $ | nindent 4 }}
  annotations:
    # Without it, AKS adds selectors by which a label on a Namespace switches the webhooks off.
    admissions.enforcer/disabled: "true"
  {{- if eq $.Values.tls.mode "cert-manager" }}
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/demarc
  {{- end }}
webhooks:
  {{- toYaml $webhooks | nindent 2 }}
{{- end }}
