# Generated from config/ by `make generate`. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: katagate-prometheus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: katagate-prometheus
subjects:
- kind: ServiceAccount
  name: prometheus-k8s
  namespace: openshift-monitoring
