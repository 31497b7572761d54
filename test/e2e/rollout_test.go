package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/sandbox"
	"github.com/katagate/katagate/test/harness"
)

func pausePool(c *harness.Cluster, pool string, paused bool) {
	c.Run("patch", "machineconfigpool", pool, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"paused":%t}}`, paused))
}

func brokenReleaseCostsOneRebootAndResumes(t *testing.T, c *harness.Cluster) {
	setFault(c, sandbox.NoHandler, threeWorkers...)
	c.Apply("rollout: {maxUnavailable: 100%, verifyTimeout: 2s}")
	c.WaitForCondition(katav1.ConditionInProgress, "True/Halted")
	assert.Equal(t, map[string]int{"worker-0": 1}, c.Rebooted())

	setFault(c, sandbox.NoFault, "worker-1", "worker-2", "worker-0")
	c.WaitUntilFinished()
	assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1, "worker-2": 1}, c.Rebooted())
}

func deletionInMidRolloutSparesTheRest(t *testing.T, c *harness.Cluster) {
	release, err := c.HoldUpdate("worker-1")
	require.NoError(t, err)
	c.Apply("logLevel: debug")
	c.WaitForOutput("Working", "get", "node", "worker-1", "-o", "jsonpath={.metadata.annotations}")

	c.Run("delete", "kataconfig", "kata", "--cascade=foreground", "--wait=false")
	c.WaitForNode("worker-1", "WaitingToUninstall")
	release()
	c.DeleteConfig("--cascade=foreground")
	assert.Equal(t, map[string]int{"worker-0": 2, "worker-1": 2}, c.Rebooted())
	assert.Equal(t, map[string]string{"worker-0": "+-"}, c.Watcher.Roles())
}

func renderFailureAndDegradedNodeCostNoReboot(t *testing.T, c *harness.Cluster) {
	setFault(c, sandbox.ExtensionFails, threeWorkers...)
	c.ApplyYAML(`---
{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, spec: {kernelType: bogus, config: {ignition: {version: 3.2.0}}},
 metadata: {name: 60-bad, labels: {machineconfiguration.openshift.io/role: kata-oc}}}`)
	c.Apply("rollout: {maxUnavailable: 2}")
	assert.Contains(t, c.WaitForCondition(katav1.ConditionDegraded, "True/RenderFailed"), "kernelType")
	c.Run("delete", "machineconfig", "60-bad")

	c.WaitForNode("worker-0", "FailedToInstall/UpdateDegraded")
	c.WaitForNode("worker-1", "WaitingToInstall/Halted")
	c.Run("delete", "kataconfig", "kata", "--cascade=foreground", "--wait=false")

	// The command in the status is the whole cure.
	command := c.WaitForNode("worker-0", "FailedToUninstall/UpdateDegraded").NextStep
	require.NotEmpty(t, command)
	c.Run(strings.Fields(strings.ReplaceAll(command, "'", ""))[1:]...)
	c.DeleteConfig()
	assert.Empty(t, c.Rebooted())
}

func TestLivingWithTheMCO(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, "pools: [infra]\n"+workers+"2, labels: {kata: 'true'}}\n- {name: other, roles: [worker]}")
	const spec = "kataConfigPoolSelector: {matchLabels: {kata: 'true'}}, rollout: {removalDelay: 0s}"
	upgrading := func(status string) {
		c.Run("patch", "clusterversion", "version", "--subresource=status", "--type=merge", "-p",
			`{"status":{"conditions":[{"type":"Progressing","status":"`+status+`","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`)
	}

	t.Log("An upgrade, and then a pause of the pool worker, hold the first node.")
	upgrading("True")
	c.Apply(spec)
	c.WaitForCondition(katav1.ConditionInProgress, "True/ClusterUpgrading")
	pausePool(c, "worker", true)
	upgrading("False")
	c.WaitForCondition(katav1.ConditionInProgress, "True/PoolPaused")
	assert.Empty(t, c.Rebooted())

	t.Log("A cordoned member blocks the pool, and is named.")
	c.Run("adm", "cordon", "worker-1")
	pausePool(c, "worker", false)
	c.WaitForNode("worker-0", "Ready")
	c.Run("adm", "cordon", "worker-0")
	c.Run("adm", "uncordon", "worker-1")
	assert.Contains(t, c.WaitForNode("worker-1", "WaitingToInstall/PoolBlocked").Message, "worker-0 (cordoned)")

	t.Log("A node that waits for a paused kata-oc has no role.")
	pausePool(c, "kata-oc", true)
	c.Run("adm", "uncordon", "worker-0")
	assert.Contains(t, c.WaitForCondition(katav1.ConditionInProgress, "True/PoolPaused"), "kata-oc")

	t.Log("What holds a drain is named, and after an hour a person is called.")
	c.Run("run", "database", "--image=database", `--overrides={"spec":{"nodeName":"worker-1"}}`)
	c.Run("wait", "pod/database", "--for=condition=Ready")
	c.Run("create", "poddisruptionbudget", "database", "--selector=run=database", "--min-available=1")
	pausePool(c, "kata-oc", false)
	c.WaitForOutput(`desiredDrain":"drain-`, "get", "node", "worker-1", "-o", "jsonpath={.metadata.annotations}")
	assert.Contains(t, c.WaitForNode("worker-1", "Installing/DrainBlocked").Message, "default/database allows no eviction of database")
	c.Run("patch", "katanode", "worker-1", "--subresource=status", "--type=merge", "-p",
		fmt.Sprintf(`{"status":{"waitingSince":%q}}`, time.Now().Add(-time.Hour).Format(time.RFC3339)))
	assert.Contains(t, c.WaitForCondition(katav1.ConditionDegraded, "True/Stalled"), "default/database")
	c.Run("delete", "poddisruptionbudget", "database")
	c.WaitUntilFinished()

	t.Log("An unrelated worker config reboots all, and each of ours is proven again.")
	c.ApplyYAML(`---
{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, spec: {kernelArguments: [quiet], config: {ignition: {version: 3.2.0}}},
 metadata: {name: 60-quiet, labels: {machineconfiguration.openshift.io/role: worker}}}`)
	c.WaitForRoles(map[string]string{"worker-0": "+-+", "worker-1": "+-+"})
	c.WaitUntilFinished()
	assert.NotContains(t, c.Run("get", "katanodes"), "other")

	t.Log("A second pool breaks a node without costing its role.")
	c.Run("label", "node", "worker-0", "node-role.kubernetes.io/infra=")
	c.WaitForNode("worker-0", "Broken/InTwoPools")
	c.Run("label", "node", "worker-0", "node-role.kubernetes.io/infra-")
	c.WaitForNode("worker-0", "Ready")

	t.Log("A new machine under an old name is installed and proven anew.")
	require.NoError(t, c.ReplaceNode(t.Context(), "worker-1"))
	c.WaitForRoles(map[string]string{"worker-0": "+-+", "worker-1": "+-+-+"})

	t.Log("A deselected node loses the role, and keeps the runtime for its Kata pod.")
	c.StartKataPod("default", "app")
	c.WaitForOutput("Running", "get", "pod", "app")
	node := c.Run("get", "pod", "app", "-o", "jsonpath={.spec.nodeName}")
	c.Run("label", "node", node, "kata-")
	assert.Contains(t, c.WaitForNode(node, "WaitingToUninstall/KataPodsRunning").Message, "default/app")
	// Or the status could still be the finished one from before the node was deselected.
	c.WaitForOutput(node, "get", "kataconfig", "kata", "-o", "jsonpath={.status.kataNodes.waitingToUninstall}")
	assert.True(t, c.HasRuntime(node))
	c.Run("delete", "pod", "app")
	c.WaitUntilFinished()
	assert.False(t, c.HasRuntime(node))
}

func TestACompactClusterInstallsInPlace(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, `
rebootTime: 500ms
nodes:
- {name: a, roles: [master, control-plane, worker], labels: {kata: "true"}}
- {name: b, roles: [master, control-plane, worker]}`)
	c.Apply("kataConfigPoolSelector: {matchLabels: {kata: 'true'}}, rollout: {paused: true}")
	assert.Contains(t, c.WaitForCondition(katav1.ConditionInProgress, "True/Paused"), "All 2 nodes of the pool master reboot")

	t.Log("Neither a stage that lacks its approval nor unusable settings reboot the control plane.")
	c.Apply("rollout: {stages: [{name: all, approval: Manual}]}")
	c.WaitForCondition(katav1.ConditionInProgress, "True/WaitingForApproval")
	c.WaitForNode("b", "WaitingToInstall/WaitingForApproval")
	c.WaitForAPass()
	require.NotContains(t, c.Run("get", "machineconfigs", "-o", "name"), katav1.ExtensionConfigName)
	c.Apply(`runtimeClass: {settings: "hypervisor.qemu.default_memory = 4096"}`)
	c.WaitForCondition(katav1.ConditionDegraded, "True/Unsupported")
	c.WaitForAPass()
	require.NotContains(t, c.Run("get", "machineconfigs", "-o", "name"), katav1.ExtensionConfigName)

	c.Apply("kataConfigPoolSelector: {matchLabels: {kata: 'true'}}")
	c.WaitUntilFinished()
	assert.Equal(t, map[string]int{"a": 1, "b": 1}, c.Rebooted())
	c.DeleteConfig()
	assert.Equal(t, map[string]int{"a": 2, "b": 2}, c.Rebooted())
	assert.Equal(t, map[string]string{"a": "+-"}, c.Watcher.Roles())
}

func bootTestFindsWhatFilesCannotShow(t *testing.T, c *harness.Cluster) {
	setFault(c, sandbox.NoIsolation, "worker-1")
	// A DaemonSet, so that the drain leaves it.
	c.ApplyYAML(`---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: hog, namespace: default}, spec: {selector: {matchLabels: {app: hog}},
 template: {metadata: {labels: {app: hog}}, spec: {containers: [{name: hog, image: hog, resources: {requests: {cpu: 7995m}}}]}}}}`)
	c.Apply("kataConfigPoolSelector: {" + firstTwo + "}")
	assert.Contains(t, c.WaitForNode("worker-0", "Ready/Proven").Message, "virtual machine", "a full node is proven too")
	c.Run("delete", "daemonset", "hog")
	assert.Contains(t, c.WaitForNode("worker-1", "Verifying/BootTestFailed").Message, "host's own kernel")
	assert.Equal(t, map[string]string{"worker-0": "+"}, c.Watcher.Roles())
	c.DeleteConfig("--cascade=foreground")
	assert.Empty(t, c.Pods("boot-test"))
}
