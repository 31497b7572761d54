package install

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/test/harness"
)

// TestMakeDeploy also makes the operator do all that it has a permission for.
func TestMakeDeploy(t *testing.T) {
	t.Parallel()
	const image = "registry.example.com:5000/katagate:test"
	c := startOpenShift(t)
	runMake := func(target string) { run(c, "make", "-C", harness.Root(), target, "OVERLAY=openshift", "IMG="+image) }
	runMake("install")
	c.Run("wait", "crd/kataconfigs."+katav1.GroupVersion.Group, "--for=condition=Established")
	c.Apply("logLevel: debug, kataMonitorImage: monitor")
	runMake("deploy")
	handOver(c)
	for _, component := range []string{"operator", "probe"} {
		assert.Equal(t, image, c.Pods(component)[0].Spec.Containers[0].Image, component)
	}
	config := kustomize(t, "openshift")
	assert.NotContains(t, toYAML(t, config), image, "make deploy edited config/")

	editEveryOperand(c)
	repeatAnEvent(c)
	leaveOldSCCs(c)
	scrape := scraper(c)
	c.Eventually(func(t *assert.CollectT) { assert.Contains(t, scrape(t), `katagate_nodes{phase="Ready"} 1`) })
	assertSCCGrantsFitThePods(t, c, config)
	assertNoProbeWasRefused(t, c)
	offerTheConsolePlugin(t, c)

	runMake("undeploy")
	assertOperatorIsGone(t, c)
	c.WaitForOutput("No resources found", "get", "consoleplugins")

	t.Log("After a reinstall the probes report again, although their account is new.")
	probe := c.Pods("probe")[0].Name
	runMake("deploy")
	c.WaitForOutput("NotFound", "-n", c.Namespace, "get", "pod", probe)
	waitUntilItActs(c)

	t.Log("A second install waits until the first is gone, and then the first waits for it.")
	second := installASecond(t, c)
	c.Run("-n", c.Namespace, "scale", "deployment/katagate", "--replicas=0")
	waitUntilItActs(second)
	c.Run("-n", c.Namespace, "scale", "deployment/katagate", "--replicas=1")
	waitUntilItYields(c, second)
	second.Run("-n", second.Namespace, "delete", "deployment/katagate")
	waitUntilItActs(c)
	waitUntilItsProbeIsShutOut(t, second)
	c.Run("-n", second.Namespace, "delete", "daemonsets", "--all")
	assert.Equal(t, map[string]string{"worker": "+"}, c.Watcher.Roles())

	holdTheLastDrain(c)
	c.DeleteConfig()
	assert.Equal(t, map[string]int{"worker": 2}, c.Rebooted())
	// The finalizer does not wait for this deletion, which has a grant of its own.
	c.WaitForOutput("NotFound", "-n", operands.DashboardNamespace, "get", "configmap", operands.DashboardName)
	assertEveryGrantWasUsed(t, c, config)
}

func repeatAnEvent(c *harness.Cluster) {
	for range 2 {
		c.Run("patch", "kataconfig", "kata", "--type=merge", "-p", `{"spec":{"enablePeerPods":true}}`)
		c.WaitForCondition(katav1.ConditionDegraded, "True/Unsupported")
		c.Run("patch", "kataconfig", "kata", "--type=merge", "-p", `{"spec":{"enablePeerPods":false}}`)
		c.WaitForCondition(katav1.ConditionDegraded, "False/AsExpected")
	}
}

