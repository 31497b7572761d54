# Lets Prometheus find the targets. Its own ClusterRole lets it get /metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: katagate-prometheus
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
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: katagate-prometheus}
subjects:
- {kind: ServiceAccount, name: prometheus-k8s, namespace: openshift-monitoring}
