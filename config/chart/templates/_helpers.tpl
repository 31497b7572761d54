{{/*
No name includes the release's: the operator knows its accounts and its lease by
name, and a second install in one cluster should fail.
*/}}

{{/* A scalar as it was typed. toString would print 1000000 as 1e+06. */}}
{{- define "katagate.text" -}}
{{ if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end }}
{{- end }}

{{/* A map with every value a string, as labels must be. */}}
{{- define "katagate.textMap" -}}
{{- $strings := dict }}
{{- range $key, $value := . }}
{{- $_ := set $strings $key (include "katagate.text" $value) }}
{{- end }}
{{- toJson $strings }}
{{- end }}

{{- define "katagate.image" -}}
{{- $image := .Values.image }}
{{- if $image.digest }}
{{- $image.repository }}@{{ $image.digest }}
{{- else }}
{{- $image.repository }}:{{ include "katagate.text" (get $image "tag") | default .Chart.AppVersion }}
{{- end }}
{{- end }}

{{- define "katagate.selector" -}}
app.kubernetes.io/name: katagate
app.kubernetes.io/component: operator
{{- end }}
