package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/sandbox"
	"github.com/katagate/katagate/test/harness"
)

const badConfig = "../../examples/bad-machineconfig.yaml"

func poolIsPaused(c *harness.Cluster) bool {
	return c.Run("get", "machineconfigpool", "kata-oc", "-o", "jsonpath={.spec.paused}") == "true"
}

// waitUntilPoolIsResumed is needed after an update too: the status does not wait for our own pause to be lifted.
func waitUntilPoolIsResumed(c *harness.Cluster) {
	c.T.Helper()
	c.Eventually(func(t *assert.CollectT) { assert.False(t, poolIsPaused(c)) })
}

// onSix gives worker-0 to worker-5 the same value.
func onSix[V any](value V) map[string]V {
	nodes := map[string]V{}
	for i := range 6 {
		nodes[fmt.Sprint("worker-", i)] = value
	}
	return nodes
}

func TestAFleetOfSix(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, gatedWorkers+"6}")
	const rollout = `rollout: {approvedStages: [%s], stages: [
		{name: canary, selector: {matchLabels: {kubernetes.io/hostname: worker-5}}, soak: 2s},
		{name: rest, maxUnavailable: 100%%, approval: Manual}]}`

	t.Log("Bad stages start nothing.")
	out, err := c.TryOC(harness.ConfigYAML("rollout: {stages: [{name: a}, {name: a}]}"), "apply", "-f", "-")
	assert.Error(t, err)
	assert.Contains(t, out, "two stages have the same name")
	c.Apply(fmt.Sprintf(rollout, "rset"))
	assert.Contains(t, c.WaitForCondition(katav1.ConditionDegraded, "True/InvalidSpec"), "no such stage")
	assert.NotContains(t, c.Run("get", "machineconfigpools", "-o", "name"), "kata-oc")

	t.Log("The canary goes first, and the rest wait for approval.")
	c.Apply(fmt.Sprintf(rollout, ""))
	c.WaitForCondition(katav1.ConditionInProgress, "True/WaitingForApproval")
	assert.Equal(t, map[string]int{"worker-5": 1}, c.Rebooted())
	assert.Equal(t, "Done WaitingForApproval", c.Run("get", "kataconfig", "kata", "-o", "jsonpath={.status.stages[*].state}"))
	c.Apply(fmt.Sprintf(rollout, "rest"))
	c.WaitUntilFinished()
	c.WaitForRoles(onSix("+"))
	c.WaitForOutput("[]", "get", "machineconfigpool", "kata-oc", "-o", "jsonpath=[{.spec.maxUnavailable}]")

	t.Log("A MachineConfig that breaks the handler reaches one node.")
	c.Apply("rollout: {verifyTimeout: 5s}")
	c.Run("apply", "-f", badConfig)
	halted := c.WaitForCondition(katav1.ConditionDegraded, "True/UpdateHalted")
	assert.Contains(t, halted, "60-kata-tuning")
	hit := regexp.MustCompile(`worker-\d`).FindString(halted) // the MCO picks it
	require.NotEmpty(t, hit, halted)
	c.WaitForAPass()
	assert.True(t, poolIsPaused(c))
	reboots, roles := onSix(1), onSix("+")
	reboots[hit], roles[hit] = 2, "+-"
	assert.Equal(t, reboots, c.Rebooted())
	assert.Equal(t, roles, c.Watcher.Roles())

	t.Log("Deleting it brings all six back.")
	c.Run("delete", "-f", badConfig)
	reboots[hit], roles[hit] = 3, "+-+"
	c.WaitForRoles(roles)
	c.WaitUntilFinished()
	waitUntilPoolIsResumed(c)
	assert.Equal(t, reboots, c.Rebooted())
	history := func(path string) string {
		return c.Run("get", "katanode", hit, "-o", "jsonpath={.status.history.entries"+path+"}")
	}
	assert.Regexp(t, "^Installing Ready( Verifying)+( Broken)+ Ready$", history("[*].phase"))
	assert.Equal(t, "Install Update Update", history("[*].rebootFor"))
	assert.Equal(t, "true", history("[*].lostRole"))

	t.Log("A renamed KataConfig adopts the nodes, although it came before the first was pruned.")
	c.Apply("deletionPolicy: Keep")
	c.ApplyYAML("---\n{apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig, metadata: {name: renamed}}")
	c.WaitForOutput("Duplicate", "get", "kataconfig", "renamed")
	c.Run("delete", "kataconfig", "kata")
	c.WaitForCondition(katav1.ConditionReady, "True/AllNodesReady")
	c.WaitUntilFinished()
	assert.Equal(t, reboots, c.Rebooted())
	assert.Equal(t, roles, c.Watcher.Roles())
}

func TestKilledThroughAGatedUpdateAndARollback(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, workers+"3}")
	const two = "kataConfigPoolSelector: {matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [worker-2]}]}, "
	c.Apply(two + "rollout: {maxUnavailable: 2}")
	c.WaitUntilFinished()
	kills := runDoomed(t, c)

	t.Log("A change of ours goes through the gate.")
	// Or a node could be back and proven within one of the operator's deaths, and rightly keep its role.
	setFault(c, sandbox.LateInitrd, "worker-0", "worker-1")
	c.Apply(two + "logLevel: debug")
	c.WaitForRoles(map[string]string{"worker-0": "+-+", "worker-1": "+-+"})
	c.WaitUntilFinished()
	waitUntilPoolIsResumed(c)
	assert.Equal(t, map[string]int{"worker-0": 2, "worker-1": 2}, c.Rebooted())

	t.Log("A node that is never proven goes back, and stays there.")
	setFault(c, sandbox.NoInitrd, "worker-2")
	c.Apply("logLevel: debug, rollout: {onFailure: RollBack, verifyTimeout: 10s}")
	c.WaitForOutput("Rolled back", "get", "katanode", "worker-2")
	assert.Contains(t, c.WaitForNode("worker-2", "FailedToInstall/RolledBack").Message, "initrd")
	c.WaitForAPass()
	assert.Equal(t, map[string]int{"worker-0": 2, "worker-1": 2, "worker-2": 2}, c.Rebooted())
	assert.Contains(t, c.Run("get", "node", "worker-2", "-o", `jsonpath={.metadata.annotations.machineconfiguration\.openshift\.io/currentConfig}`), "rendered-worker-")

	t.Log("It is tried again when somebody asks.")
	c.Apply("logLevel: debug")
	setFault(c, sandbox.NoFault, "worker-2")
	c.Run("annotate", "node", "worker-2", katav1.RetryAnnotation+"=1")
	c.WaitForRoles(map[string]string{"worker-0": "+-+", "worker-1": "+-+", "worker-2": "+"})
	assert.Equal(t, map[string]int{"worker-0": 2, "worker-1": 2, "worker-2": 3}, c.Rebooted())
	assert.GreaterOrEqual(t, int(kills.Load()), 40 / *killEvery)
	t.Log("kills:", kills.Load())
}
