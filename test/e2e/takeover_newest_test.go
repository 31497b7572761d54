package e2e

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/harness"
)

const layeredConfig = "50-enable-sandboxed-containers-image"

func TestInUseByTheNewestOldOperator(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, workers+"3}")
	tellInOrder(t, c,
		chapter{"DaemonSet mode is adopted as External", daemonSetModeIsAdopted},
		chapter{"a file and a handler are kept, there and back again", fileAndHandlerAreKept},
		chapter{"a layered image is held, kept as External, or lost if accepted", layeredImageIsHeld},
	)
}

func scaleOperator(c *harness.Cluster, replicas int) {
	c.T.Helper()
	c.Run("-n", c.Namespace, "scale", "deployment/katagate", fmt.Sprint("--replicas=", replicas))
	if replicas == 0 {
		c.Run("-n", c.Namespace, "wait", "--for=delete", "--timeout=2m", "pods", "-l", "app.kubernetes.io/component=operator")
	}
}

// newestOldOperator stops katagate, and makes what that operator has in every mode.
func newestOldOperator(t *testing.T, c *harness.Cluster, spec, handler string) {
	t.Helper()
	scaleOperator(c, 0)
	c.Apply(spec)
	c.Run("patch", "kataconfig", "kata", "--type=merge", "-p", `{"metadata":{"finalizers":["kataconfiguration.openshift.io/finalizer"]}}`)
	c.Run("patch", "kataconfig", "kata", "--type=merge", "--subresource=status", "-p", `{"status":`+oldStatus+`}`)
	owner := fmt.Sprintf("{apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig, name: kata, uid: %s, controller: true, blockOwnerDeletion: true}",
		fetch[katav1.KataConfig](t, c, "kata").UID)
	c.ApplyYAML(strings.NewReplacer("HANDLER", handler, "THE_KATACONFIG", owner).Replace(read(t, "testdata/newest-objects.yaml")))
}

// installThroughOldPool reboots the node once, into a MachineConfig with this spec.
func installThroughOldPool(c *harness.Cluster, node, config, spec string) {
	c.T.Helper()
	c.ApplyYAML(fmt.Sprintf(`---
{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, spec: {%s},
 metadata: {name: %s, labels: {app: kata, machineconfiguration.openshift.io/role: kata-oc}}}
---
{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool,
 metadata: {name: kata-oc, labels: {pools.operator.machineconfiguration.openshift.io/kata-oc: ""}},
 spec: {nodeSelector: %s,
  machineConfigSelector: {matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [kata-oc, worker]}]}}}`, spec, config, byRole))
	c.SetRoleByHand(node)
	waitForPool(c, katav1.PoolName, config, true, node)
}

// assertUndisturbed counts no lost role, and no reboot but the old operator's.
func assertUndisturbed(c *harness.Cluster, node string, oldReboots int) {
	c.T.Helper()
	assert.Equal(c.T, map[string]string{node: "+"}, c.Watcher.Roles())
	want := map[string]int{}
	if oldReboots > 0 {
		want[node] = oldReboots
	}
	assert.Equal(c.T, want, c.Rebooted())
}

// waitForNoClasses gives the garbage collector its time: it acts after the KataConfig has gone.
func waitForNoClasses(c *harness.Cluster) {
	c.T.Helper()
	c.Eventually(func(t *assert.CollectT) {
		var classes nodev1.RuntimeClassList
		require.NoError(t, c.Client.List(c.T.Context(), &classes))
		assert.Empty(t, classes.Items)
	})
}

func daemonSetModeIsAdopted(t *testing.T, c *harness.Cluster) {
	const node, state = "worker-2", "kataconfiguration.openshift.io/kata-ds-rpm-install"
	newestOldOperator(t, c, selecting(node), "kata")
	require.NoError(t, c.InstallKataDeploy(t.Context(), node))
	c.SetRoleByHand(node)
	c.Run("label", "node", node, state+"=installed")

	scaleOperator(c, 1)
	c.WaitForNode(node, "Ready")
	c.WaitUntilFinished()
	assert.Equal(t, katav1.InstallerExternal, fetch[katav1.KataConfig](t, c, "kata").Status.Installer)
	assert.NotRegexp(t, "kata|sandboxed", c.Run("get", "machineconfigpools,machineconfigs", "-o", "name"))
	assertUndisturbed(c, node, 0)

	c.Run("label", "node", node, state+"-")
	c.Run("delete", "kataconfig", "kata")
	waitForNoClasses(c)
}

