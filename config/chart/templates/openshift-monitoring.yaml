{{- /* These name files and an account that only OpenShift's platform Prometheus has. */}}
{{- $apis := .Capabilities.APIVersions }}
{{- if and .Values.openshift.monitoring ($apis.Has "security.openshift.io/v1") ($apis.Has "monitoring.coreos.com/v1") }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: katagate-prometheus
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups: [""]
  resources: [services, endpoints, pods]
  verbs: [get, list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: katagate-prometheus
  namespace: {{ .Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: katagate-prometheus}
subjects:
- {kind: ServiceAccount, name: prometheus-k8s, namespace: openshift-monitoring}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: katagate
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: katagate
      app.kubernetes.io/component: operator
  endpoints:
  - port: metrics
    scheme: https
    interval: 30s
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: katagate-metrics.{{ .Release.Namespace }}.svc
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: katagate-kata-monitor
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: katagate
      app.kubernetes.io/component: monitor
  endpoints:
  - port: metrics
    interval: 30s
    relabelings:
    - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
---
{{- $rules := .Files.Get "files/rules.yaml" | replace "openshift-sandboxed-containers-operator" (quote .Release.Namespace) | fromYaml }}
{{- $_ := set $rules.metadata "namespace" .Release.Namespace }}
{{ toYaml $rules }}
{{- end }}
