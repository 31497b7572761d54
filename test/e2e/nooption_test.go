package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli"
	"github.com/katagate/katagate/test/harness"
)

// The stories here set no option that makes katagate safer.

const rackA = "kataConfigPoolSelector: {matchLabels: {rack: a}}"

// gatedWorkers are slow enough for the gate, which must shut while a node updates.
// The real MCO makes that last 5 s at the least.
var gatedWorkers = strings.Replace(workers, "500ms", "5s", 1)

// installedStory starts and ends with Kata proven on every node. Rebooted counts from its start.
type installedStory struct {
	name string
	tell func(*testing.T, *harness.Cluster)
}

func tellOnInstalledCluster(t *testing.T, cluster, spec string, stories []installedStory) {
	c := harness.Start(t, cluster)
	c.Apply(spec)
	c.WaitForCondition(katav1.ConditionReady, "True/AllNodesReady")
	for _, story := range stories {
		c.WaitUntilFinished()
		c.CountRebootsAfresh()
		if !t.Run(story.name, func(t *testing.T) { story.tell(t, c.For(t)) }) {
			return // the next would start from its ruins
		}
	}
}

func TestBadUpdatesWithNoOptionSet(t *testing.T) {
	t.Parallel()
	tellOnInstalledCluster(t, gatedWorkers+"2}", "", []installedStory{
		{"a setting that only a pod can refute reaches one node", badSettingReachesOneNode},
		{"a mistyped MachineConfig reaches one node, whose Kata pod keeps no role", badConfigReachesOneNode},
		{"a closed window holds another's update", closedWindowHoldsAnUpdate},
		{"a new layered image is gated", layeredImageIsGated},
	})
}

func TestLossesWithNoOptionSet(t *testing.T) {
	t.Parallel()
	tellOnInstalledCluster(t, workers+"2, protection: tdx, labels: {rack: a}}", rackA, []installedStory{
		{"a class that was proven and is gone has failed", lostClassHasFailed},
		{"a slip in the selector empties no fleet", slipEmptiesNoFleet},
		{"losing the CRD uninstalls nothing", lostCRDUninstallsNothing},
	})
}

func kata(c *harness.Cluster, args ...string) (output string, code int) {
	c.T.Helper()
	return runPlugin(c, filepath.Join(harness.Root(), "bin"), args...)
}

func withRole(c *harness.Cluster) []string {
	return strings.Fields(c.Run("get", "nodes", "-l", katav1.RoleLabel, "-o", "jsonpath={.items[*].metadata.name}"))
}

// waitForFirstWave returns the one node that the MCO has rebooted.
func waitForFirstWave(c *harness.Cluster) (node string) {
	c.T.Helper()
	c.Eventually(func(t *assert.CollectT) { assert.NotEmpty(t, c.Rebooted()) })
	for node = range c.Rebooted() {
		break
	}
	return node
}

// assertWaveIsHeld requires that the other node has been spared, and stays so.
func assertWaveIsHeld(t *testing.T, c *harness.Cluster, hit string) {
	c.WaitForAPass()
	assert.True(t, poolIsPaused(c))
	assert.Equal(t, map[string]int{hit: 1}, c.Rebooted())
	spared := withRole(c)
	assert.Len(t, spared, 1)
	assert.NotContains(t, spared, hit)
}

func waitUntilBothAreReady(c *harness.Cluster) {
	c.T.Helper()
	c.WaitForOutput("2", "get", "kataconfig", "kata", "-o", "jsonpath={.status.kataNodes.readyNodeCount}")
	c.WaitUntilFinished()
}

func badSettingReachesOneNode(t *testing.T, c *harness.Cluster) {
	c.Apply(`runtimeClass: {settings: "hypervisor.qemu.machine_type = 'q53'"}`)
	hit := waitForFirstWave(c)
	c.WaitForOutput("q53", "get", "katanode", hit, "-o", "jsonpath={.status.message}")
	assertWaveIsHeld(t, c, hit)

	c.Apply("")
	waitUntilBothAreReady(c)
	assert.Equal(t, map[string]int{hit: 2}, c.Rebooted())
}