// leaveOldSCCs makes the last release's SCC and the old operator's, and waits for both to go.
func leaveOldSCCs(c *harness.Cluster) {
	const scc = `---
{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints, metadata: {%s}, allowHostDirVolumePlugin: true,
 allowHostIPC: false, allowHostNetwork: false, allowHostPID: false, allowHostPorts: false, allowPrivilegedContainer: false,
 readOnlyRootFilesystem: true, allowedCapabilities: [], defaultAddCapabilities: [], requiredDropCapabilities: [], priority: 0, volumes: []}`
	owner := fmt.Sprintf("{apiVersion: %s, kind: KataConfig, name: kata, uid: %s}", katav1.GroupVersion, c.Run("get", "kataconfig", "kata", "-o", "jsonpath={.metadata.uid}"))

	// Under a spec that is not applied, the old operator's SCC is still needed.
	c.Run("patch", "kataconfig", "kata", "--type=merge", "-p", `{"spec":{"enablePeerPods":true}}`)
	c.WaitForCondition(katav1.ConditionDegraded, "True/Unsupported")
	c.ApplyYAML(fmt.Sprintf(scc, "name: katagate-probe"))
	c.ApplyYAML(fmt.Sprintf(scc, "name: sandboxed-containers-operator-scc, ownerReferences: ["+owner+"]"))
	c.WaitForOutput("<sandboxed-containers-operator-scc>", "get", "securitycontextconstraints", "-o",
		"jsonpath=<{.items[*].metadata.name}{.items[*].metadata.ownerReferences}>")
	c.Run("patch", "kataconfig", "kata", "--type=merge", "-p", `{"spec":{"enablePeerPods":false}}`)
	c.WaitForOutput("No resources found", "get", "securitycontextconstraints")
}

// holdTheLastDrain starts the deletion, and lets it go on once the budget in its way is named.
func holdTheLastDrain(c *harness.Cluster) {
	c.Run("run", "database", "--image=database", `--overrides={"spec":{"nodeName":"worker"}}`)
	c.Run("wait", "pod/database", "--for=condition=Ready")
	c.Run("create", "poddisruptionbudget", "database", "--selector=run=database", "--min-available=1")
	c.Run("delete", "kataconfig", "kata", "--wait=false")
	c.WaitForNode("worker", "Uninstalling/DrainBlocked")
	c.Run("delete", "poddisruptionbudget", "database")
}

// editEveryOperand waits for each edit to be undone.
func editEveryOperand(c *harness.Cluster) {
	const hostPID = `{"spec":{"template":{"spec":{"hostPID":true}}}}`
	for _, edit := range []struct{ object, patch, field string }{
		{"runtimeclass/kata", `{"overhead":null}`, "{.overhead}"},
		{"daemonset/katagate-probe", hostPID, "{.spec.template}"},
		{"daemonset/openshift-sandboxed-containers-monitor", hostPID, "{.spec.template}"},
		{"service/openshift-sandboxed-containers-monitor", `{"spec":{"selector":{"a":"b"}}}`, "{.spec.selector}"},
		{"validatingadmissionpolicy/katagate-probe", `{"spec":{"failurePolicy":"Ignore"}}`, "{.spec}"},
		{"validatingadmissionpolicybinding/katagate-probe", `{"spec":{"validationActions":["Warn"]}}`, "{.spec}"},
		{"validatingadmissionpolicy/katagate-pool", `{"spec":{"failurePolicy":"Ignore"}}`, "{.spec}"},
		{"validatingadmissionpolicybinding/katagate-pool", `{"spec":{"validationActions":["Warn"]}}`, "{.spec}"},
		{"machineconfig/" + katav1.ExtensionConfigName, `{"spec":{"kernelArguments":["quiet"]}}`, "{.spec}"},
	} {
		get := []string{"-n", c.Namespace, "get", edit.object, "-o", "jsonpath=<" + edit.field + ">"}
		want := c.Run(get...)
		c.Run("-n", c.Namespace, "patch", edit.object, "--type=merge", "-p", edit.patch)
		c.WaitForOutput(want, get...)
	}
	c.Run("-n", c.Namespace, "rollout", "status", "daemonset/katagate-probe", "--timeout=2m")
	c.Run("-n", c.Namespace, "rollout", "status", "daemonset/openshift-sandboxed-containers-monitor", "--timeout=2m")
}
