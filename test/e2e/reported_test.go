// Package e2e runs the operator in the sandbox, through oc, as an admin would.
package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/harness"
)

// workers is a cluster file with one master, and as many workers as it is followed by.
const workers = "rebootTime: 500ms\nnodes:\n- {name: master, roles: [master, control-plane]}\n- {name: worker, roles: [worker], count: "

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestTheReportedCase(t *testing.T) {
	t.Parallel()
	c := harness.StartEvenIfShort(t, read(t, "../../examples/reported-cluster.yaml"))
	c.Run("apply", "-f", "../../examples/reported-kataconfig.yaml")

	c.WaitForOutput("kata", "get", "runtimeclass", "-o", "name")
	c.StartKataPod("default", "app")
	c.WaitForOutput("Unschedulable", "get", "pod", "app", "-o", "jsonpath={.status.conditions[*].reason}")
	c.Run("wait", "kataconfig/kataconfig", "--for=condition=InProgress=False", "--timeout=2m")

	c.WaitForRoles(map[string]string{"worker-0": "+", "worker-1": "+"})
	assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1}, c.Rebooted())
	assert.Contains(t, read(t, c.HostDir("worker-0")+"/etc/crio/crio.conf.d/01-ctrcfg-logLevel"), "debug")
	assert.Regexp(t, `kataconfig +False +2 +2 `, c.Run("get", "kataconfig"))
	c.WaitForOutput("worker-0 Running", "get", "pod", "app", "-o", "jsonpath={.spec.nodeName} {.status.phase}")
	c.Eventually(func(t *assert.CollectT) { assert.Len(t, c.Pods("monitor"), 2) })

	c.Eventually(func(t *assert.CollectT) {
		events, _ := c.TryOC("", "get", "events", "--field-selector=involvedObject.kind=KataNode,involvedObject.name=worker-1", "-o", "jsonpath={.items[*].reason}")
		assert.Equal(t, []string{"Installing", "Ready"}, strings.Fields(events))
	})
	log, err := c.PodLog(c.Namespace, c.Pods("operator")[0].Name)
	require.NoError(t, err)
	// The log has every phase. The probe may report before the MCO is done, and then nothing awaits proof.
	var phases []string
	for _, line := range regexp.MustCompile(`msg="Node changed phase" node=worker-1 .*?\bto=(\w+)`).FindAllStringSubmatch(log, -1) {
		phases = append(phases, line[1])
	}
	assert.Equal(t, []string{"WaitingToInstall", "Installing", "Ready"}, slices.DeleteFunc(phases, func(phase string) bool { return phase == "Verifying" }))

	c.Run("delete", "kataconfig", "kataconfig", "--wait=false")
	assert.Contains(t, c.WaitForCondition(katav1.ConditionInProgress, "True/BlockedByExistingKataPods"), "default/app")
	c.WaitForRoles(map[string]string{"worker-0": "+", "worker-1": "+"})
	c.Run("delete", "pod", "app")
	c.DeleteConfig()
	assert.Equal(t, map[string]int{"worker-0": 2, "worker-1": 2}, c.Rebooted())
	c.WaitForRoles(map[string]string{"worker-0": "+-", "worker-1": "+-"})
}
