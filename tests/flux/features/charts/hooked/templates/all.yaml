{{- range $name, $hook := dict "plain" "" "hook" "pre-install" "test" "test" }}
---
apiVersion: example.org/v1
kind: Widget
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  {{- if $hook }}
  annotations: {helm.sh/hook: {{ $hook }}}
  {{- end }}
spec:
  containers: [{name: web, image: 'web:1'}]
{{- end }}
