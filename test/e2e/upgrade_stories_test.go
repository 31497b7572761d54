package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/sandbox"
	"github.com/katagate/katagate/test/harness"
)

// At the upgrade two nodes are ready, one is drained but has not rebooted, and one has not started.
func halfAnInstallIsFinished(t *testing.T, c *harness.Cluster, from harness.Release) {
	all := []string{"worker-0", "worker-1", "worker-2", "worker-3"}
	release, err := c.HoldUpdate("worker-2")
	require.NoError(t, err)
	c.Apply("logLevel: debug")
	c.WaitForRoles(onEach(all[:2], "+"))
	c.WaitForOutput(`lastAppliedDrain":"drain-`, "get", "node", "worker-2", "-o", "jsonpath={.metadata.annotations}")
	require.Equal(t, onEach(all[:2], 1), c.Rebooted())
	configs := machineConfigs(c)
	target := rendered(c)
	checkArchiveStillOpens(c, from)

	upgrade(c, from, len(all))
	release()
	c.WaitUntilFinished()

	c.WaitForRoles(onEach(all, "+"))
	assert.Equal(t, onEach(all, 1), c.Rebooted())
	assert.Equal(t, configs, machineConfigs(c))
	assert.Equal(t, target, rendered(c), "the pool has a new config, which would reboot its nodes")
}

// machineConfigs returns the specs that reach nodes. The UID and the generation
// would show a change that was undone.
func machineConfigs(c *harness.Cluster) string {
	specs := c.Run("get", "machineconfig/"+katav1.ExtensionConfigName, "containerruntimeconfig/"+katav1.ContainerRuntimeConfigName,
		"-o", `jsonpath={range .items[*]}{.metadata.uid} {.metadata.generation} {.spec}{"\n"}{end}`)
	require.Contains(c.T, specs, `"extensions"`)
	return specs
}

// The soak lasts an hour, so that no upgrade is slow enough to outlast it. Editing its length then shows when it began.
func soakKeepsItsEnd(t *testing.T, c *harness.Cluster, from harness.Release) {
	soakFor := func(length time.Duration) {
		c.Apply(fmt.Sprintf(`rollout: {stages: [
			{name: canary, selector: {matchLabels: {kubernetes.io/hostname: worker-2}}, soak: %s},
			{name: rest, maxUnavailable: 100%%}]}`, length))
	}
	soakFor(time.Hour)
	began := storedSoakStart(c)

	upgrade(c, from, len(threeWorkers))
	soakFor(2 * time.Hour)
	require.Equal(t, began.Add(2*time.Hour), announcedSoakEnd(c), "the soak has started again")
	require.Equal(t, []string{"worker-2"}, nodesInThePool(c), "the soak has ended early")

	t.Log("The next stage starts when the soak is over, and no sooner.")
	end := time.Now().Add(10 * time.Second).Truncate(time.Second)
	soakFor(end.Sub(began))
	c.Eventually(func(t *assert.CollectT) { assert.Greater(t, len(nodesInThePool(c)), 1) })
	assert.False(t, time.Now().Before(end), "the next stage has started before %s", end)
	c.WaitUntilFinished()
	c.WaitForRoles(onEach(threeWorkers, "+"))
	assert.Equal(t, onEach(threeWorkers, 1), c.Rebooted())
}

// storedSoakStart waits for the release to store it. Until then, its status counts the soak from the present.
func storedSoakStart(c *harness.Cluster) time.Time {
	c.T.Helper()
	var stored struct{ Soaking struct{ Since time.Time } }
	c.WaitForCondition(katav1.ConditionInProgress, "True/Soaking")
	c.Eventually(func(t *assert.CollectT) {
		var config katav1.KataConfig
		require.NoError(t, c.Client.Get(c.T.Context(), client.ObjectKey{Name: "kata"}, &config))
		require.NoError(t, json.Unmarshal([]byte(config.Annotations[katav1.MemoryAnnotation]), &stored))
		assert.NotZero(t, stored.Soaking.Since)
	})
	return stored.Soaking.Since.UTC().Truncate(time.Second)
}

var timeInAMessage = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// announcedSoakEnd waits for a soak under the current spec, and returns the end that the status gives.
func announcedSoakEnd(c *harness.Cluster) time.Time {
	c.T.Helper()
	message := c.WaitForCondition(katav1.ConditionInProgress, "True/Soaking")
	end, err := time.Parse(time.RFC3339, timeInAMessage.FindString(message))
	require.NoError(c.T, err, message)
	return end
}

func nodesInThePool(c *harness.Cluster) []string {
	var nodes corev1.NodeList
	require.NoError(c.T, c.Client.List(c.T.Context(), &nodes, client.HasLabels{katav1.EnrolledLabel}))
	var names []string
	for _, node := range nodes.Items {
		names = append(names, node.Name)
	}
	return names
}