func fileAndHandlerAreKept(t *testing.T, c *harness.Cluster) {
	const (
		node    = "worker-0"
		addon   = "/etc/kata-containers/kata-addon-kernel.conf"
		handler = "[crio.runtime.runtimes.kata-se]\nruntime_path = \"/usr/bin/containerd-shim-kata-v2\"\nruntime_type = \"vm\"\n"
	)
	newestOldOperator(t, c, "kataMonitorImage: example.invalid/kata-monitor:1, "+selecting(node), "kata-se")
	installThroughOldPool(c, node, katav1.ExtensionConfigName, fmt.Sprintf(`extensions: [sandboxed-containers], config: {ignition: {version: 3.2.0}, storage: {files: [
  {path: %s, mode: 420, contents: {source: "data:,IMAGE%%3Dexample.invalid%%2Faddon"}},
  {path: /etc/crio/crio.conf.d/50-kata-se, mode: 420, contents: {source: "data:,%s"}}]}}`, addon, url.PathEscape(handler)))
	target, spec := rendered(c), fetch[mcfgv1.MachineConfig](t, c, katav1.ExtensionConfigName).Spec
	class := fetch[nodev1.RuntimeClass](t, c, "kata").UID
	takeOver := func() {
		t.Helper()
		scaleOperator(c, 1)
		c.WaitForNode(node, "Ready")
		c.WaitUntilFinished()
		c.WaitForOutput(katav1.EnrolledLabel, "get", "machineconfigpool", "kata-oc", "-o", "jsonpath={.spec.nodeSelector}")
		assert.Equal(t, spec, fetch[mcfgv1.MachineConfig](t, c, katav1.ExtensionConfigName).Spec)
		assert.Equal(t, target, rendered(c))
		assert.FileExists(t, c.HostDir(node)+addon)
		kept := fetch[nodev1.RuntimeClass](t, c, "kata")
		assert.Equal(t, "kata-se", kept.Handler)
		assert.Equal(t, class, kept.UID)
		assertUndisturbed(c, node, 1)
	}
	takeOver()
	c.Eventually(func(t *assert.CollectT) { assert.ElementsMatch(t, []int{8090, 8443}, portsOpenToTheMonitor(t, c)) })
	c.WaitForOutput("katagate-dashboard", "-n", "openshift-config-managed", "get", "configmaps")
	otherClassIsAdoptedByPlansLines(t, c, node)

	goBack(t, c)
	assertUndisturbed(c, node, 1)
	takeOver()

	c.DeleteConfig("--cascade=foreground")
	assert.Empty(t, c.Run("-n", c.Namespace, "get", "networkpolicies", "-o", "name"))
}

func otherClassIsAdoptedByPlansLines(t *testing.T, c *harness.Cluster, node string) {
	t.Helper()
	const class = "kata-nvidia-gpu"
	before := fetch[nodev1.RuntimeClass](t, c, class)
	assert.Equal(t, map[string]string{katav1.RoleLabel: ""}, before.Scheduling.NodeSelector)
	assert.Contains(t, c.Run("get", "kataconfig", "kata", "-o", "jsonpath={.status}"), class)

	plan := c.Command(t.Context(), "kubectl-kata", "plan", "-f", "-")
	plan.Stdin = strings.NewReader(harness.ConfigYAML("kataMonitorImage: example.invalid/kata-monitor:1, " + selecting(node)))
	out, err := plan.CombinedOutput()
	require.NoError(t, err, string(out))
	lines := regexp.MustCompile(`(?m)^  additionalClasses:\n(  .*\n)+`).Find(out)
	require.NotEmpty(t, lines, string(out))

	c.Run("patch", "kataconfig", "kata", "--type=merge", "-p", "spec:\n"+string(lines))
	c.WaitForClasses(map[string][]string{node: {class}})
	c.WaitForOutput(katav1.ClassLabel(class), "get", "runtimeclass", class, "-o", "jsonpath={.scheduling.nodeSelector}")
	after := fetch[nodev1.RuntimeClass](t, c, class)
	assert.Equal(t, map[string]string{katav1.ClassLabel(class): ""}, after.Scheduling.NodeSelector)
	assert.Equal(t, before.UID, after.UID)
	assert.Equal(t, before.Overhead, after.Overhead)

	// The manual asks for this before switching back.
	c.Run("patch", "kataconfig", "kata", "--type=merge", "-p", "spec: {additionalClasses: null}")
	c.Run("wait", "--for=delete", "--timeout=2m", "runtimeclass/"+class)
	c.WaitForClasses(map[string][]string{})
}

