# A stand-in for the one CRD of the MCO's group that some hosted clusters serve.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: containerruntimeconfigs.machineconfiguration.openshift.io}
spec:
  group: machineconfiguration.openshift.io
  names: {kind: ContainerRuntimeConfig, plural: containerruntimeconfigs}
  scope: Cluster
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
