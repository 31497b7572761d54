# Most series exist only while their problem does. So that a missed scrape or a
# restart of the operator resets no alert, each rule falls back on the last five
# minutes, but only while no leader answers: a repair clears its alert at once.
# Every "for" must be longer than those five minutes. The two rules that must fire
# sooner fall back on their own ALERTS series, which keeps an alert and starts none.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: katagate
spec:
  groups:
  - name: katagate
    rules:
    - alert: KatagateNodeInstallFailed
      expr: |
        max by (namespace, node, reason) (
          katagate_node_failed{phase="FailedToInstall"}
          or (last_over_time(katagate_node_failed{phase="FailedToInstall"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Kata could not be installed on a node.
        description: >-
          The install failed on node {{ $labels.node }} ({{ $labels.reason }}), so it takes no Kata pods. Run:
          oc kata explain {{ $labels.node }}
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatenodeinstallfailed
    - alert: KatagateNodeUninstallFailed
      expr: |
        max by (namespace, node, reason) (
          katagate_node_failed{phase="FailedToUninstall"}
          or (last_over_time(katagate_node_failed{phase="FailedToUninstall"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Kata could not be removed from a node.
        description: >-
          The removal failed on node {{ $labels.node }} ({{ $labels.reason }}). A degraded pool also blocks
          cluster upgrades. Run: oc kata explain {{ $labels.node }}
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatenodeuninstallfailed
    - alert: KatagateNodeBroken
      expr: |
        max by (namespace, node, reason) (
          katagate_node_failed{phase="Broken"}
          or (last_over_time(katagate_node_failed{phase="Broken"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: A node that could run Kata is broken.
        description: >-
          Node {{ $labels.node }} was ready for Kata and is now broken ({{ $labels.reason }}). Run: oc kata
          explain {{ $labels.node }}
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatenodebroken
    - alert: KatagateClassFailed
      expr: |
        max by (namespace, node, class, reason) (
          katagate_node_class_failed
          or (last_over_time(katagate_node_class_failed[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: A runtime class has failed on a node.
        description: >-
          Node {{ $labels.node }} takes no pods of the class {{ $labels.class }} ({{ $labels.reason }}). Its
          other classes are not affected. Run: oc kata explain {{ $labels.node }}
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagateclassfailed
    - alert: KatagateRolloutHalted
      expr: |
        max by (namespace) (
          katagate_unready_nodes{reason="Halted"}
          or (last_over_time(katagate_unready_nodes{reason="Halted"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Kata installs are halted by failed nodes.
        description: >-
          More nodes failed than spec.rollout.maxFailures allows, and {{ $value }} wait until those are fixed
          or deselected. Run: oc kata status
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagaterollouthalted
    - alert: KatagateRolloutStalled
      expr: |
        max by (namespace, phase) (
          katagate_unready_nodes{reason="Stalled"}
          or (last_over_time(katagate_unready_nodes{reason="Stalled"}[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: The Kata rollout has not moved for over an hour.
        description: >-
          {{ $value }} node(s) in the phase {{ $labels.phase }} have made no progress for over an hour. To see
          what blocks them, run: oc kata status
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagaterolloutstalled
    # With its "for", this fires when the pause is an hour old.
    - alert: KatagatePoolHeld
      expr: |
        time() - max by (namespace) (
          katagate_pool_held_since_timestamp_seconds
          or (last_over_time(katagate_pool_held_since_timestamp_seconds[5m]) unless on (namespace) katagate_leader == 1)
        ) > 50 * 60
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: katagate has kept the pool kata-oc paused for over an hour.
        description: >-
          An update of the pool kata-oc has been held for {{ $value | humanizeDuration }}. Its remaining nodes
          get no new config, be it a security fix or a cluster upgrade. To see why, run: oc kata status
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatepoolheld
    # The reasons left out have alerts of their own. The condition has only the first
    # fault's reason, so the faults that come after those of nodes are taken from attention.
    # PoolDegraded is not, as it would repeat the alert of the failed node that causes it.
    - alert: KatagateDegraded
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
      annotations:
        summary: The KataConfig cannot be carried out.
        description: >-
          The KataConfig is degraded ({{ $labels.reason }}) and will stay so until a person acts. Run: oc kata
          status
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatedegraded
    - alert: KatagateDeletionWaiting
      expr: |
        max by (namespace) (
          katagate_condition{condition="InProgress", reason="BlockedByExistingKataPods"}
          or (last_over_time(katagate_condition{condition="InProgress", reason="BlockedByExistingKataPods"}[5m]) unless on (namespace) katagate_leader == 1)
        ) == 1
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: The KataConfig has been deleted, and waits for Kata pods to end.
        description: >-
          Once the last Kata pod has ended, every node that has Kata reboots to lose it. To see how to take
          the deletion back, run: oc kata status
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatedeletionwaiting
    - alert: KatagateProbeDown
      expr: |
        max by (namespace, node) (
          katagate_probe_down
          or (last_over_time(katagate_probe_down[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: The Kata probe is not running on a node.
        description: >-
          Node {{ $labels.node }} is Ready but its probe is not, so the node cannot be proven and a fault
          would go unseen. Run: oc kata explain {{ $labels.node }}
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagateprobedown
    - alert: KatagateRoleContested
      expr: |
        max by (namespace, node) (
          katagate_role_contested
          or (last_over_time(katagate_role_contested[5m]) unless on (namespace) katagate_leader == 1)
        )
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Something keeps giving an unproven node the role kata-oc.
        description: >-
          The role keeps coming back to node {{ $labels.node }}, so Kata pods may land where they cannot
          start. Remove the label from its MachineSet and Machine, or from whatever else sets it.
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagaterolecontested
    # A class that was made smaller on purpose clears after an hour. One whose nodes
    # should still be ready goes on firing for up to a week. New nodes are no loss, so the
    # alert starts only after a recent fall, or after a time in which nobody could see one.
    # The 15 minutes outlast a restart of Prometheus.
    - alert: KatagateCapacityLost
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
      annotations:
        summary: A runtime class has lost half or all of its ready nodes.
        description: >-
          At most half as many nodes as before are ready for pods of the class {{ $labels.class }}. New pods
          may find no node. Run: oc kata status
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatecapacitylost
    - alert: KatagatePodsPendingWithoutNode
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
      annotations:
        summary: Kata pods are pending and no node is ready for them.
        description: >-
          Pods in the namespace {{ $labels.pod_namespace }} cannot be scheduled, as no node is ready for their
          class {{ $labels.class }}. Run: oc kata status
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagatepodspendingwithoutnode
    - alert: KatagateOperatorDown
      expr: absent(katagate_leader == 1)
      for: 15m
      labels:
        severity: warning
        namespace: openshift-sandboxed-containers-operator
      annotations:
        summary: The katagate operator is down or has no leader.
        description: >-
          Prometheus reaches no replica that holds the lease. Running Kata pods are unaffected, but no node
          gains or loses the role, and the other Katagate alerts are blind.
        runbook_url: https://github.com/katagate/katagate/blob/main/docs/runbooks.md#katagateoperatordown
