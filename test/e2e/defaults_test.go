package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/harness"
)

// TestGuardsThatNeedNoOption uses one cluster, on which each story leaves Kata installed but the last.
func TestGuardsThatNeedNoOption(t *testing.T) {
	t.Parallel()
	c := harness.StartEvenIfShort(t, workers+"2}")
	c.Run("label", "node", "worker-0", "rack=a")
	c.Apply(rackAWithMonitor)
	c.WaitForRoles(map[string]string{"worker-0": "+"})
	c.WaitUntilFinished()

	t.Run("only monitoring reaches kata-monitor", func(t *testing.T) { onlyMonitoringIsAdmitted(t, c.For(t)) })
	t.Run("the probe has a priority", func(t *testing.T) {
		assert.Equal(t, "system-node-critical", c.For(t).Pods("probe")[0].Spec.PriorityClassName)
	})
	t.Run("a pool that is in use cannot be deleted", func(t *testing.T) { poolInUseCannotBeDeleted(t, c.For(t)) })
	t.Run("a slip selects no further node", func(t *testing.T) { slipSelectsNoFurtherNode(t, c.For(t)) })
	t.Run("a slip holds a deletion until it is corrected", func(t *testing.T) { slipHoldsADeletion(t, c.For(t)) })
}

const rackAWithMonitor = "kataConfigPoolSelector: {matchLabels: {rack: a}}, kataMonitorImage: monitor"

func onlyMonitoringIsAdmitted(t *testing.T, c *harness.Cluster) {
	sources := c.Run("-n", c.Namespace, "get", "networkpolicy", "katagate-kata-monitor", "-o", "jsonpath={.spec.ingress[*].from}")
	assert.Equal(t, `[{"namespaceSelector":{"matchLabels":{"network.openshift.io/policy-group":"monitoring"}}}]`, sources)
}

func poolInUseCannotBeDeleted(t *testing.T, c *harness.Cluster) {
	out, err := c.TryOC("", "delete", "machineconfigpool", "kata-oc", "--dry-run=server")
	require.Error(t, err, out)
	assert.Contains(t, out, "The node worker-0 still uses this pool")
	assert.Contains(t, out, "delete the KataConfig instead")
	c.Run("delete", "machineconfigpool", "worker", "--dry-run=server")
}

func slipSelectsNoFurtherNode(t *testing.T, c *harness.Cluster) {
	for field, spec := range map[string]string{
		"spec.kataConfigPoolSelecter: unknown field":                 strings.Replace(rackAWithMonitor, "Selector", "Selecter", 1),
		"spec.kataConfigPoolSelector.matchLabels.rack: has no value": strings.Replace(rackAWithMonitor, "rack: a", "rack: ", 1),
	} {
		c.Apply(spec)
		c.WaitForAPass()
		require.Equal(t, "katanode.kataconfiguration.openshift.io/worker-0", c.Run("get", "katanodes", "-o", "name"))
		assert.Contains(t, c.WaitForCondition(katav1.ConditionDegraded, "True/InvalidSpec"), field)
		c.Apply(rackAWithMonitor)
		c.WaitForCondition(katav1.ConditionDegraded, "False/AsExpected")
	}
	assert.Equal(t, map[string]string{"worker-0": "+"}, c.Watcher.Roles())
	assert.Equal(t, map[string]int{"worker-0": 1}, c.Rebooted())
}

func slipHoldsADeletion(t *testing.T, c *harness.Cluster) {
	c.Apply(rackAWithMonitor + ", deletionPolcy: Keep")
	c.Run("delete", "kataconfig", "kata", "--wait=false")
	c.WaitForCondition(katav1.ConditionReady, "True/InvalidSpec") // only a deletion gives it that reason while the node is ready
	c.WaitForNode("worker-0", "Ready/Proven")
	assert.Equal(t, map[string]int{"worker-0": 1}, c.Rebooted())

	c.Apply(rackAWithMonitor)
	c.WaitForOutput("No resources found", "get", "kataconfigs")
	assert.Equal(t, map[string]int{"worker-0": 2}, c.Rebooted())
	assert.NotContains(t, c.Run("get", "machineconfigpools,validatingadmissionpolicies,validatingadmissionpolicybindings", "-o", "name"), "kata")
}
