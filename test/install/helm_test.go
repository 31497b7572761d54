package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/harness"
)

// helm runs a command on a release whose name looks like a boolean.
func helm(c *harness.Cluster, command string, args ...string) {
	c.T.Helper()
	run(c, "helm", append([]string{command, "true", "--namespace", c.Namespace}, args...)...)
}

func TestHelmOnOpenShift(t *testing.T) {
	t.Parallel()
	c := startOpenShift(t)
	c.Namespace = "elsewhere"
	helm(c, "install", olderChart(t), "--create-namespace", "--wait", "--set=replicas=2,imagePullSecrets[0].name=registry")
	c.Run("-n", c.Namespace, "get", "servicemonitor/katagate", "prometheusrule/katagate", "consoleyamlsample/katagate-preview")
	c.Apply("")
	handOver(c)
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "registry"}}, c.Pods("probe")[0].Spec.ImagePullSecrets)

	require.Contains(t, c.Run("get", "katanodes"), "OLDER")
	// It also stops the operator. An uninstall takes pods and roles away at once,
	// and the harness would object when the release of the lease is refused.
	helm(c, "upgrade", chart, "--reuse-values", "--set=replicas=0")
	c.WaitForOutput("PHASE", "get", "katanodes")
	assertNoProbeWasRefused(t, c)

	waitUntilOperatorStops(c)
	helm(c, "uninstall")
	assertOperatorIsGone(t, c)
	helm(c, "install", chart)
	c.DeleteConfig()
	assert.Equal(t, map[string]int{"worker": 2}, c.Rebooted())
}

// olderChart is a copy of the chart whose CRD has another name for a column.
func olderChart(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(chart)))
	crd := filepath.Join(dir, "files", "crd", katav1.GroupVersion.Group+"_katanodes.yaml")
	require.NoError(t, os.WriteFile(crd, []byte(strings.Replace(string(read(t, crd)), "name: Phase", "name: Older", 1)), 0o600))
	return dir
}

func TestHelmOnKubernetesWithKataDeploy(t *testing.T) {
	t.Parallel()
	c := harness.StartBare(t, `
platform: kubernetes
nodes:
- {name: control, roles: [control-plane]}
- {name: node, count: 2}
`)
	c.Namespace = "katagate"
	helm(c, "install", chart, "--create-namespace", "--wait")
	c.Apply("runtimeClass: {handler: kata-qemu}")
	c.WaitForNode("node-0", "WaitingToInstall/WaitingForRuntime")
	c.WaitForNode("node-1", "WaitingToInstall/WaitingForRuntime")
	c.WaitForOutput("/kata", "get", "runtimeclasses", "-o", "name")
	c.StartKataPod("default", "app")
	c.WaitForOutput("Unschedulable", "get", "pod", "app", "-o", "jsonpath={.status.conditions[*].reason}")
	assert.Empty(t, c.Watcher.Roles())

	require.NoError(t, c.InstallKataDeploy(t.Context(), "node-1"))
	c.WaitForOutput("node-1 Running", "get", "pod", "app", "-o", "jsonpath={.spec.nodeName} {.status.phase}")
	c.WaitForNode("node-0", "WaitingToInstall/WaitingForRuntime")
	c.WaitForRoles(map[string]string{"node-1": "+"})

	c.Run("delete", "pod", "app")
	c.DeleteConfig()
	assert.Empty(t, c.Rebooted())
	assertNoProbeWasRefused(t, c)
}
