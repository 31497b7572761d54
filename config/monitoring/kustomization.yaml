# For OpenShift's platform Prometheus, which looks only in namespaces labelled
# openshift.io/cluster-monitoring=true.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- rbac.yaml
- servicemonitors.yaml
- rules.yaml