func portsOpenToTheMonitor(t require.TestingT, c *harness.Cluster) (ports []int) {
	pods := c.Pods("monitor")
	require.Len(t, pods, 1)
	var policies networkingv1.NetworkPolicyList
	require.NoError(t, c.Client.List(c.T.Context(), &policies, client.InNamespace(c.Namespace)))
	for _, policy := range policies.Items {
		selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
		require.NoError(t, err)
		for _, rule := range policy.Spec.Ingress {
			for _, port := range rule.Ports {
				if selector.Matches(labels.Set(pods[0].Labels)) {
					ports = append(ports, port.Port.IntValue())
				}
			}
		}
	}
	return ports
}

// goBack runs the manual's own commands.
func goBack(t *testing.T, c *harness.Cluster) {
	t.Helper()
	block := regexp.MustCompile("(?s)## Switch back to the old operator.*?```sh\n(.*?)```").FindStringSubmatch(read(t, "../../docs/takeover.md"))
	require.NotNil(t, block)
	shell(c, block[1])

	marks := c.Run("get", "nodes,kataconfigs,machineconfigpools,machineconfigs,containerruntimeconfigs,runtimeclasses", "-o",
		"jsonpath={.items[*].metadata.labels} {.items[*].metadata.annotations}")
	assert.Empty(t, regexp.MustCompile(`katagate|kataconfiguration\.openshift\.io/[a-z-]{3,}`).FindAllString(marks, -1))
	status := fetch[katav1.KataConfig](t, c, "kata").Status
	assert.Empty(t, status.Conditions)
	assert.Empty(t, status.Installer)
	assert.Empty(t, status.Classes)
	assert.Empty(t, c.Run("-n", "openshift-config-managed", "get", "configmaps", "-l", "console.openshift.io/dashboard", "-o", "name"))
	assert.Empty(t, c.Run("-n", c.Namespace, "get", "katanodes,daemonsets,securitycontextconstraints,validatingadmissionpolicies,validatingadmissionpolicybindings", "-o", "name"))
	assert.NotRegexp(t, "katagate-kata-monitor|sandboxed", c.Run("-n", c.Namespace, "get", "services,networkpolicies", "-o", "name"))
	assert.JSONEq(t, `{"matchLabels":{"node-role.kubernetes.io/kata-oc":""}}`, c.Run("get", "machineconfigpool", "kata-oc", "-o", "jsonpath={.spec.nodeSelector}"))
}

func layeredImageIsHeld(t *testing.T, c *harness.Cluster) {
	const node = "worker-1"
	selectPoolBy := func(label string) {
		c.Run("patch", "machineconfigpool", "kata-oc", "--type=json", "-p", `[{"op":"replace","path":"/spec/nodeSelector","value":{"matchLabels":{"`+label+`":""}}}]`)
	}
	newestOldOperator(t, c, selecting(node), "kata")
	installThroughOldPool(c, node, layeredConfig, "osImageURL: example.invalid/rhcos-with-kata:1, config: {ignition: {version: 3.2.0}}")
	require.NoError(t, c.InstallKataDeploy(t.Context(), node)) // stands for what the image holds
	target := rendered(c)

	scaleOperator(c, 1)
	waitForHazard(c, "ForeignInstall", layeredConfig, "External")
	c.WaitForAPass()
	assertUndisturbed(c, node, 1)

	t.Log("Deleting the KataConfig leaves the install alone.")
	c.Run("delete", "kataconfig", "kata")
	waitForNoClasses(c)
	c.Run("get", "machineconfig", layeredConfig)
	assert.Equal(t, target, rendered(c))
	assertUndisturbed(c, node, 1)

	t.Log("External takes it over once the pool no longer selects on the role.")
	c.Apply("installer: External, " + selecting(node))
	waitForHazard(c, "ForeignInstall", "MachineConfigPool")
	c.Run("label", "node", node, "example.com/kata-image=")
	selectPoolBy("example.com/kata-image")
	c.WaitForNode(node, "Ready")
	c.WaitUntilFinished()
	assertUndisturbed(c, node, 1)
	c.Run("delete", "kataconfig", "kata")

	t.Log("Accepted, the hazard costs the node its role and a reboot.")
	newestOldOperator(t, c, "acceptHazards: [ForeignInstall], "+selecting(node), "kata")
	c.SetRoleByHand(node)
	selectPoolBy(katav1.RoleLabel)
	c.WaitForRoles(map[string]string{node: "+-+"})
	assert.Equal(t, map[string]int{node: 1}, c.Rebooted())
	scaleOperator(c, 1)
	waitForPool(c, katav1.PoolName, katav1.ExtensionConfigName, true, node)
	c.WaitForRoles(map[string]string{node: "+-+-+"})
	assert.Equal(t, map[string]int{node: 2}, c.Rebooted())
}
