apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- kataconfiguration.openshift.io_kataconfigs.yaml
- kataconfiguration.openshift.io_katanodes.yaml
