# A layer of its own: kustomize does not know that the console's kinds are
# cluster-scoped, and would give them this namespace too.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: openshift-sandboxed-containers-operator
resources:
- ../../monitoring
