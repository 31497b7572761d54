apiVersion: v1
kind: Namespace
metadata:
  name: openshift-sandboxed-containers-operator
  labels:
    # The probe mounts host folders, which only this level admits.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
    security.openshift.io/scc.podSecurityLabelSync: "false"
  annotations:
    # Lifts the cluster's default node selector, which would keep probes off nodes.
    openshift.io/node-selector: ""
