apiVersion: example.org/v1
kind: Widget
metadata:
  name: {{ .Release.Name }}
spec:
  chart: {{ .Chart.Name }}
  release: [{{ .Release.Namespace }}, {{ .Release.Service }}]
  top: {{ .Values.top }}
  shown: {{ toJson .Values.shown }}
  number: "{{ .Values.shown.number }}"
  zone: "{{ (.Values.global).zone }}"
  served:
    {{- range list "apps/v1" "apps/v1/Deployment" "policy/v1/PodDisruptionBudget" "networking.k8s.io/v1/NetworkPolicy" "networking.istio.io/v1/VirtualService" "absent.example/v1" }}
    {{ . }}: {{ $.Capabilities.APIVersions.Has . }}
    {{- end }}
