# Generated from config/ by `make generate`. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: katagate
spec:
  groups:
  - name: katagate
    rules:
    - alert: KatagateNodeInstallFailed
      annotations:
        description: 'The install failed on node {{ $labels.node }} ({{ $labels.reason
          }}), so it takes no Kata pods. Run: oc kata explain {{ $labels.node }}'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatenodeinstallfailed
        summary: Kata could not be installed on a node.
      expr: |
        max by (namespace, node, reason) (
          katagate_node_failed{phase="FailedToInstall"}
          or (last_over_time(katagate_node_failed{phase="FailedToInstall"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
    - alert: KatagateNodeUninstallFailed
      annotations:
        description: 'The removal failed on node {{ $labels.node }} ({{ $labels.reason
          }}). A degraded pool also blocks cluster upgrades. Run: oc kata explain
          {{ $labels.node }}'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatenodeuninstallfailed
        summary: Kata could not be removed from a node.
      expr: |
        max by (namespace, node, reason) (
          katagate_node_failed{phase="FailedToUninstall"}
          or (last_over_time(katagate_node_failed{phase="FailedToUninstall"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
    - alert: KatagateNodeBroken
      annotations:
        description: 'Node {{ $labels.node }} was ready for Kata and is now broken
          ({{ $labels.reason }}). Run: oc kata explain {{ $labels.node }}'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatenodebroken
        summary: A node that could run Kata is broken.
      expr: |
        max by (namespace, node, reason) (
          katagate_node_failed{phase="Broken"}
          or (last_over_time(katagate_node_failed{phase="Broken"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 10m
      labels:
        severity: warning
    - alert: KatagateClassFailed
      annotations:
        description: 'Node {{ $labels.node }} takes no pods of the class {{ $labels.class
          }} ({{ $labels.reason }}). Its other classes are not affected. Run: oc kata
          explain {{ $labels.node }}'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagateclassfailed
        summary: A runtime class has failed on a node.
      expr: |
        max by (namespace, node, class, reason) (
          katagate_node_class_failed
          or (last_over_time(katagate_node_class_failed[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 10m
      labels:
        severity: warning
    - alert: KatagateRolloutHalted
      annotations:
        description: 'More nodes failed than spec.rollout.maxFailures allows, and
          {{ $value }} wait until those are fixed or deselected. Run: oc kata status'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagaterollouthalted
        summary: Kata installs are halted by failed nodes.
      expr: |
        max by (namespace) (
          katagate_unready_nodes{reason="Halted"}
          or (last_over_time(katagate_unready_nodes{reason="Halted"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
    - alert: KatagateRolloutStalled
      annotations:
        description: '{{ $value }} node(s) in the phase {{ $labels.phase }} have made
          no progress for over an hour. To see what blocks them, run: oc kata status'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagaterolloutstalled
        summary: The Kata rollout has not moved for over an hour.
      expr: |
        max by (namespace, phase) (
          katagate_unready_nodes{reason="Stalled"}
          or (last_over_time(katagate_unready_nodes{reason="Stalled"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
    - alert: KatagatePoolHeld
      annotations:
        description: 'An update of the pool kata-oc has been held for {{ $value |
          humanizeDuration }}. Its remaining nodes get no new config, be it a security
          fix or a cluster upgrade. To see why, run: oc kata status'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatepoolheld
        summary: katagate has kept the pool kata-oc paused for over an hour.
      expr: |
        time() - max by (namespace) (
          katagate_pool_held_since_timestamp_seconds
          or (last_over_time(katagate_pool_held_since_timestamp_seconds[5m]) unless on (namespace) katagate_leader == 1)
        ) > 50 * 60
      for: 10m
      labels:
        severity: warning
    - alert: KatagateDegraded
      annotations:
        description: 'The KataConfig is degraded ({{ $labels.reason }}) and will stay
          so until a person acts. Run: oc kata status'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatedegraded
        summary: The KataConfig cannot be carried out.
      expr: |
        max by (namespace, reason) (
          katagate_condition{condition="Degraded", reason!~"ClassFailed|NodesFailed|ProbeUnavailable|RoleContested|Stalled"}
          or (last_over_time(katagate_condition{condition="Degraded", reason!~"ClassFailed|NodesFailed|ProbeUnavailable|RoleContested|Stalled"}[5m]) unless on (namespace) katagate_leader == 1)
          or katagate_attention{reason=~"ClassGone|ConfigOverridden|PoolRefused|PoolStalled|RenderFailed|RuntimeClassConflict|StageEmpty|Unsupported|WriteRefused"}
          or (last_over_time(katagate_attention{reason=~"ClassGone|ConfigOverridden|PoolRefused|PoolStalled|RenderFailed|RuntimeClassConflict|StageEmpty|Unsupported|WriteRefused"}[5m]) unless on (namespace) katagate_leader == 1)
        ) > 0
      for: 30m
      labels:
        severity: warning
    - alert: KatagateDeletionWaiting
      annotations:
        description: 'Once the last Kata pod has ended, every node that has Kata reboots
          to lose it. To see how to take the deletion back, run: oc kata status'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatedeletionwaiting
        summary: The KataConfig has been deleted, and waits for Kata pods to end.
      expr: |
        max by (namespace) (
          katagate_condition{condition="InProgress", reason="BlockedByExistingKataPods"}
          or (last_over_time(katagate_condition{condition="InProgress", reason="BlockedByExistingKataPods"}[5m]) unless on (namespace) katagate_leader == 1)
        ) == 1
      for: 15m
      labels:
        severity: warning
    - alert: KatagateProbeDown
      annotations:
        description: 'Node {{ $labels.node }} is Ready but its probe is not, so the
          node cannot be proven and a fault would go unseen. Run: oc kata explain
          {{ $labels.node }}'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagateprobedown
        summary: The Kata probe is not running on a node.
      expr: |
        max by (namespace, node) (
          katagate_probe_down
          or (last_over_time(katagate_probe_down[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
    - alert: KatagateRoleContested
      annotations:
        description: The role keeps coming back to node {{ $labels.node }}, so Kata
          pods may land where they cannot start. Remove the label from its MachineSet
          and Machine, or from whatever else sets it.
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagaterolecontested
        summary: Something keeps giving an unproven node the role kata-oc.
      expr: |
        max by (namespace, node) (
          katagate_role_contested
          or (last_over_time(katagate_role_contested[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
    - alert: KatagateCapacityLost
      annotations:
        description: 'At most half as many nodes as before are ready for pods of the
          class {{ $labels.class }}. New pods may find no node. Run: oc kata status'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatecapacitylost
        summary: A runtime class has lost half or all of its ready nodes.
      expr: |
        max by (namespace, class) (katagate_class_ready_nodes)
          <= (max by (namespace, class) (max_over_time(katagate_class_ready_nodes[1h])) > 0) / 2
        or (
          max by (namespace, class) (katagate_class_ready_nodes)
            <= (max by (namespace, class) (max_over_time(katagate_class_ready_nodes[7d])) > 0) / 2
          and max by (namespace, class) (katagate_class_ready_nodes)
            <= (max by (namespace, class) (katagate_class_nodes) > 0) / 2
          and on (namespace, class) (
            max by (namespace, class) (katagate_class_ready_nodes) < max by (namespace, class) (max_over_time(katagate_class_ready_nodes[1h]))
            or max_over_time(ALERTS{alertname="KatagateCapacityLost", alertstate="firing"}[15m])
            or (katagate_class_ready_nodes unless on (namespace) katagate_leader offset 1h == 1)
          )
        )
        or (
          max by (namespace, class) (ALERTS{alertname="KatagateCapacityLost", alertstate="firing"})
          unless on (namespace) katagate_leader == 1
        )
      for: 3m
      labels:
        severity: warning
    - alert: KatagatePodsPendingWithoutNode
      annotations:
        description: 'Pods in the namespace {{ $labels.pod_namespace }} cannot be
          scheduled, as no node is ready for their class {{ $labels.class }}. Run:
          oc kata status'
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatepodspendingwithoutnode
        summary: Kata pods are pending and no node is ready for them.
      expr: |
        max by (namespace, class, pod_namespace) (katagate_unscheduled_kata_pods)
          and on (namespace, class) katagate_class_ready_nodes == 0
        or (
          max by (namespace, class, pod_namespace) (ALERTS{alertname="KatagatePodsPendingWithoutNode", alertstate="firing"})
          unless on (namespace) katagate_leader == 1
        )
      for: 3m
      labels:
        severity: warning
    - alert: KatagateOperatorDown
      annotations:
        description: Prometheus reaches no replica that holds the lease. Running Kata
          pods are unaffected, but no node gains or loses the role, and the other
          Katagate alerts are blind.
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagateoperatordown
        summary: The katagate operator is down or has no leader.
      expr: absent(katagate_leader == 1)
      for: 15m
      labels:
        namespace: openshift-sandboxed-containers-operator
        severity: warning
