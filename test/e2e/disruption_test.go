package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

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

	var acting, standing []string
	for _, pod := range c.Pods("operator") {
		if hasActed(c, pod.Name) {
			acting = append(acting, pod.Name)
		} else {
			standing = append(standing, pod.Name)
		}
	}
	require.Len(t, acting, 1, "only the leader acts")
	require.Len(t, standing, 1)

	// Killed, the leader cannot give up its lease. Its pod goes, so that the standby has no rival.
	leader := c.Leader()
	c.Run("-n", c.Namespace, "annotate", "pod", acting[0], corev1.PodDeletionCost+"=-1")
	require.NoError(t, c.KillContainer(c.Namespace, acting[0]))
	c.Run("-n", c.Namespace, "scale", "deployment/katagate", "--replicas=1")
	c.Eventually(func(t *assert.CollectT) { assert.NotContains(t, []string{"", leader}, c.Leader()) })

	c.RestartAPIServer()
	release()
	c.WaitUntilFinished()
	assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1, "worker-2": 1}, c.Rebooted())
	c.WaitForRoles(map[string]string{"worker-0": "+", "worker-1": "+", "worker-2": "+"})
	assert.True(t, hasActed(c, standing[0]), "the standby took over")
}

func hasActed(c *harness.Cluster, pod string) bool {
	log, err := c.PodLog(c.Namespace, pod)
	require.NoError(c.T, err)
	return strings.Contains(log, "Node changed phase")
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
