# Generated from config/ by `make generate`. Do not edit.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "kataconfiguration.openshift.io/v1",
          "kind": "KataConfig",
          "metadata": {"name": "kata"},
          "spec": {
            "kataConfigPoolSelector": {"matchExpressions": [{"key": "kata", "operator": "In", "values": ["true"]}]},
            "rollout": {"paused": true}
          }
        },
        {
          "apiVersion": "kataconfiguration.openshift.io/v1",
          "kind": "KataNode",
          "metadata": {"name": "worker-0"}
        }
      ]
    capabilities: Basic Install
    categories: Security
    console.openshift.io/plugins: '["katagate"]'
    containerImage: katagate:dev
    description: Installs Kata Containers on selected nodes, and gives each its role
      once the runtime is proven.
    features.operators.openshift.io/disconnected: "true"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "false"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
    operatorframework.io/cluster-monitoring: "true"
    operatorframework.io/suggested-namespace: openshift-sandboxed-containers-operator
    operatorframework.io/suggested-namespace-template: '{"apiVersion":"v1","kind":"Namespace","metadata":{"annotations":{"openshift.io/node-selector":""},"labels":{"openshift.io/cluster-monitoring":"true","pod-security.kubernetes.io/audit":"privileged","pod-security.kubernetes.io/enforce":"privileged","pod-security.kubernetes.io/warn":"privileged","security.openshift.io/scc.podSecurityLabelSync":"false"},"name":"openshift-sandboxed-containers-operator"}}'
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/arch.s390x: supported
    operatorframework.io/os.linux: supported
  name: katagate.v0.2.0
