apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: openshift-sandboxed-containers-operator
resources:
- namespace.yaml
- ../crd
- ../rbac
- ../manager