func haltedUpdateStaysHalted(t *testing.T, c *harness.Cluster, from harness.Release) {
	const gated = "rollout: {gateUpdates: true, maxUnavailable: %d, verifyTimeout: %s}"
	c.Apply(fmt.Sprintf(gated, 2, "10m"))
	c.WaitUntilFinished()
	// The pool's own pace decides the size of the wave.
	c.Run("patch", "machineconfigpool", "kata-oc", "--type=merge", "-p", `{"spec":{"maxUnavailable":1}}`)
	c.Apply(fmt.Sprintf(gated, 1, "5s"))
	c.WaitForAPass()
	c.Run("apply", "-f", badConfig)
	halted := c.WaitForCondition(katav1.ConditionDegraded, "True/UpdateHalted")
	hit := regexp.MustCompile(`worker-\d`).FindString(halted) // the MCO picks it
	require.NotEmpty(t, hit, halted)
	reboots := onEach(threeWorkers, 1)
	roles := onEach(threeWorkers, "+")
	require.Equal(t, except(reboots, hit, 2), c.Rebooted())
	wasResumed := watchForAResume(c)

	upgrade(c, from, len(threeWorkers))
	waitUntilOldFormatsAreGone(c)
	c.Apply(fmt.Sprintf(gated, 2, "5s")) // only today's operator can have answered this edit
	halted = c.WaitForCondition(katav1.ConditionDegraded, "True/UpdateHalted")
	assert.Contains(t, halted, hit)
	assert.Contains(t, halted, "60-kata-tuning")
	c.WaitForNode(hit, "Broken")
	c.WaitForAPass()
	require.False(t, wasResumed.Load(), "the pool was resumed during the halt")
	assert.Equal(t, except(reboots, hit, 2), c.Rebooted())
	assert.Equal(t, except(roles, hit, "+-"), c.Watcher.Roles())

	t.Log("A revert heals it.")
	c.Run("delete", "-f", badConfig)
	c.WaitForRoles(except(roles, hit, "+-+"))
	c.WaitUntilFinished()
	c.WaitForCondition(katav1.ConditionDegraded, "False/AsExpected")
	waitUntilPoolIsResumed(c)
	assert.Equal(t, except(reboots, hit, 3), c.Rebooted())
}

// watchForAResume notes any moment from now on at which kata-oc is not paused. The
// MCO takes seconds to react, so a short one would not always show in the reboots.
func watchForAResume(c *harness.Cluster) *atomic.Bool {
	changes, err := c.Client.Watch(c.T.Context(), &mcfgv1.MachineConfigPoolList{}, client.MatchingFields{"metadata.name": katav1.PoolName})
	require.NoError(c.T, err)
	c.T.Cleanup(changes.Stop)
	var resumed atomic.Bool
	go func() {
		for change := range changes.ResultChan() {
			pool, isPool := change.Object.(*mcfgv1.MachineConfigPool)
			if isPool && !pool.Spec.Paused {
				resumed.Store(true)
			}
		}
	}()
	return &resumed
}

// worker-2 cannot run the main class, so it is installed for kata-remote alone.
func noClassLosesItsLabel(t *testing.T, c *harness.Cluster, from harness.Release) {
	const spec = `rollout: {maxUnavailable: 100%%}, additionalClasses: [
		{name: kata-tdx},
		{name: kata-remote, nodeSelector: {matchLabels: {kubernetes.io/hostname: worker-2}}}%s]`
	setFault(c, sandbox.NoKVM, "worker-2")
	c.Apply(fmt.Sprintf(spec, ""))
	c.WaitForOutput("hypervisor.sock", "get", "katanode", "worker-2", "-o", "jsonpath={.status.message}")
	startAdaptor(c, "worker-2")
	classes := map[string][]string{"worker-0": {"kata-tdx"}, "worker-1": {"kata-tdx"}, "worker-2": {"kata-remote"}}
	c.WaitForClasses(classes)
	c.WaitUntilFinished()

	upgrade(c, from, len(threeWorkers))
	waitUntilOldFormatsAreGone(c)

	t.Log("One more class shows that today's operator has judged the nodes, on its own probes' reports.")
	c.Apply(fmt.Sprintf(spec, ", {name: kata-nvidia-gpu}"))
	withKVM := threeWorkers[:2]
	for _, node := range withKVM {
		classes[node] = slices.Insert(classes[node], 0, "kata-nvidia-gpu")
	}
	c.WaitForClasses(classes)
	c.WaitUntilFinished()
	c.WaitForNode("worker-2", "Ready")
	assert.Empty(t, c.Watcher.LostClasses())
	c.WaitForRoles(onEach(withKVM, "+"))
	assert.Equal(t, onEach(threeWorkers, 1), c.Rebooted())
}

// startAdaptor makes the socket of the cloud API adaptor, which kata-remote waits for.
func startAdaptor(c *harness.Cluster, node string) {
	dir := filepath.Join(c.HostDir(node), "run", "peerpod")
	require.NoError(c.T, os.MkdirAll(dir, 0o755))
	require.NoError(c.T, os.WriteFile(filepath.Join(dir, "hypervisor.sock"), nil, 0o600))
}