func badConfigReachesOneNode(t *testing.T, c *harness.Cluster) {
	// No drain evicts these pods, so each node reboots under one.
	c.ApplyYAML(`---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: app, namespace: default}, spec: {selector: {matchLabels: {app: app}},
 template: {metadata: {labels: {app: app}}, spec: {runtimeClassName: kata, containers: [{name: app, image: app}]}}}}`)
	c.Run("rollout", "status", "daemonset/app")
	c.Run("apply", "-f", badConfig)
	hit := waitForFirstWave(c)
	c.Eventually(func(t *assert.CollectT) { assert.Regexp(t, "-$", c.Watcher.Roles()[hit]) })
	c.WaitForNode(hit, "Verifying/CheckFailed")
	assertWaveIsHeld(t, c, hit)

	c.Run("delete", "daemonset", "app")
	c.Run("delete", "-f", badConfig)
	waitUntilBothAreReady(c)
	assert.Equal(t, map[string]int{hit: 2}, c.Rebooted())
}

const quietConfig = `---
{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, spec: {kernelArguments: [quiet], config: {ignition: {version: 3.2.0}}},
 metadata: {name: 60-quiet, labels: {machineconfiguration.openshift.io/role: kata-oc}}}`

func closedWindowHoldsAnUpdate(t *testing.T, c *harness.Cluster) {
	opens := time.Now().UTC().Add(6 * time.Hour)
	c.Apply(fmt.Sprintf("rollout: {windows: [{start: '%s', end: '%s'}]}", opens.Format("15:04"), opens.Add(time.Hour).Format("15:04")))
	c.Eventually(func(t *assert.CollectT) { assert.True(t, poolIsPaused(c), "the pool is paused at rest") })

	before := rendered(c)
	c.ApplyYAML(quietConfig)
	c.WaitForCondition(katav1.ConditionInProgress, "True/OutsideWindow")
	assert.NotEqual(t, before, rendered(c))
	assert.True(t, poolIsPaused(c))

	c.Run("delete", "machineconfig", "60-quiet")
	c.WaitUntilFinished()
	c.Apply("")
	waitUntilPoolIsResumed(c)
	assert.Empty(t, c.Rebooted())
}

// The sandbox's MCO is too old for layering, so the test plays its part.
func layeredImageIsGated(t *testing.T, c *harness.Cluster) {
	annotate := func(node, key, image string) {
		c.Run("annotate", "--overwrite", "node", node, "machineconfiguration.openshift.io/"+key+"="+image)
	}
	build := func(image string) {
		c.ApplyYAML(`---
{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineOSConfig, metadata: {name: kata-oc},
 spec: {machineConfigPool: {name: kata-oc}}, status: {currentImagePullSpec: "` + image + `"}}`)
	}
	finish := func(node, image string) {
		require.NoError(t, c.Reboot(t.Context(), node))
		annotate(node, "currentImage", image)
	}
	// With this label and no build of its own, that MCO leaves the pool's nodes alone.
	c.Run("label", "machineconfigpool", "kata-oc", "machineconfiguration.openshift.io/layering-enabled=")

	const image = "example.test/os@sha256:1"
	build(image)
	annotate("worker-0", "desiredImage", image)
	c.Eventually(func(t *assert.CollectT) { assert.True(t, poolIsPaused(c), "the gate shuts behind the first node") })
	file := filepath.Join(t.TempDir(), "kataconfig.yaml")
	require.NoError(t, os.WriteFile(file, []byte(harness.ConfigYAML("")), 0o600))
	plan, _ := kata(c, "plan", "-f", file)
	assert.Contains(t, plan, "2 reboots", "the plan reads the pool's image")
	finish("worker-0", image)
	c.Eventually(func(t *assert.CollectT) { assert.False(t, poolIsPaused(c), "the gate opens on proof") })
	annotate("worker-1", "desiredImage", image)
	finish("worker-1", image)
	waitUntilBothAreReady(c)

	t.Log("A new config awaits its build, which may reuse the image.")
	noteBuild := func(config string) {
		c.ApplyYAML(`---
{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineOSBuild, metadata: {name: ` + config + `},
 spec: {machineConfig: {name: ` + config + `}}, status: {digestedImagePushSpec: "` + image + `"}}`)
	}
	noteBuild(rendered(c))
	c.ApplyYAML(quietConfig)
	assert.Contains(t, c.WaitForCondition(katav1.ConditionInProgress, "True/WaitingForRender"), "oc get machineosbuilds")
	noteBuild(rendered(c))
	c.WaitForCondition(katav1.ConditionInProgress, "True/Updating")
	c.Run("delete", "machineconfig", "60-quiet")
	c.WaitUntilFinished()

	t.Log("The return to the stock image is gated too.")
	c.Run("delete", "machineosconfig", "kata-oc")
	annotate("worker-0", "desiredImage", "")
	c.Eventually(func(t *assert.CollectT) { assert.True(t, poolIsPaused(c)) })
}

