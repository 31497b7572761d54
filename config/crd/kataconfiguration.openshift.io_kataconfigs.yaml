---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: kataconfigs.kataconfiguration.openshift.io
spec:
  group: kataconfiguration.openshift.io
  names:
    categories:
    - kata
    kind: KataConfig
    listKind: KataConfigList
    plural: kataconfigs
    shortNames:
    - kcfg
    singular: kataconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - description: Whether work remains
      jsonPath: .status.conditions[?(@.type=="InProgress")].status
      name: InProgress
      type: string
    - description: Nodes on which Kata is proven
      jsonPath: .status.kataNodes.readyNodeCount
      name: Completed
      type: integer
    - description: Nodes that are to run Kata, or still do
      jsonPath: .status.kataNodes.nodeCount
      name: Total
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - description: Whether a person must act
      jsonPath: .status.conditions[?(@.type=="Degraded")].status
      name: Degraded
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          KataConfig selects the nodes that should run Kata Containers. Installing
          costs each node one reboot, and so does removal. A node gets the role
          kata-oc once a probe on it has proven the runtime; "oc get katanodes" shows
          how far each node is. Only the oldest KataConfig is active.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: |-
              spec says where to install Kata and at what pace. Without it, all workers
              get Kata, one at a time.
            nullable: true
            properties:
              acceptHazards:
                description: |-
                  acceptHazards names hazards that are to hold nothing. A hazard is a known way
                  in which an install would change nodes beyond adding Kata; "oc kata plan" and
                  the condition Degraded name those that stand.
                items:
                  description: Hazard is a known way in which an install would change
                    nodes beyond adding Kata.
                  enum:
                  - TunedWorkers
                  - WorkerKubeletConfig
                  - WorkerLatencyProfile
                  - ForeignInstall
                  type: string
                nullable: true
                type: array
                x-kubernetes-list-type: set
              acceptUnknownSettings:
                description: |-
                  acceptUnknownSettings names keys, such as hypervisor.qemu.new_key, that settings
                  may have although katagate takes them for slips. The first node still tries them.
                items:
                  maxLength: 200
                  type: string
                maxItems: 64
                nullable: true
                type: array
                x-kubernetes-list-type: set
              additionalClasses:
                description: |-
                  additionalClasses are further RuntimeClasses, each proven on each node. One that
                  is removed stays until its pods have ended.
                items:
                  description: |-
                    AdditionalClass is a further RuntimeClass. It selects a node label of its own,
                    which a node gets once its handler is proven there.
                  properties:
                    bootSandbox:
                      description: |-
                        bootSandbox says whether a test pod must prove the class on each node. Unset means
                        as probe.bootSandbox, but false for confidential and remote guests, whose pods may
                        need a policy or cost money.
                      nullable: true
                      type: boolean
                    handler:
                      description: |-
                        handler is the runtime's name in the configuration of CRI-O or containerd.
                        Unset means the class's name. It cannot be changed.
                      maxLength: 63
                      nullable: true
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    matchLabels:
                      additionalProperties:
                        nullable: true
                        type: string
                      description: 'matchLabels is always refused here: indent it
                        under nodeSelector.'
                      nullable: true
                      type: object
                      x-kubernetes-validations:
                      - message: indent matchLabels under nodeSelector; as written,
                          the class would take every selected node
                        rule: "false"
                    name:
                      description: |-
                        name is what pods put in runtimeClassName. The class's node label is
                        kata.node-restriction.kubernetes.io/NAME.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    nodeSelector:
                      description: |-
                        nodeSelector narrows the selected nodes for this class, for a need that Kata's
                        configuration does not tell, such as a GPU.
                      nullable: true
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                nullable: true
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            nullable: true
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          nullable: true
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: a selector has only the keys matchLabels and matchExpressions,
                          and each needs a value
                        rule: 'size(dyn(self)) == (has(self.matchLabels) ? 1 : 0)
                          + (has(self.matchExpressions) ? 1 : 0)'
                    overhead:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        nullable: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: |-
                        overhead is added to each pod's requests. It may name extended resources,
                        such as tdx.intel.com/keys. Unset means 250m of CPU and 350Mi of memory.
                      maxProperties: 16
                      nullable: true
                      type: object
                    settings:
                      description: settings is TOML for this handler, as runtimeClass.settings
                        is for the main one.
                      maxLength: 16384
                      nullable: true
                      type: string
                    tolerations:
                      description: tolerations are added to each pod of the class.
                      items:
                        description: |-
                          The pod this Toleration is attached to tolerates any taint that matches
                          the triple <key,value,effect> using the matching operator <operator>.
                        properties:
                          effect:
                            description: |-
                              Effect indicates the taint effect to match. Empty means match all taint effects.
                              When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                            nullable: true
                            type: string
                          key:
                            description: |-
                              Key is the taint key that the toleration applies to. Empty means match all taint keys.
                              If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                            nullable: true
                            type: string
                          operator:
                            description: |-
                              Operator represents a key's relationship to the value.
                              Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                              Exists is equivalent to wildcard for value, so that a pod can
                              tolerate all taints of a particular category.
                              Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                            nullable: true
                            type: string
                          tolerationSeconds:
                            description: |-
                              TolerationSeconds represents the period of time the toleration (which must be
                              of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                              it is not set, which means tolerate the taint forever (do not evict). Zero and
                              negative values will be treated as 0 (evict immediately) by the system.
                            format: int64
                            nullable: true
                            type: integer
                          value:
                            description: |-
                              Value is the taint value the toleration matches to.
                              If the operator is Exists, the value should be empty, otherwise just a regular string.
                            nullable: true
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 64
                      nullable: true
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - fieldPath: .handler
                    message: handler cannot be changed; remove the class and add it
                      again
                    rule: '(has(self.handler) ? self.handler : self.name) == (has(oldSelf.handler)
                      ? oldSelf.handler : oldSelf.name)'
                maxItems: 8
                nullable: true
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              checkNodeEligibility:
                default: false
                description: |-
                  checkNodeEligibility, when true, installs only on nodes that Node Feature
                  Discovery labelled feature.node.kubernetes.io/runtime.kata=true. Losing that
                  label later removes nothing. The probe checks the hardware either way.
                nullable: true
                type: boolean
              config:
                description: config is accepted and ignored, as it is by the old operator.
                nullable: true
                properties:
                  sourceImage:
                    description: sourceImage is ignored.
                    nullable: true
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              deletionPolicy:
                description: |-
                  deletionPolicy says what deleting the KataConfig does. Uninstall reboots every
                  node to remove Kata. Keep leaves the nodes as they are, and unproven until the
                  next KataConfig adopts them. Unset means Uninstall.
                enum:
                - Uninstall
                - Keep
                nullable: true
                type: string
              enableMixedCluster:
                description: |-
                  enableMixedCluster is the old operator's, and is not supported. With true,
                  nothing is changed. Select the bare-metal nodes in kataConfigPoolSelector instead.
                nullable: true
                type: boolean
              enablePeerPods:
                default: false
                description: |-
                  enablePeerPods is not supported, as katagate does not run the cloud adaptor.
                  With true, nothing is changed. Add a class with the handler kata-remote instead.
                nullable: true
                type: boolean
              existingPools:
                description: |-
                  existingPools names MachineConfigPools, such as master or infra, that get the
                  extension in place. ALL nodes of such a pool reboot, at the pool's own pace;
                  only selected ones get the role. So do those of the pools that inherit its
                  configs, which for worker is every custom pool. If unset on a cluster that has nothing but
                  schedulable control-plane nodes, it means master.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 16
                nullable: true
                type: array
                x-kubernetes-list-type: set
              installer:
                description: |-
                  installer says who puts the runtime on nodes. MachineConfig uses the Machine
                  Config Operator. External leaves it to another tool: katagate then only
                  selects, proves and labels, and reboots nothing. Unset means MachineConfig
                  where that API is served. It cannot be changed.
                enum:
                - MachineConfig
                - External
                nullable: true
                type: string
              kataConfigPoolSelector:
                description: |-
                  kataConfigPoolSelector selects nodes by label. Absent, null and {} all mean
                  every worker. A node that stops matching has Kata removed after
                  rollout.removalDelay. It may not name a label that katagate sets.
                nullable: true
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          nullable: true
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      nullable: true
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - fieldPath: .matchExpressions
                  message: operator must be one of In, NotIn, Exists, DoesNotExist
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    e.operator in [''In'', ''NotIn'', ''Exists'', ''DoesNotExist''])'
                - message: a selector has only the keys matchLabels and matchExpressions
                  rule: 'size(dyn(self)) == (has(self.matchLabels) ? 1 : 0) + (has(self.matchExpressions)
                    ? 1 : 0)'
              kataMonitorImage:
                description: |-
                  kataMonitorImage, when set, runs kata-monitor from this image on ready
                  nodes. The operator's RELATED_IMAGE_KATA_MONITOR wins over it.
                nullable: true
                type: string
              logLevel:
                default: info
                description: |-
                  logLevel is CRI-O's log level in the pool kata-oc. With info, nodes keep the
                  level of the worker pool. Changing it reboots every node of kata-oc once.
                  One of fatal, panic, error, warn, info, debug and trace.
                type: string
                x-kubernetes-validations:
                - message: 'supported values: "fatal", "panic", "error", "warn", "info",
                    "debug", "trace"'
                  optionalOldSelf: true
                  rule: self in ['fatal', 'panic', 'error', 'warn', 'info', 'debug',
                    'trace'] || (oldSelf.hasValue() && oldSelf.value() == self)
              matchExpressions:
                description: |-
                  matchExpressions is always refused here: indent it under
                  kataConfigPoolSelector. Were it dropped in silence, every worker would be
                  selected.
                items:
                  description: |-
                    A label selector requirement is a selector that contains values, a key, and an operator that
                    relates the key and values.
                  properties:
                    key:
                      description: key is the label key that the selector applies
                        to.
                      type: string
                    operator:
                      description: |-
                        operator represents a key's relationship to a set of values.
                        Valid operators are In, NotIn, Exists and DoesNotExist.
                      type: string
                    values:
                      description: |-
                        values is an array of string values. If the operator is In or NotIn,
                        the values array must be non-empty. If the operator is Exists or DoesNotExist,
                        the values array must be empty. This array is replaced during a strategic
                        merge patch.
                      items:
                        type: string
                      nullable: true
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - key
                  - operator
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                nullable: true
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: indent matchExpressions under kataConfigPoolSelector; as
                    written, every worker would be selected
                  rule: "false"
              matchLabels:
                additionalProperties:
                  nullable: true
                  type: string
                description: |-
                  matchLabels is always refused here: indent it under kataConfigPoolSelector.
                  Were it dropped in silence, every worker would be selected.
                nullable: true
                type: object
                x-kubernetes-validations:
                - message: indent matchLabels under kataConfigPoolSelector; as written,
                    every worker would be selected
                  rule: "false"
              paused:
                description: |-
                  paused is always refused here: indent it under rollout. Were it dropped in
                  silence, nodes would reboot.
                nullable: true
                type: boolean
                x-kubernetes-validations:
                - message: indent paused under rollout; as written, nodes would reboot
                  rule: "false"
              probe:
                default: {}
                description: probe tunes the daemon that proves the runtime on each
                  selected node.
                nullable: true
                properties:
                  bootSandbox:
                    default: true
                    description: |-
                      bootSandbox starts one real Kata pod on each node before it gets the role, and
                      again when the node's configuration changes. The pod must see a kernel other than
                      the host's. With false, the probe's reading of the node's files is the only proof.
                    nullable: true
                    type: boolean
                  ignoreChecks:
                    description: |-
                      ignoreChecks names checks that only warn, as "katagate probe --once" prints
                      them. A node can get the role although these fail.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 32
                    nullable: true
                    type: array
                    x-kubernetes-list-type: set
                  nodeSelector:
                    additionalProperties:
                      nullable: true
                      type: string
                    description: |-
                      nodeSelector narrows where the probe runs. A selected node that it excludes
                      is Ineligible, as nothing could prove it. An edit replaces the old selector.
                    nullable: true
                    type: object
                  readAsRootGroup:
                    description: |-
                      readAsRootGroup, when true, adds the probe to the group 0, for hosts on which
                      only root's group may read the container runtime's configuration. The probe
                      can then read every such file in the folders that it mounts.
                    nullable: true
                    type: boolean
                  resources:
                    description: resources of the probe's container. When set, they
                      replace the defaults whole.
                    nullable: true
                    properties:
                      limits:
                        description: limits is the most that the container may use.
                        nullable: true
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: cpu, such as 250m.
                            nullable: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a quantity such as 250m
                              rule: type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}')
                                && isQuantity(self))
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: ephemeral-storage, such as 10Mi.
                            nullable: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a quantity such as 10Mi
                              rule: type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}')
                                && isQuantity(self))
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: memory, such as 350Mi.
                            nullable: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a quantity such as 350Mi
                              rule: type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}')
                                && isQuantity(self))
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      requests:
                        description: requests is what the scheduler reserves.
                        nullable: true
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: cpu, such as 250m.
                            nullable: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a quantity such as 250m
                              rule: type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}')
                                && isQuantity(self))
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: ephemeral-storage, such as 10Mi.
                            nullable: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a quantity such as 10Mi
                              rule: type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}')
                                && isQuantity(self))
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: memory, such as 350Mi.
                            nullable: true
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a quantity such as 350Mi
                              rule: type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}')
                                && isQuantity(self))
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  tolerations:
                    description: tolerations of the probe's pods. Unset or empty tolerates
                      every taint.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          nullable: true
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          nullable: true
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          nullable: true
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          nullable: true
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    nullable: true
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-preserve-unknown-fields: true
              rollout:
                default: {}
                description: rollout sets when nodes may reboot, and how many at once.
                nullable: true
                properties:
                  approvedChanges:
                    description: |-
                      approvedChanges names the entries of status.approvals that may go ahead, other
                      than a stage's first run. Each name stands for one piece of work, so an old one approves nothing.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 32
                    nullable: true
                    type: array
                    x-kubernetes-list-type: set
                  approvedStages:
                    description: |-
                      approvedStages names the stages with approval: Manual that may start. A stage
                      that runs again, for nodes that an edit has added, needs a new name in approvedChanges.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 16
                    nullable: true
                    type: array
                    x-kubernetes-list-type: set
                  freezes:
                    description: freezes are dated spans in which no reboot starts,
                      even inside a window.
                    items:
                      description: Freeze is a dated span in which no reboot starts.
                      properties:
                        end:
                          description: end is when reboots may start again, written
                            in the same way.
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be a date with a time and a zone, such as
                              2027-01-04T00:00:00Z or 2027-01-04T00:00:00+01:00
                            rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(Z|[-+][0-9]{2}:[0-9]{2})$')
                        reason:
                          description: reason is shown in the status while the freeze
                            lasts.
                          maxLength: 256
                          nullable: true
                          type: string
                        start:
                          description: start is when the freeze begins, such as 2026-12-20T00:00:00Z.
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be a date with a time and a zone, such as
                              2026-12-20T00:00:00Z or 2026-12-20T00:00:00+01:00
                            rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(Z|[-+][0-9]{2}:[0-9]{2})$')
                      required:
                      - end
                      - start
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: end must be after start, and both must be days of
                          the calendar
                        rule: '[self.start, self.end].exists(t, !t.matches(''^[0-9-]{10}T[0-9:]{8}(Z|[-+][0-9:]{5})$''))
                          || timestamp(self.start) < timestamp(self.end)'
                    maxItems: 32
                    nullable: true
                    type: array
                    x-kubernetes-list-type: atomic
                  gateUpdates:
                    default: true
                    description: |-
                      gateUpdates gates other people's changes to the pool kata-oc, cluster upgrades
                      included: the next nodes start only when the last are proven on the new config, and
                      not while paused or outside a window. The gate pauses the pool. With false, only
                      katagate's own changes are gated.
                    nullable: true
                    type: boolean
                  kataPods:
                    default: Wait
                    description: |-
                      kataPods says what removal does about Kata pods. Wait holds it until they
                      are gone. Drain lets the node's drain evict them.
                    enum:
                    - Wait
                    - Drain
                    nullable: true
                    type: string
                  maxFailures:
                    default: 0
                    description: |-
                      maxFailures is how many nodes may be FailedToInstall before installs halt.
                      They resume by themselves when failed nodes are proven or deselected.
                    format: int32
                    minimum: 0
                    nullable: true
                    type: integer
                  maxRemovals:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 50%
                    description: |-
                      maxRemovals is how many nodes may lose Kata through the selector without an
                      approval: a number, or a percentage of the nodes that have Kata (rounded up).
                      Removing Kata from all of them always needs one, unless this is 100%. Excluded
                      nodes do not count, nor does deleting the KataConfig.
                    nullable: true
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be an unquoted number, or a percentage from 0%
                        to 100%
                      rule: 'type(self) == int ? (self >= 0 && self <= 1000000) :
                        self.matches(''^(100|[1-9]?[0-9])%$'')'
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      maxUnavailable is how many nodes may be in flight at once: a number, or a
                      percentage of the selected nodes (rounded down, at least one). Unset, it
                      is the value that an admin set on the pool kata-oc, or else 1. Until one node is proven,
                      nodes go one at a time whatever this says.
                    nullable: true
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be an unquoted number of at least 1, or a percentage
                        from 1% to 100%; to stop reboots, set paused
                      rule: 'type(self) == int ? (self >= 1 && self <= 1000000) :
                        self.matches(''^(100|[1-9][0-9]?)%$'')'
                  newNodes:
                    description: |-
                      newNodes, when Immediately, lets a node that joined within the last hour and runs
                      only DaemonSet pods go without waiting for a window or a stage, once some node is
                      proven. Unset means Wait.
                    enum:
                    - Wait
                    - Immediately
                    nullable: true
                    type: string
                  onFailure:
                    description: |-
                      onFailure says what becomes of a node that installed but was never proven. Halt
                      leaves it as it is. RollBack returns it to the pool worker, where it stays
                      FailedToInstall until its retry annotation changes. Unset means Halt.
                    enum:
                    - Halt
                    - RollBack
                    nullable: true
                    type: string
                  paused:
                    default: false
                    description: |-
                      paused holds every change that reboots a node or removes Kata, deletion included.
                      A reboot that has started finishes. Set it from the start for a preview:
                      nodes are probed and listed, and none reboots.
                    nullable: true
                    type: boolean
                  removalDelay:
                    default: 5m
                    description: |-
                      removalDelay is how long a node must stay deselected before its removal
                      starts, so that a slip in a label or the selector costs no reboot. Deleting
                      the KataConfig skips it.
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 0s, 5m or 1h30m; write a
                        day as 24h
                      rule: self.matches('^(0|([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4})$')
                  stages:
                    description: |-
                      stages order the installs. A node belongs to the first stage whose selector it
                      matches, and nodes that match none go last.
                    items:
                      description: Stage is a group of nodes that starts when the
                        one before it is proven.
                      properties:
                        approval:
                          description: |-
                            approval, when Manual, holds the stage until approvedStages names it. Unset
                            means Automatic.
                          enum:
                          - Automatic
                          - Manual
                          nullable: true
                          type: string
                        maxUnavailable:
                          anyOf:
                          - type: integer
                          - type: string
                          description: maxUnavailable stands in for the rollout's.
                            A percentage is of the stage's nodes.
                          nullable: true
                          x-kubernetes-int-or-string: true
                        name:
                          description: name is what approvedStages and the status
                            call the stage.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        selector:
                          description: |-
                            selector picks the stage's nodes among the selected ones. Without it, the stage
                            takes all that are left.
                          nullable: true
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    nullable: true
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                nullable: true
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              nullable: true
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: a selector has only the keys matchLabels and
                              matchExpressions, and each needs a value
                            rule: 'size(dyn(self)) == (has(self.matchLabels) ? 1 :
                              0) + (has(self.matchExpressions) ? 1 : 0)'
                        soak:
                          description: soak is how long the stage must stay proven
                            before the next one starts.
                          maxLength: 80
                          nullable: true
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration in hours, minutes or seconds,
                              such as 30m or 1h30m; write a day as 24h
                            rule: self.matches('^(0|([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4})$')
                        topologyKey:
                          description: |-
                            topologyKey is a node label, such as a rack or a zone. The nodes with one value
                            finish before those with the next start.
                          maxLength: 317
                          nullable: true
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 16
                    nullable: true
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: two stages have the same name
                      rule: self.all(a, self.exists_one(b, b.name == a.name))
                  updates:
                    description: |-
                      updates stops each gated update once its first wave is proven. A revert to the
                      config that the other nodes still run is not stopped.
                    nullable: true
                    properties:
                      approval:
                        description: |-
                          approval, when Manual, then holds the update until approvedChanges has the name
                          that status.approvals gives it. Unset means Automatic.
                        enum:
                        - Automatic
                        - Manual
                        nullable: true
                        type: string
                      soak:
                        description: soak is how long the first wave must stay proven.
                          Unset means 0s.
                        maxLength: 80
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration in hours, minutes or seconds,
                            such as 30m or 1h30m; write a day as 24h
                          rule: self.matches('^(0|([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4})$')
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  verifyTimeout:
                    default: 10m
                    description: |-
                      verifyTimeout is how long after its reboot a node may stay unproven before
                      it counts as failed. The guest image is built after boot, so allow minutes.
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration above zero, such as 90s, 10m or
                        1h30m; write a day as 24h
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$')
                        && duration(self) > duration('0s')
                  windows:
                    description: |-
                      windows are the times at which reboots may start. With none, any time will
                      do. A reboot that starts in a window may end after it.
                    items:
                      description: Window is a weekly maintenance window, in wall-clock
                        time.
                      properties:
                        days:
                          description: days on which the window opens. Unset means
                            every day.
                          items:
                            description: Day is a day of the week.
                            enum:
                            - Mon
                            - Tue
                            - Wed
                            - Thu
                            - Fri
                            - Sat
                            - Sun
                            type: string
                          maxItems: 7
                          nullable: true
                          type: array
                          x-kubernetes-list-type: set
                        end:
                          description: |-
                            end is when the window closes, as "HH:MM". A time before start is on the
                            next day.
                          maxLength: 5
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time from 00:00 to 24:00, as HH:MM
                            rule: self.matches('^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$')
                        start:
                          description: start is when the window opens, as "HH:MM".
                          maxLength: 5
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time from 00:00 to 23:59, as HH:MM
                            rule: self.matches('^([01][0-9]|2[0-3]):[0-5][0-9]$')
                        timeZone:
                          default: UTC
                          description: timeZone is an IANA name such as Europe/Berlin.
                          maxLength: 64
                          nullable: true
                          type: string
                      required:
                      - end
                      - start
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: start and end must differ; a whole day is 00:00 to
                          24:00
                        rule: self.start != self.end
                    maxItems: 32
                    nullable: true
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-preserve-unknown-fields: true
              runtimeClass:
                default: {}
                description: runtimeClass describes the RuntimeClass that pods name
                  to run in Kata.
                properties:
                  handler:
                    default: kata
                    description: |-
                      handler is the name of the Kata runtime in the configuration of CRI-O or
                      containerd, and what the probe looks for. It cannot be changed. Left at
                      kata, a takeover keeps the handler of the old operator's RuntimeClass.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                    x-kubernetes-validations:
                    - message: handler cannot be changed
                      rule: self == oldSelf
                  name:
                    default: kata
                    description: name is what pods put in runtimeClassName. It cannot
                      be changed.
                    maxLength: 200
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    x-kubernetes-validations:
                    - message: name cannot be changed
                      rule: self == oldSelf
                  overhead:
                    default:
                      cpu: 250m
                      memory: 350Mi
                    description: overhead is added to each Kata pod's requests, for
                      its virtual machine.
                    nullable: true
                    properties:
                      cpu:
                        anyOf:
                        - type: integer
                        - type: string
                        description: cpu, such as 250m.
                        nullable: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a quantity such as 250m
                          rule: type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}')
                            && isQuantity(self))
                      ephemeral-storage:
                        anyOf:
                        - type: integer
                        - type: string
                        description: ephemeral-storage, such as 10Mi.
                        nullable: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a quantity such as 10Mi
                          rule: type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}')
                            && isQuantity(self))
                      memory:
                        anyOf:
                        - type: integer
                        - type: string
                        description: memory, such as 350Mi.
                        nullable: true
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a quantity such as 350Mi
                          rule: type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}')
                            && isQuantity(self))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  settings:
                    description: |-
                      settings is TOML of at most 16 KiB, which becomes a drop-in beside the handler's
                      Kata configuration in the pool kata-oc. One node tries a change first. Each node
                      reboots for it, unless the node disruption policy covers the file.
                    maxLength: 16384
                    nullable: true
                    type: string
                  tolerations:
                    description: tolerations are added to each Kata pod, for nodes
                      that are tainted for Kata.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          nullable: true
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          nullable: true
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          nullable: true
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          nullable: true
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 64
                    nullable: true
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-preserve-unknown-fields: true
              runtimeClassLabels:
                description: |-
                  runtimeClassLabels is the old operator's, and is not supported. Unless it is
                  empty, nothing is changed.
                nullable: true
                properties:
                  defaults:
                    description: defaults must be empty.
                    nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  overrides:
                    description: overrides must be empty.
                    nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - fieldPath: .installer
              message: installer cannot be changed; delete the KataConfig and create
                it again
              rule: has(self.installer) == has(oldSelf.installer) && (!has(self.installer)
                || self.installer == oldSelf.installer)
          status:
            default:
              observedGeneration: -1
            description: |-
              status sums up all nodes. Until katagate has written one, it says that no
              generation was observed, so that GitOps tools do not take it for healthy.
            properties:
              approvals:
                description: approvals is what waits for a person now. "oc kata approve"
                  takes each name.
                items:
                  description: PendingApproval is one piece of work that waits for
                    an approval.
                  properties:
                    message:
                      description: message says what an approval would let happen.
                      type: string
                    name:
                      description: |-
                        name goes into spec.rollout.approvedStages if it is the name of a stage, and
                        otherwise into spec.rollout.approvedChanges.
                      type: string
                    stage:
                      description: stage is set if the work is a stage. It differs
                        from name when the stage runs again.
                      type: string
                  required:
                  - message
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              attention:
                description: |-
                  attention is everything that needs a person, worst first, in at most 20 entries.
                  Your own pause, window, freeze, soak or pending approval is not among them.
                items:
                  description: AttentionItem is one thing that needs a person.
                  properties:
                    deadline:
                      description: deadline is when something will happen unless a
                        person acts, such as a removal.
                      format: date-time
                      type: string
                    message:
                      description: message says what is wrong, where, and what to
                        do.
                      type: string
                    nextStep:
                      description: |-
                        nextStep is the command that the message ends in, if it gives one. It is built
                        from quoted values, so unlike the message it holds no text that a node chose.
                      type: string
                    nodeCount:
                      description: nodeCount is how many nodes the message is true
                        of, if it is about nodes.
                      format: int32
                      type: integer
                    nodes:
                      description: nodes names the first five of them.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: reason is one word for scripts.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              classes:
                description: classes says how far each runtime class is, the main
                  one first.
                items:
                  description: ClassStatus is how far one class is.
                  properties:
                    failedNodeCount:
                      description: failedNodeCount is how many of those need a person.
                      format: int32
                      type: integer
                    handler:
                      description: handler is what the probe follows for it.
                      type: string
                    name:
                      description: name is that of the RuntimeClass.
                      type: string
                    nodeCount:
                      description: |-
                        nodeCount is the number of nodes that it selects, less those that are known to
                        lack its hardware. A deselected node counts until it loses the label.
                      format: int32
                      type: integer
                    readyNodeCount:
                      description: readyNodeCount is how many of those are proven
                        for it, have its label and are up.
                      format: int32
                      type: integer
                  required:
                  - handler
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are Ready (every node that can run Kata is proven), InProgress
                  (work remains, even if it is held) and Degraded (a person must act). For GitOps
                  tools there is also Stalled while Degraded, or else Reconciling while InProgress.
                items:
                  description: |-
                    Condition has the shape of metav1.Condition, but allows the empty reason
                    with which InProgress says "finished".
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is when status last changed.
                      format: date-time
                      nullable: true
                      type: string
                    message:
                      description: message says the same to a person, with the next
                        step if there is one.
                      type: string
                    nextStep:
                      description: |-
                        nextStep is the command that the message gives, if there is one. It is built
                        from quoted values, so unlike the message it holds no text that a node chose.
                      type: string
                    observedGeneration:
                      description: observedGeneration is the generation of the spec
                        that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: |-
                        reason is one word for scripts. It is empty when InProgress is False
                        because the work is finished.
                      type: string
                    status:
                      description: status is True or False.
                      type: string
                    type:
                      description: type is Ready, InProgress, Degraded, Reconciling
                        or Stalled.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              existingPools:
                description: |-
                  existingPools are the pools that have the extension in place, or have not
                  finished losing it. All their nodes reboot for it.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              history:
                description: history is the record of the whole fleet. Each KataNode
                  has that of its node.
                properties:
                  approved:
                    description: approved is the approvals of the spec that the entries
                      have told of.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  entries:
                    description: entries are oldest first. They are the latest hundred,
                      with at most thirty of one event.
                    items:
                      description: FleetEntry is one turn of the rollout. Each is
                        also an Event.
                      properties:
                        event:
                          description: |-
                            event is Paused, Resumed, Approved, StageStarted, StageFinished, UpdateStarted,
                            UpdateHalted, UpdateAbandoned, UpdateFinished or NodesRemoved.
                          type: string
                        message:
                          description: message says the same to a person.
                          type: string
                        time:
                          description: time is when the operator saw it.
                          format: date-time
                          type: string
                      required:
                      - event
                      - time
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  paused:
                    description: paused is spec.rollout.paused, as far as the entries
                      have told.
                    type: boolean
                type: object
              holds:
                description: |-
                  holds say why nodes that are ready for a reboot do not start. Each waiting
                  node's KataNode repeats the one that applies to it.
                items:
                  description: Hold is why some nodes wait.
                  properties:
                    action:
                      description: |-
                        action is what waits: Install or Uninstall for katagate to start it, or
                        Update for the Machine Config Operator to.
                      type: string
                    message:
                      description: message says the same to a person.
                      type: string
                    nextStep:
                      description: nextStep is the command that the message ends in,
                        if it gives one.
                      type: string
                    node:
                      description: node is set when the hold is shown only on that
                        node, the next in line.
                      type: string
                    pool:
                      description: pool is the MachineConfigPool that would update
                        the nodes.
                      type: string
                    reason:
                      description: reason is one word for scripts.
                      type: string
                    stage:
                      description: stage is set when only the nodes of that stage
                        wait. "*" is those in no stage.
                      type: string
                    waitingFor:
                      description: |-
                        waitingFor is set for a hold that should end by itself. The nodes are Stalled
                        once it has stayed the same for an hour.
                      type: string
                  required:
                  - action
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              impliedPools:
                description: |-
                  impliedPools is what an unset spec.existingPools means. It is settled when
                  the KataConfig is first seen: master on a compact or single-node cluster.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              inPlacePools:
                description: |-
                  inPlacePools are the pools whose nodes get Kata all together, or will: those of
                  spec.existingPools, and those that inherit their MachineConfigs from one of them.
                items:
                  description: InPlacePool is a MachineConfigPool whose nodes get
                    Kata all together, selected or not.
                  properties:
                    leaving:
                      description: leaving is true once the spec no longer asks for
                        Kata on the pool. Its nodes then get no role.
                      type: boolean
                    name:
                      description: name is that of the pool.
                      type: string
                    rebootsLeft:
                      description: |-
                        rebootsLeft is how many of its nodes the Machine Config Operator has yet to
                        reboot for an install or a removal that has started. Pausing the rollout does not stop them.
                      format: int32
                      type: integer
                    source:
                      description: |-
                        source is the pool whose MachineConfig has the extension: this pool, or the one
                        that it inherits from. The source is in status.existingPools once its install has started.
                      type: string
                  required:
                  - name
                  - source
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              installer:
                description: installer is the installer in use, settled when the KataConfig
                  is first seen.
                enum:
                - MachineConfig
                - External
                type: string
              kataNodes:
                description: |-
                  kataNodes counts and lists nodes by phase. Each list holds at most 500
                  names; "oc get katanodes" shows all.
                properties:
                  failedToInstall:
                    description: failedToInstall nodes were never proven, or were
                      ready and broke.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  failedToUninstall:
                    description: failedToUninstall nodes cannot lose the runtime until
                      a person acts.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  ineligible:
                    description: ineligible nodes are selected but cannot run Kata,
                      and are left alone.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  installed:
                    description: installed nodes are proven and have the role.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  installing:
                    description: installing nodes are being updated, or await proof.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  nodeCount:
                    description: |-
                      nodeCount is the number of selected nodes that are not ineligible. Deselected
                      nodes count too for as long as they have their label.
                    format: int32
                    type: integer
                  readyNodeCount:
                    description: |-
                      readyNodeCount is how many of those are proven, have their label, are up and
                      are not cordoned. Every other count of ready nodes means the same.
                    format: int32
                    type: integer
                  uninstalling:
                    description: uninstalling nodes are being updated to lose the
                      runtime.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  waitingToInstall:
                    description: waitingToInstall nodes await the probe's verdict
                      on their hardware, or their turn.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  waitingToUninstall:
                    description: waitingToUninstall nodes are no longer selected and
                      still have the runtime.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              kataVersions:
                description: kataVersions counts nodes by their version of Kata, the
                  ten commonest first.
                items:
                  description: VersionCount is how many nodes have one version of
                    Kata.
                  properties:
                    nodeCount:
                      description: nodeCount is the number of those nodes.
                      format: int32
                      type: integer
                    version:
                      description: version is as the nodes' files give it.
                      type: string
                  required:
                  - nodeCount
                  - version
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lastProgress:
                description: lastProgress is set while there is work that should move,
                  and no other fault.
                properties:
                  digest:
                    description: digest sums up how far all nodes are.
                    maxLength: 16
                    type: string
                  time:
                    description: time is when that digest last changed.
                    format: date-time
                    type: string
                required:
                - digest
                - time
                type: object
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              onResume:
                description: onResume is the work that waits. It is set while spec.rollout.paused
                  is true.
                properties:
                  installs:
                    description: installs is how many nodes get Kata, if the probe
                      finds them fit.
                    format: int32
                    type: integer
                  reboots:
                    description: reboots is how many nodes reboot for all that, at
                      most.
                    format: int32
                    type: integer
                  removals:
                    description: removals is how many nodes lose Kata.
                    format: int32
                    type: integer
                  updates:
                    description: updates is how many nodes keep Kata and take a new
                      config.
                    format: int32
                    type: integer
                type: object
              poolProgress:
                description: |-
                  poolProgress is set while a whole pool reboots, for new settings, a new logLevel,
                  or as one of existingPools.
                properties:
                  nodesLeft:
                    description: nodesLeft is how many nodes have yet to reboot.
                    format: int32
                    type: integer
                  since:
                    description: since is when that number last changed.
                    format: date-time
                    type: string
                required:
                - nodesLeft
                - since
                type: object
              runtimeClasses:
                description: runtimeClasses names the RuntimeClasses that katagate
                  keeps.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              settlingFor:
                description: 'settlingFor is the step that waits: PoolSwitch or PoolDeletion.'
                type: string
              settlingSince:
                description: |-
                  settlingSince is when the pool became ready to be switched or deleted. The
                  step waits from then, for the Machine Config Operator's caches to catch up.
                format: date-time
                type: string
              stages:
                description: stages says how far each of spec.rollout.stages is.
                items:
                  description: StageStatus is how far one stage is.
                  properties:
                    finishedAt:
                      description: finishedAt is when that run ended, soak included.
                      format: date-time
                      type: string
                    name:
                      description: name is that of the stage.
                      type: string
                    nodeCount:
                      description: nodeCount is the number of its nodes that are not
                        ineligible.
                      format: int32
                      type: integer
                    readyNodeCount:
                      description: readyNodeCount is how many of those are ready.
                      format: int32
                      type: integer
                    soakEndsAt:
                      description: soakEndsAt is set while it soaks.
                      format: date-time
                      type: string
                    startedAt:
                      description: startedAt is when its latest run began.
                      format: date-time
                      type: string
                    state:
                      description: state is Waiting, WaitingForApproval, InProgress,
                        Soaking or Done.
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              update:
                description: update is set while the pool kata-oc takes its nodes
                  to a new config.
                properties:
                  machineConfigs:
                    description: machineConfigs names up to ten MachineConfigs that
                      the update adds, changes or removes.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  nodeCount:
                    description: nodeCount is the number of nodes in the pool.
                    format: int32
                    type: integer
                  soakEndsAt:
                    description: soakEndsAt is set while the first wave soaks.
                    format: date-time
                    type: string
                  sparesReboot:
                    description: sparesReboot is true if the cluster's node disruption
                      policy covers all that the update changes.
                    type: boolean
                  startedAt:
                    description: startedAt is when its first wave was let start.
                    format: date-time
                    type: string
                  state:
                    description: state is InProgress, Waiting, Soaking, WaitingForApproval
                      or Halted.
                    type: string
                  stopsAfterFirstWave:
                    description: |-
                      stopsAfterFirstWave is true until the update has had the soak and the approval of
                      spec.rollout.updates. It is false for an update that needs neither, such as a revert.
                    type: boolean
                  target:
                    description: target is the rendered config that the nodes are
                      taken to.
                    type: string
                  updatedNodeCount:
                    description: updatedNodeCount is how many of those run the target.
                    format: int32
                    type: integer
                required:
                - state
                - target
                type: object
              zones:
                description: |-
                  zones counts the nodes of each topology.kubernetes.io/zone, up to 100 zones. It is
                  empty if no node has that label.
                items:
                  description: ZoneStatus counts the nodes of one zone.
                  properties:
                    name:
                      description: name is empty for the nodes that have no zone.
                      type: string
                    nodeCount:
                      description: nodeCount is its share of kataNodes.nodeCount.
                      format: int32
                      type: integer
                    readyNodeCount:
                      description: readyNodeCount is its share of kataNodes.readyNodeCount.
                      format: int32
                      type: integer
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - fieldPath: .spec
          message: installer, runtimeClass.name and runtimeClass.handler cannot be
            changed, and a null spec stands for their defaults
          rule: has(self.spec) == has(oldSelf.spec) || ((!has(self.spec) || (!has(self.spec.installer)
            && self.spec.runtimeClass.name == 'kata' && self.spec.runtimeClass.handler
            == 'kata')) && (!has(oldSelf.spec) || (!has(oldSelf.spec.installer) &&
            oldSelf.spec.runtimeClass.name == 'kata' && oldSelf.spec.runtimeClass.handler
            == 'kata')))
    served: true
    storage: true
    subresources:
      status: {}
