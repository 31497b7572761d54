apiVersion: v1
kind: ServiceAccount
metadata:
  name: katagate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: katagate
rules:
- apiGroups: [kataconfiguration.openshift.io]
  resources: [kataconfigs]
  verbs: [list, watch, patch]
- apiGroups: [kataconfiguration.openshift.io]
  resources: [katanodes]
  verbs: [list, watch, create, delete]
- apiGroups: [kataconfiguration.openshift.io]
  resources: [kataconfigs/status]
  verbs: [update]
# "update" is for the last release, which runs on during an upgrade until it is replaced.
- apiGroups: [kataconfiguration.openshift.io]
  resources: [katanodes/status]
  verbs: [update, patch]
# The API server asks for "get" of whoever writes a policy that reads Nodes, as katagate-pool does.
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch, patch]
# Kata pods hold a node's removal, in whichever namespace they run. The
# operator's own namespace may keep probes off nodes.
- apiGroups: [""]
  resources: [pods, namespaces]
  verbs: [list, watch]
# Events about cluster-scoped objects live in the namespace "default". One that
# repeats is patched.
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# To name what holds a drain.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list]
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [list, watch, create, patch, delete]
# The Node of this group holds the worker latency profile.
- apiGroups: [config.openshift.io]
  resources: [clusterversions, nodes]
  verbs: [list, watch]
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools, containerruntimeconfigs, kubeletconfigs, machineosconfigs, machineosbuilds]
  verbs: [list, watch]
# The node disruption policy tells which updates need no reboot.
- apiGroups: [operator.openshift.io]
  resources: [machineconfigurations]
  verbs: [list, watch]
# A KataConfig that goes with its CRD leaves Kata on the nodes.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [kataconfigs.kataconfiguration.openshift.io]
  verbs: [get]
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools]
  resourceNames: [kata-oc]
  verbs: [create, patch, delete]
- apiGroups: [machineconfiguration.openshift.io]
  resources: [containerruntimeconfigs]
  resourceNames: [kata-crio-config]
  verbs: [create, patch, delete]
# One MachineConfig is named after each of spec.existingPools, so these cannot
# be limited by name.
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigs]
  verbs: [list, watch, create, update, delete]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [katagate-probe, katagate-pool]
  verbs: [create, patch, delete]
# It makes no SCC. It deletes those of earlier releases, and takes the KataConfig
# off the owners of the old operator's.
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [list, watch]
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  resourceNames: [katagate-probe, sandboxed-containers-operator-scc]
  verbs: [delete]
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  resourceNames: [sandboxed-containers-operator-scc]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: katagate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: katagate}
subjects:
- {kind: ServiceAccount, name: katagate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: katagate
rules:
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets]
  resourceNames:
  - katagate-probe
  - katagate-probe-k3s
  - katagate-probe-rke2
  - katagate-probe-k0s
  - katagate-probe-microk8s
  - katagate-probe-talos
  - openshift-sandboxed-containers-monitor
  verbs: [create, patch, delete]
# The pods of spec.probe.bootSandbox.
- apiGroups: [""]
  resources: [pods]
  verbs: [create, delete]
# Probes that are older than their account have a dead token, and are deleted.
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: [katagate-probe]
  verbs: [list, watch]
# Only an Event says why the DaemonSet controller could not create a probe.
- apiGroups: [""]
  resources: [events]
  verbs: [list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [katagate]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: katagate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: katagate}
subjects:
- {kind: ServiceAccount, name: katagate}
