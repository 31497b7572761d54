{{- /*
Templates and not crds/, which Helm never upgrades. They outlive the release:
deleting one would delete the KataConfig, and that reboots nodes.
*/}}
{{- range $path, $_ := .Files.Glob "files/crd/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml $crd }}
{{- end }}