spec:
  apiservicedefinitions: {}
  cleanup:
    enabled: false
  customresourcedefinitions:
    owned:
    - description: Selects the nodes that get the Kata runtime, and paces the rollout.
      displayName: Kata configuration
      kind: KataConfig
      name: kataconfigs.kataconfiguration.openshift.io
      specDescriptors:
      - description: Add a match expression, such as the key kata, the operator In
          and the value true. With none, every worker gets Kata. Each node reboots
          once.
        displayName: Nodes
        path: kataConfigPoolSelector
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:selector:core:v1:Node
      - description: Installs only on nodes labelled feature.node.kubernetes.io/runtime.kata=true.
        displayName: Require the Node Feature Discovery label
        path: checkNodeEligibility
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: When nodes may reboot, and how many at once.
        displayName: Rollout
        path: rollout
      - description: Holds every reboot. Turn it on from the start for a preview.
        displayName: Paused
        path: rollout.paused
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: A percentage such as 10%. Set a plain number in the YAML view.
        displayName: Nodes at once
        path: rollout.maxUnavailable
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: How many nodes may fail before installs halt.
        displayName: Tolerated failures
        path: rollout.maxFailures
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: When reboots may start. With none, any time will do.
        displayName: Maintenance windows
        path: rollout.windows
      - description: Such as 22:00.
        displayName: Start
        path: rollout.windows[0].start
      - description: Such as 04:00.
        displayName: End
        path: rollout.windows[0].end
      - description: Such as Europe/Berlin.
        displayName: Time zone
        path: rollout.windows[0].timeZone
      - description: Wait holds a node's removal until they are gone. Drain evicts
          them.
        displayName: Kata pods at removal
        path: rollout.kataPods
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Wait
        - urn:alm:descriptor:com.tectonic.ui:select:Drain
      - description: Lets a change to the pool kata-oc, cluster upgrades included,
          go on only while Kata stays proven.
        displayName: Gate all updates
        path: rollout.gateUpdates
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Halt leaves the node as it is. RollBack returns it to the pool
          worker.
        displayName: On a failed install
        path: rollout.onFailure
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Halt
        - urn:alm:descriptor:com.tectonic.ui:select:RollBack
      - description: Immediately lets a new and empty node skip windows and stages.
        displayName: New nodes
        path: rollout.newNodes
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Wait
        - urn:alm:descriptor:com.tectonic.ui:select:Immediately
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Groups of nodes, each of which starts when the one before is
          proven.
        displayName: Stages
        path: rollout.stages
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: What an approval names.
        displayName: Name
        path: rollout.stages[0].name
      - description: Manual waits for you.
        displayName: Approval
        path: rollout.stages[0].approval
      - description: The stages with manual approval that may start.
        displayName: Approved stages
        path: rollout.approvedStages
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Its name.
        displayName: Stage
        path: rollout.approvedStages[0]
      - description: The share of the nodes that one edit may take Kata from, such
          as 50%. Set a plain number in the YAML view.
        displayName: Removals without approval
        path: rollout.maxRemovals
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The removals and halted updates that may go on.
        displayName: Approved changes
        path: rollout.approvedChanges
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Its name in status.approvals.
        displayName: Change
        path: rollout.approvedChanges[0]
      - description: How long after its reboot a node may stay unproven, such as 10m.
        displayName: Time allowed for proof
        path: rollout.verifyTimeout
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How long a node must stay deselected before it loses Kata, such
          as 5m.
        displayName: Delay before removal
        path: rollout.removalDelay
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Changing it reboots every node of the pool kata-oc.
        displayName: CRI-O log level
        path: logLevel
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:fatal
        - urn:alm:descriptor:com.tectonic.ui:select:panic
        - urn:alm:descriptor:com.tectonic.ui:select:error
        - urn:alm:descriptor:com.tectonic.ui:select:warn
        - urn:alm:descriptor:com.tectonic.ui:select:info
        - urn:alm:descriptor:com.tectonic.ui:select:debug
        - urn:alm:descriptor:com.tectonic.ui:select:trace
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: External leaves the install to another tool. It cannot be changed
          later.
        displayName: Installer
        path: installer
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:MachineConfig
        - urn:alm:descriptor:com.tectonic.ui:select:External
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Pools such as master or infra that get Kata in place. All their
          nodes reboot.
        displayName: Existing pools
        path: existingPools
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Its name.
        displayName: Pool
        path: existingPools[0]
      - description: Side effects on other nodes or configs that are to hold nothing.
        displayName: Accepted hazards
        path: acceptHazards
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Its name.
        displayName: Hazard
        path: acceptHazards[0]
      - description: Uninstall reboots every node to remove Kata. Keep leaves the
          nodes as they are.
        displayName: On deletion
        path: deletionPolicy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Uninstall
        - urn:alm:descriptor:com.tectonic.ui:select:Keep
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: What pods name in order to run in Kata.
        displayName: RuntimeClass
        path: runtimeClass
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: What pods put in runtimeClassName.
        displayName: Name
        path: runtimeClass.name
      - description: The container runtime's name for Kata.
        displayName: Handler
        path: runtimeClass.handler
      - description: Each has a node label of its own, which a node gets once the
          handler is proven there.
        displayName: Further RuntimeClasses
        path: additionalClasses
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: What pods put in runtimeClassName.
        displayName: Name
        path: additionalClasses[0].name
      - description: Unset means the name.
        displayName: Handler
        path: additionalClasses[0].handler
      - description: Keys of Kata's settings that katagate does not know, and is to
          write all the same.
        displayName: Accepted unknown settings
        path: acceptUnknownSettings
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Its name.
        displayName: Key
        path: acceptUnknownSettings[0]
      - description: The daemon that proves the runtime on each node.
        displayName: Probe
        path: probe
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Starts one real Kata pod on each node before it gets the role.
        displayName: Boot a test pod
        path: probe.bootSandbox
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: They replace the defaults whole.
        displayName: Probe resources
        path: probe.resources
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
      - description: Runs kata-monitor on ready nodes.
        displayName: kata-monitor image
        path: kataMonitorImage
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Not supported.
        displayName: Peer pods
        path: enablePeerPods
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Not supported.
        displayName: Mixed cluster
        path: enableMixedCluster
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Not supported.
        displayName: RuntimeClass labels
        path: runtimeClassLabels
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Ignored.
        displayName: The old operator's config
        path: config
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Always refused.
        displayName: Misplaced paused
        path: paused
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Always refused.
        displayName: Misplaced matchLabels
        path: matchLabels
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Always refused.
        displayName: Misplaced matchExpressions
        path: matchExpressions
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      statusDescriptors:
      - description: Ready, InProgress and Degraded, each with the next step if there
          is one.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: Nodes on which Kata is proven.
        displayName: Ready nodes
        path: kataNodes.readyNodeCount
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Selected nodes that can run Kata.
        displayName: Eligible nodes
        path: kataNodes.nodeCount
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Each one's KataNode says why.
        displayName: Failed or broken
        path: kataNodes.failedToInstall
      - description: Its name.
        displayName: Node
        path: kataNodes.failedToInstall[0]
      - description: Each one's KataNode says why.
        displayName: Failed to uninstall
        path: kataNodes.failedToUninstall
      - description: Its name.
        displayName: Node
        path: kataNodes.failedToUninstall[0]
      - description: Being updated, or awaiting proof.
        displayName: Installing
        path: kataNodes.installing
      - description: Its name.
        displayName: Node
        path: kataNodes.installing[0]
      - description: Being updated to lose Kata.
        displayName: Uninstalling
        path: kataNodes.uninstalling
      - description: Its name.
        displayName: Node
        path: kataNodes.uninstalling[0]
      - description: Selected, but unable to run Kata.
        displayName: Ineligible
        path: kataNodes.ineligible
      - description: Its name.
        displayName: Node
        path: kataNodes.ineligible[0]
      - description: How far each is.
        displayName: RuntimeClasses
        path: classes
      - description: What pods put in runtimeClassName.
        displayName: Name
        path: classes[0].name
      - description: Nodes on which it is proven.
        displayName: Ready nodes
        path: classes[0].readyNodeCount
      - description: Nodes that it selects and that have its hardware.
        displayName: Eligible nodes
        path: classes[0].nodeCount
      - description: Who puts the runtime on nodes.
        displayName: Installer
        path: installer
        x-descriptors:
        - urn:alm:descriptor:text
      version: v1
    - description: Where one node stands, and what its probe found. The operator creates
        these.
      displayName: Kata node
      kind: KataNode
      name: katanodes.kataconfiguration.openshift.io
      statusDescriptors:
      - description: Where the node stands.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: One word for why.
        displayName: Reason
        path: reason
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Why, and the next step if there is one.
        displayName: Message
        path: message
        x-descriptors:
        - urn:alm:descriptor:text
      - description: When the phase or the reason last changed.
        displayName: Since
        path: lastTransitionTime
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The last boot on which the runtime was proven.
        displayName: Proven boot
        path: provenBootID
        x-descriptors:
        - urn:alm:descriptor:text
      version: v1
  description: |
    katagate installs the Kata Containers runtime on the nodes that a KataConfig selects. A node gets the role
    `kata-oc`, and with it pods of the RuntimeClass `kata`, only after a probe on that node has found the runtime.

    Installing the operator changes no node. **A KataConfig reboots each selected node once**, and deleting it
    reboots each once more. Create it with `spec.rollout.paused: true` to see the list of nodes first.

    Delete the KataConfig, and wait until it is gone, before you uninstall the operator. Do not run katagate beside
    the OpenShift sandboxed containers operator: they own the same API.
  displayName: katagate
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCIgZmlsbD0ibm9uZSIgc3Ryb2tlLXdpZHRoPSI2IiBzdHJva2UtbGluZWNhcD0icm91bmQiIHN0cm9rZS1saW5lam9pbj0icm91bmQiPgogIDxwYXRoIGQ9Ik02IDExaDUyTTE0IDExdjQ2TTUwIDExdjQ2IiBzdHJva2U9IiMxZjRlNzkiLz4KICA8cGF0aCBkPSJNMjQgMzdsNiA2IDEwLTE0IiBzdHJva2U9IiMyZTg1NDAiLz4KPC9zdmc+Cg==
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - rbac.authorization.k8s.io
          resources:
          - clusterroles
          verbs:
          - list
          - watch
        - apiGroups:
          - rbac.authorization.k8s.io
          resourceNames:
          - katagate-view
          resources:
          - clusterroles
          verbs:
          - create
          - patch
          - delete
        - apiGroups:
          - kataconfiguration.openshift.io
          resources:
          - kataconfigs
          - katanodes
          verbs:
          - get
        serviceAccountName: katagate
      - rules:
        - apiGroups:
          - kataconfiguration.openshift.io
          resources:
          - kataconfigs
          verbs:
          - list
          - watch
          - patch
        - apiGroups:
          - kataconfiguration.openshift.io
          resources:
          - katanodes
          verbs:
          - list
          - watch
          - create
          - delete
        - apiGroups:
          - kataconfiguration.openshift.io
          resources:
          - kataconfigs/status
          verbs:
          - update
        - apiGroups:
          - kataconfiguration.openshift.io
          resources:
          - katanodes/status
          verbs:
          - update
          - patch
        - apiGroups:
          - ""
          resources:
          - nodes
          verbs:
          - get
          - list
          - watch
          - patch
        - apiGroups:
          - ""
          resources:
          - pods
          - namespaces
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - list
        - apiGroups:
          - node.k8s.io
          resources:
          - runtimeclasses
          verbs:
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - config.openshift.io
          resources:
          - clusterversions
          - nodes
          verbs:
          - list
          - watch
        - apiGroups:
          - machineconfiguration.openshift.io
          resources:
          - machineconfigpools
          - containerruntimeconfigs
          - kubeletconfigs
          - machineosconfigs
          - machineosbuilds
          verbs:
          - list
          - watch
        - apiGroups:
          - operator.openshift.io
          resources:
          - machineconfigurations
          verbs:
          - list
          - watch
        - apiGroups:
          - apiextensions.k8s.io
          resourceNames:
          - kataconfigs.kataconfiguration.openshift.io
          resources:
          - customresourcedefinitions
          verbs:
          - get
        - apiGroups:
          - machineconfiguration.openshift.io
          resourceNames:
          - kata-oc
          resources:
          - machineconfigpools
          verbs:
          - create
          - patch
          - delete
        - apiGroups:
          - machineconfiguration.openshift.io
          resourceNames:
          - kata-crio-config
          resources:
          - containerruntimeconfigs
          verbs:
          - create
          - patch
          - delete
        - apiGroups:
          - machineconfiguration.openshift.io
          resources:
          - machineconfigs
          verbs:
          - list
          - watch
          - create
          - update
          - delete
        - apiGroups:
          - admissionregistration.k8s.io
          resources:
          - validatingadmissionpolicies
          - validatingadmissionpolicybindings
          verbs:
          - list
          - watch
        - apiGroups:
          - admissionregistration.k8s.io
          resourceNames:
          - katagate-probe
          - katagate-pool
          resources:
          - validatingadmissionpolicies
          - validatingadmissionpolicybindings
          verbs:
          - create
          - patch
          - delete
        - apiGroups:
          - security.openshift.io
          resources:
          - securitycontextconstraints
          verbs:
          - list
          - watch
        - apiGroups:
          - security.openshift.io
          resourceNames:
          - katagate-probe
          - sandboxed-containers-operator-scc
          resources:
          - securitycontextconstraints
          verbs:
          - delete
        - apiGroups:
          - security.openshift.io
          resourceNames:
          - sandboxed-containers-operator-scc
          resources:
          - securitycontextconstraints
          verbs:
          - patch
        serviceAccountName: katagate
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - katagate-claim
          resources:
          - leases
          verbs:
          - get
          - create
          - patch
          - delete
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - katagate
          resources:
          - leases
          verbs:
          - get
          - list
        - apiGroups:
          - apps
          resourceNames:
          - katagate
          resources:
          - deployments
          verbs:
          - get
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        serviceAccountName: katagate
      - rules:
        - apiGroups:
          - console.openshift.io
          resourceNames:
          - katagate
          resources:
          - consoleplugins
          verbs:
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - rbac.authorization.k8s.io
          resourceNames:
          - katagate-view
          resources:
          - clusterroles
          verbs:
          - get
        serviceAccountName: katagate
      - rules:
        - apiGroups:
          - security.openshift.io
          resourceNames:
          - privileged
          resources:
          - securitycontextconstraints
          verbs:
          - use
        serviceAccountName: monitor
      - rules:
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        - apiGroups:
          - ""
          resourceNames:
          - katagate-dashboard
          resources:
          - configmaps
          verbs:
          - list
          - watch
          - create
          - patch
          - delete
        serviceAccountName: katagate
      - rules:
        - apiGroups:
          - kataconfiguration.openshift.io
          resources:
          - katanodes
          verbs:
          - list
          - watch
        - apiGroups:
          - kataconfiguration.openshift.io
          resources:
          - katanodes/status
          verbs:
          - patch
        - apiGroups:
          - security.openshift.io
          resourceNames:
          - privileged
          resources:
          - securitycontextconstraints
          verbs:
          - use
        serviceAccountName: katagate-probe
      deployments:
      - label:
          app.kubernetes.io/component: operator
          app.kubernetes.io/name: katagate
        name: katagate
        spec:
          replicas: 1
          selector:
            matchLabels:
              app.kubernetes.io/component: operator
              app.kubernetes.io/name: katagate
          strategy: {}
          template:
            metadata:
              annotations:
                openshift.io/required-scc: restricted-v2
              labels:
                app.kubernetes.io/component: operator
                app.kubernetes.io/name: katagate
            spec:
              affinity:
                nodeAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                  - preference:
                      matchExpressions:
                      - key: node-role.kubernetes.io/control-plane
                        operator: Exists
                    weight: 100
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms:
                    - matchExpressions:
                      - key: node-role.kubernetes.io/control-plane
                        operator: Exists
                    - matchExpressions:
                      - key: node-role.kubernetes.io/master
                        operator: Exists
                    - matchExpressions:
                      - key: hypershift.openshift.io/nodePool
                        operator: Exists
              containers:
              - args:
                - manager
                - --health-address=[$(POD_IP)]:8081
                - --metrics-address=[$(POD_IP)]:8443
                - --metrics-cert-dir=/etc/katagate/metrics
                - --console-dir=/console
                - --console-address=[$(POD_IP)]:9443
                - --console-cert-dir=/etc/katagate/console
                command:
                - /katagate
                env:
                - name: POD_IP
                  valueFrom:
                    fieldRef:
                      fieldPath: status.podIP
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                - name: WATCH_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['olm.targetNamespaces']
                - name: RELATED_IMAGE_PROBE
                  value: katagate:dev
                - name: GOMAXPROCS
                  value: "1"
                - name: GOGC
                  value: "75"
                image: katagate:dev
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: 8081
                  periodSeconds: 20
                name: manager
                ports:
                - containerPort: 8443
                  name: metrics
                - containerPort: 8081
                  name: health
                - containerPort: 9443
                  name: console
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: 8081
                resources:
                  limits:
                    memory: 256Mi
                  requests:
                    cpu: 10m
                    memory: 96Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                - mountPath: /etc/katagate/metrics
                  name: metrics-certificate
                  readOnly: true
                - mountPath: /etc/katagate/console
                  name: console-certificate
                  readOnly: true
              nodeSelector:
                kubernetes.io/os: linux
              priorityClassName: system-cluster-critical
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: katagate
              tolerations:
              - effect: NoSchedule
                key: node-role.kubernetes.io/master
                operator: Exists
              - effect: NoSchedule
                key: node-role.kubernetes.io/control-plane
                operator: Exists
              volumes:
              - name: metrics-certificate
                secret:
                  optional: true
                  secretName: katagate-metrics-tls
              - name: console-certificate
                secret:
                  optional: true
                  secretName: katagate-console-tls
      permissions:
      - rules:
        - apiGroups:
          - apps
          resources:
          - daemonsets
          verbs:
          - list
          - watch
        - apiGroups:
          - apps
          resourceNames:
          - katagate-probe
          - katagate-probe-k3s
          - katagate-probe-rke2
          - katagate-probe-k0s
          - katagate-probe-microk8s
          - katagate-probe-talos
          - openshift-sandboxed-containers-monitor
          resources:
          - daemonsets
          verbs:
          - create
          - patch
          - delete
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - create
          - delete
        - apiGroups:
          - ""
          resourceNames:
          - katagate-probe
          resources:
          - serviceaccounts
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - list
          - watch
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - katagate
          resources:
          - leases
          verbs:
          - get
          - update
        serviceAccountName: katagate
      - rules:
        - apiGroups:
          - ""
          resourceNames:
          - openshift-sandboxed-containers-monitor
          resources:
          - services
          verbs:
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - networking.k8s.io
          resourceNames:
          - katagate-kata-monitor
          resources:
          - networkpolicies
          verbs:
          - list
          - watch
          - create
          - patch
          - delete
        serviceAccountName: katagate
    strategy: deployment
  installModes:
  - supported: true
    type: OwnNamespace
  - supported: true
    type: SingleNamespace
  - supported: true
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - kata
  - sandbox
  - runtime
  - isolation
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: katagate
  relatedImages:
  - image: katagate:dev
    name: manager
  - image: katagate:dev
    name: probe
  version: 0.2.0