func lostClassHasFailed(t *testing.T, c *harness.Cluster) {
	// A confidential guest can send nothing back but its exit code.
	c.Apply(rackA + ", additionalClasses: [{name: kata-tdx, bootSandbox: true}]")
	c.WaitForClasses(onEach([]string{"worker-0", "worker-1"}, []string{"kata-tdx"}))

	for _, node := range []string{"worker-0", "worker-1"} {
		require.NoError(t, os.WriteFile(c.HostDir(node)+"/sys/module/kvm_intel/parameters/tdx", []byte("N\n"), 0o644))
	}
	c.WaitForClasses(map[string][]string{})
	assert.Contains(t, c.WaitForCondition(katav1.ConditionDegraded, "True/ClassFailed"), "kata-tdx")
	// The first node's failure makes it Degraded, and the count follows the second node's label.
	c.Eventually(func(t *assert.CollectT) {
		out, code := kata(c, "status")
		assert.Equal(t, cli.ExitNeedsAttention, code, out)
		assert.Regexp(t, `kata-tdx +kata-tdx +0 of 2`, out)
	})
	assert.Len(t, withRole(c), 2)

	c.Apply(rackA)
	c.WaitForCondition(katav1.ConditionDegraded, "False/AsExpected")
}

func slipEmptiesNoFleet(t *testing.T, c *harness.Cluster) {
	// With no delay, only the count of nodes stands in the way.
	const slip = "kataConfigPoolSelector: {matchLabels: {rakc: a}}, rollout: {removalDelay: 0s}"
	file := filepath.Join(t.TempDir(), "kataconfig.yaml")
	require.NoError(t, os.WriteFile(file, []byte(harness.ConfigYAML(slip)), 0o600))
	out, code := kata(c, "plan", "-f", file)
	assert.Equal(t, cli.ExitNeedsAttention, code, out)
	assert.Contains(t, out, "maxRemovals")

	waitForApproval := func() string {
		c.Apply(slip)
		assert.Contains(t, c.WaitForCondition(katav1.ConditionDegraded, "True/MassRemoval"), "worker-0")
		c.WaitForNode("worker-0", "WaitingToUninstall/MassRemoval")
		c.WaitForNode("worker-1", "WaitingToUninstall/MassRemoval")
		c.WaitForAPass()
		return c.Run("get", "kataconfig", "kata", "-o", "jsonpath={.status.approvals[*].name}")
	}
	first := waitForApproval()
	c.Apply(rackA)
	waitUntilBothAreReady(c)
	// The status may be ahead of the Nodes, which must forget when they were deselected.
	c.WaitForNode("worker-0", "Ready")
	c.WaitForNode("worker-1", "Ready")
	second := waitForApproval()
	assert.NotEqual(t, first, second, "an approval must not carry over")
	assert.Equal(t, onEach([]string{"worker-0", "worker-1"}, "+"), c.Watcher.Roles())
	assert.Empty(t, c.Rebooted())

	out, code = kata(c, "approve", second)
	require.Equal(t, cli.ExitDone, code, out)
	c.WaitForOutput("No resources found", "get", "katanodes")
	assert.Equal(t, onEach([]string{"worker-0", "worker-1"}, 1), c.Rebooted())
	c.Apply(rackA)
	waitUntilBothAreReady(c)
}

func lostCRDUninstallsNothing(t *testing.T, c *harness.Cluster) {
	roles := c.Watcher.Roles()
	t.Log("The operator learns of it only later.")
	scaleOperator(c, 0)
	c.Run("delete", "crd", "kataconfigs."+katav1.GroupVersion.Group, "--wait=false")
	c.WaitForOutput("Z", "get", "kataconfig", "kata", "-o", "jsonpath={.metadata.deletionTimestamp}")
	scaleOperator(c, 1)

	c.Run("wait", "--for=delete", "--timeout=2m", "crd/kataconfigs."+katav1.GroupVersion.Group)
	assert.Empty(t, c.Rebooted())
	assert.Equal(t, roles, c.Watcher.Roles())
	assert.False(t, poolIsPaused(c))
	assert.Contains(t, c.Run("get", "machineconfigs,runtimeclasses", "-o", "name"), katav1.ExtensionConfigName)
}
