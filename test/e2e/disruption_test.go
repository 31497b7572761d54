package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/test/harness"
)

func TestARolloutOutlivesTheAPIServerAndItsLeader(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, workers+"3}")
	c.Run("-n", c.Namespace, "scale", "deployment/katagate", "--replicas=2")
	c.Run("-n", c.Namespace, "rollout", "status", "deployment/katagate")
	release, err := c.HoldUpdate("worker-1")
	require.NoError(t, err)
	c.Apply("")
	c.WaitForNode("worker-1", "Installing")

	leader, standbys := c.Leader(), 0
	for _, pod := range c.Pods("operator") {
		log, err := c.PodLog(c.Namespace, pod.Name)
		require.NoError(t, err)
		if strings.Contains(log, "Node changed phase") {
			c.Run("-n", c.Namespace, "delete", "pod", pod.Name)
		} else {
			standbys++
		}
	}
	assert.Equal(t, 1, standbys, "only the leader acts")
	c.Eventually(func(t *assert.CollectT) { assert.NotContains(t, []string{"", leader}, c.Leader()) })

	c.RestartAPIServer()
	release()
	c.WaitUntilFinished()
	assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1, "worker-2": 1}, c.Rebooted())
	c.WaitForRoles(map[string]string{"worker-0": "+", "worker-1": "+", "worker-2": "+"})
}

// The test plays the probes here, as only one version of the real one exists.
func TestReportsOfOlderAndNewerProbesAreUnderstood(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, "simulateProbes: true\n"+workers+"1}")
	const hardware, handler = `{"name":"kvm","stage":"Hardware","result":"Pass"}`, `{"name":"handler","stage":"Runtime","result":"Pass"}`
	report := func(checks ...string) {
		boot := c.Run("get", "node", "worker-0", "-o", "jsonpath={.status.nodeInfo.bootID}")
		c.Run("patch", "katanode", "worker-0", "--subresource=status", "--type=merge", "-p",
			fmt.Sprintf(`{"status":{"probe":{"bootID":%q,"newField":1,"checks":[%s]}}}`, boot, strings.Join(checks, ",")))
	}
	c.Apply("")
	c.WaitForNode("worker-0", "WaitingToInstall/WaitingForProbe")
	report(hardware, `{"name":"iommu","stage":"Hardware","result":"Fail","message":"off"}`)
	assert.Equal(t, "Check iommu failed: off", c.WaitForNode("worker-0", "Ineligible/NoVirtualization").Message)

	report(hardware)
	c.WaitForNode("worker-0", "Verifying/WaitingForProbe")
	report(hardware, handler, `{"name":"attestation","stage":"Guest","result":"Deferred","message":"\u001b[2Jlater"}`)
	assert.NotContains(t, c.WaitForNode("worker-0", "Verifying/CheckInconclusive").Message, "\x1b")
	assert.Empty(t, c.Watcher.Roles())

	report(hardware, handler) // an older probe, with fewer checks
	c.WaitForRoles(map[string]string{"worker-0": "+"})
	report(hardware, handler, `{"name":"attestation","stage":"Guest","result":"Fail"}`)
	c.WaitForRoles(map[string]string{"worker-0": "+-"})
	c.Apply("probe: {ignoreChecks: [attestation]}")
	c.WaitForRoles(map[string]string{"worker-0": "+-+"})
}
