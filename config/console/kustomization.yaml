# descriptors.yaml is no object: it goes into the bundle's ClusterServiceVersion.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- samples.yaml
- quickstart.yaml
