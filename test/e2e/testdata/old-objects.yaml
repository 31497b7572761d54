# What the old operator makes, in the shape in which it stores it. A test fills
# in POOL_SELECTOR, and THE_KATACONFIG with a reference to the KataConfig.
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 50-enable-sandboxed-containers-extension
  labels: {app: kata, machineconfiguration.openshift.io/role: kata-oc}
spec:
  extensions: [kata-containers]
  config:
    ignition: {version: 3.2.0, config: {replace: {verification: {}}}, proxy: {}, security: {tls: {}}, timeouts: {}}
    passwd: {}
    storage: {}
    systemd: {}
  fips: false
  kernelType: ""
  osImageURL: ""
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: kata-oc
  labels: {pools.operator.machineconfiguration.openshift.io/kata-oc: ""}
spec:
  machineConfigSelector:
    matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [kata-oc, worker]}]
  nodeSelector: POOL_SELECTOR
  paused: false
---
apiVersion: machineconfiguration.openshift.io/v1
kind: ContainerRuntimeConfig
metadata:
  name: kata-crio-config
spec:
  containerRuntimeConfig: {logLevel: debug, logSizeMax: "0", overlaySize: "0"}
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/kata-oc: ""}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: kata, ownerReferences: [THE_KATACONFIG]}
handler: kata
overhead: {podFixed: {cpu: 250m, memory: 350Mi}}
scheduling: {nodeSelector: {node-role.kubernetes.io/kata-oc: ""}}
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: sandboxed-containers-operator-scc, ownerReferences: [THE_KATACONFIG]}
allowHostDirVolumePlugin: true
allowHostIPC: false
allowHostNetwork: false
allowHostPID: false
allowHostPorts: false
allowPrivilegedContainer: false
allowedCapabilities: [DAC_READ_OVERRIDE]
defaultAddCapabilities: []
requiredDropCapabilities: [MKNOD, FSETID, KILL, FOWNER]
priority: 0
readOnlyRootFilesystem: false
runAsUser: {type: MustRunAsNonRoot}
seLinuxContext: {type: RunAsAny}
users: ["system:serviceaccount:openshift-sandboxed-containers-operator:monitor"]
volumes: ["*"]
---
apiVersion: v1
kind: Namespace
metadata: {name: openshift-sandboxed-containers-operator}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: openshift-sandboxed-containers-monitor, namespace: openshift-sandboxed-containers-operator, ownerReferences: [THE_KATACONFIG]}
spec:
  selector: {matchLabels: {name: openshift-sandboxed-containers-monitor}}
  template:
    metadata: {labels: {name: openshift-sandboxed-containers-monitor}}
    spec:
      serviceAccountName: monitor
      nodeSelector: {node-role.kubernetes.io/kata-oc: ""}
      containers: [{name: kata-monitor, image: example.invalid/kata-monitor:1}]
