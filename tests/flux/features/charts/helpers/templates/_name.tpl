{{- define "helpers.name" }}{{ .Release.Name }}-library{{ end }}
