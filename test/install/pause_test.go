package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/test/harness"
)

const resumeCommand = `oc patch machineconfigpool kata-oc --type merge -p '{"spec":{"paused":false}}'`

// The pauses as the pool has them. The operator is stopped first, or it would lift one that it does not need.
const (
	ourPause = `{"spec": {"paused": true}, "metadata": {"annotations": {"kataconfiguration.openshift.io/paused-by": "katagate",
		"kataconfiguration.openshift.io/memory": "{\"pausedSince\":\"2026-01-01T00:00:00Z\",\"stages\":{\"passed\":[\"canary\"]}}"}}}`
	adminsPause = `{"spec": {"paused": true}}`
	noPause     = `{"spec": {"paused": false}}`
)

const anUpdate = `---
{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig,
 metadata: {name: 99-update, labels: {machineconfiguration.openshift.io/role: kata-oc}}, spec: {kernelArguments: [quiet]}}`

func TestRemovingTheOperatorLeavesNoPauseInSilence(t *testing.T) {
	t.Parallel()
	c := startOpenShift(t)
	helm(c, "install", chart, "--create-namespace", "--wait")
	c.Apply("")
	c.WaitUntilFinished()
	c.Run("wait", "machineconfigpool/kata-oc", "--for=jsonpath={.status.updatedMachineCount}=1")
	helm(c, "upgrade", chart, "--set=replicas=0")
	waitUntilOperatorStops(c)
	helm(c, "uninstall")

	removals := map[string]func(*harness.Cluster) (string, error){"helm": helmUninstall, "make": makeUndeploy}
	for name, remove := range removals {
		t.Run(name+" lifts our pause, and not an admin's", func(t *testing.T) {
			c := c.For(t)
			patchPool(c, ourPause)
			out, err := remove(c)
			require.NoError(t, err, out)
			assert.Equal(t, `false {"stages":{"passed":["canary"]}}`, pauseOf(c))

			patchPool(c, adminsPause)
			out, err = remove(c)
			require.NoError(t, err, out)
			assert.Contains(t, pauseOf(c), "true")
			patchPool(c, noPause)
		})
	}

	patchPool(c, ourPause)
	c.ApplyYAML(anUpdate)
	c.WaitForOutput("99-update", "get", "machineconfigpool", "kata-oc", "-o", "jsonpath={.spec.configuration.source[*].name}")
	for name, remove := range removals {
		t.Run(name+" fails rather than let an unproven update go", func(t *testing.T) {
			out, err := remove(c.For(t))
			assert.Error(t, err)
			// Helm would print its pod's log, but the sandbox's kubelets serve none.
			assert.Regexp(t, "stays paused|katagate-resume-pool", out)
			t.Log(out)
			assert.Contains(t, pauseOf(c.For(t)), "true")
		})
	}
	t.Run("status gives the command", func(t *testing.T) {
		out, _ := c.TryOC("", "kata", "status")
		assert.Contains(t, out, resumeCommand)
	})
	assertOperatorIsGone(t, c)
}

func TestRemovingTheOperatorNeedsNoPools(t *testing.T) {
	t.Parallel()
	c := harness.StartBare(t, "{platform: kubernetes, nodes: [{name: node}]}")
	c.Run("create", "namespace", c.Namespace)
	c.Run("apply", "-f", "testdata/hosted-crd.yaml")
	c.Run("wait", "-f", "testdata/hosted-crd.yaml", "--for=condition=Established")

	out, err := c.Command(t.Context(), "make", "-C", harness.Root(), "undeploy").CombinedOutput()
	assert.NoError(t, err, string(out))
	text, err := helmUninstall(c)
	assert.NoError(t, err, text)

	t.Log("The CRDs that the uninstall has kept do not stop an install in another namespace.")
	c.Namespace = "elsewhere"
	helm(c, "install", chart, "--create-namespace", "--set=replicas=0", "--take-ownership")
}

func helmUninstall(c *harness.Cluster) (string, error) {
	helm(c, "install", chart, "--set=replicas=0")
	out, err := c.Command(c.T.Context(), "helm", "uninstall", "true", "--namespace", c.Namespace).CombinedOutput()
	return string(out), err
}

func makeUndeploy(c *harness.Cluster) (string, error) {
	out, err := c.Command(c.T.Context(), "make", "-C", harness.Root(), "undeploy", "OVERLAY=openshift").CombinedOutput()
	return string(out), err
}

func patchPool(c *harness.Cluster, patch string) {
	c.Run("patch", "machineconfigpool", "kata-oc", "--type=merge", "-p", patch)
}

func pauseOf(c *harness.Cluster) string {
	const ours = `.metadata.annotations.kataconfiguration\.openshift\.io`
	return c.Run("get", "machineconfigpool", "kata-oc", "-o", "jsonpath={.spec.paused} {"+ours+"/paused-by}{"+ours+"/memory}")
}
