package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/test/harness"
)

const (
	byRole    = `{matchLabels: {node-role.kubernetes.io/kata-oc: ""}}`
	firstTwo  = `matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-0, worker-1]}]`
	oldStatus = `{"conditions":[{"type":"InProgress","status":"False","reason":"","message":"","lastTransitionTime":"2024-10-01T08:00:00Z"}],"runtimeClasses":["kata"],"waitingForMcoToStart":false}`
	// Version 1.3 left these.
	byRoleAndSelector = `{matchLabels: {node-role.kubernetes.io/kata-oc: "", node-role.kubernetes.io/worker: ""}, ` + firstTwo + `}`
	oldestStatus      = `{"installationStatus":{"IsInProgress":"false","completed":{"completedNodesCount":2}},"totalNodesCount":2,"runtimeClass":"kata"}`
)

// oldOperator returns four workers and the old operator's objects, rendered. No node has the role yet.
func oldOperator(t *testing.T, poolSelector, status string) *harness.Cluster {
	t.Helper()
	c := harness.StartBare(t, workers+"4}")
	c.Run("apply", "--server-side", "-f", "testdata/old-crd.yaml")
	c.Run("wait", "--for=condition=Established", "crd/kataconfigs.kataconfiguration.openshift.io")
	c.Apply("logLevel: debug, kataConfigPoolSelector: {" + firstTwo + "}")
	c.Run("patch", "kataconfig", "kata", "--type=merge", "-p", `{"metadata":{"finalizers":["kataconfiguration.openshift.io/finalizer"]}}`)
	c.Run("patch", "kataconfig", "kata", "--type=merge", "--subresource=status", "-p", `{"status":`+status+`}`)

	owner := fmt.Sprintf("{apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig, name: kata, uid: %s, controller: true, blockOwnerDeletion: true}",
		c.Run("get", "kataconfig", "kata", "-o", "jsonpath={.metadata.uid}"))
	c.ApplyYAML(strings.NewReplacer("POOL_SELECTOR", poolSelector, "THE_KATACONFIG", owner).Replace(read(t, "testdata/old-objects.yaml")))
	c.WaitForOutput("generated-containerruntime", "get", "machineconfigpool", "kata-oc", "-o", "jsonpath={.spec.configuration.source}")
	return c
}

func rendered(c *harness.Cluster) string {
	return c.Run("get", "machineconfigpool", "kata-oc", "-o", "jsonpath={.spec.configuration.name}")
}

func waitForOldInstall(c *harness.Cluster, nodes ...string) {
	for _, node := range nodes {
		c.WaitForOutput(rendered(c)+" Done", "get", "node", node, "-o",
			`jsonpath={.metadata.annotations.machineconfiguration\.openshift\.io/currentConfig} {.metadata.annotations.machineconfiguration\.openshift\.io/state}`)
	}
}

func finishTakeover(t *testing.T, c *harness.Cluster, target string, roles map[string]string) {
	t.Helper()
	c.WaitUntilFinished()
	c.WaitForRoles(roles)
	// The status does not wait for the workloads' adoption.
	c.Eventually(func(t *assert.CollectT) {
		owners, err := c.TryOC("", "-n", c.Namespace, "get", "runtimeclasses,securitycontextconstraints,daemonsets", "-o", "jsonpath={.items[*].metadata.ownerReferences}")
		assert.NoError(t, err)
		assert.Empty(t, owners)
	})
	assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1}, c.Rebooted(), "only the old operator's reboots")
	assert.Equal(t, target, rendered(c))
	assert.JSONEq(t, `{"matchLabels":{"kataconfiguration.openshift.io/enrolled":""}}`, c.Run("get", "machineconfigpool", "kata-oc", "-o", "jsonpath={.spec.nodeSelector}"))
}

func TestTakeoverOfAFinishedInstall(t *testing.T) {
	t.Parallel()
	c := oldOperator(t, byRole, oldStatus)
	c.SetRoleByHand("worker-0")
	c.SetRoleByHand("worker-1")
	waitForOldInstall(c, "worker-0", "worker-1")
	target := rendered(c)

	require.NoError(t, c.InstallOperator(t.Context()))
	finishTakeover(t, c, target, map[string]string{"worker-0": "+", "worker-1": "+"})
	c.DeleteConfig("--cascade=foreground")
	assert.Equal(t, map[string]int{"worker-0": 2, "worker-1": 2}, c.Rebooted())
}

func TestTakeoverInMidRollout(t *testing.T) {
	t.Parallel()
	c := oldOperator(t, byRole, oldStatus)
	c.SetRoleByHand("worker-0")
	waitForOldInstall(c, "worker-0")
	release, err := c.HoldUpdate("worker-1")
	require.NoError(t, err)
	c.SetRoleByHand("worker-1")
	target := rendered(c)

	require.NoError(t, c.InstallOperator(t.Context()))
	c.WaitForRoles(map[string]string{"worker-0": "+", "worker-1": "+-"})
	release()
	finishTakeover(t, c, target, map[string]string{"worker-0": "+", "worker-1": "+-+"})
}

func TestTakeoverOfTheReportedState(t *testing.T) {
	t.Parallel()
	c := oldOperator(t, byRoleAndSelector, oldestStatus)
	for i := range 4 {
		c.SetRoleByHand(fmt.Sprint("worker-", i))
	}
	waitForOldInstall(c, "worker-0", "worker-1")
	target := rendered(c)

	require.NoError(t, c.InstallOperator(t.Context()))
	finishTakeover(t, c, target, map[string]string{"worker-0": "+", "worker-1": "+", "worker-2": "+-", "worker-3": "+-"})
}
