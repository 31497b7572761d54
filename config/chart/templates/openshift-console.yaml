{{- if and .Values.openshift.console (.Capabilities.APIVersions.Has "console.openshift.io/v1") }}
{{- range $path, $_ := .Files.Glob "files/console/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
