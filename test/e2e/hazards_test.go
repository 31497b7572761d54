package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/sandbox"
	"github.com/katagate/katagate/internal/sandbox/tuning"
	"github.com/katagate/katagate/test/harness"
)

type chapter struct {
	name string
	tell func(*testing.T, *harness.Cluster)
}

// tellInOrder counts reboots and roles afresh for each chapter, and stops at one that fails.
func tellInOrder(t *testing.T, c *harness.Cluster, chapters ...chapter) {
	for _, each := range chapters {
		c.CountAfresh()
		if !t.Run(each.name, func(t *testing.T) { each.tell(t, c.For(t)) }) {
			return
		}
	}
}

func selecting(nodes ...string) string {
	return "kataConfigPoolSelector: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [" + strings.Join(nodes, ", ") + "]}]}"
}

func setPace(c *harness.Cluster, pool string, maxUnavailable int) {
	c.T.Helper()
	c.Run("patch", "machineconfigpool", pool, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"maxUnavailable":%d}}`, maxUnavailable))
}

func fetch[Kind any, Pointer interface {
	*Kind
	client.Object
}](t require.TestingT, c *harness.Cluster, name string) Pointer {
	object := Pointer(new(Kind))
	require.NoError(t, c.Client.Get(context.Background(), client.ObjectKey{Name: name}, object))
	return object
}

// waitForPool waits until the pool's target has, or lacks, a MachineConfig, and the nodes run that target.
func waitForPool(c *harness.Cluster, name, source string, has bool, nodes ...string) {
	c.T.Helper()
	c.Eventually(func(t *assert.CollectT) {
		target := fetch[mcfgv1.MachineConfigPool](t, c, name).Spec.Configuration
		assert.Equal(t, has, strings.Contains(fmt.Sprint(target.Source), source), "%s in %v", source, target.Source)
		for _, node := range nodes {
			assert.Equal(t, target.Name, runningConfig(t, c, node).Name, node)
		}
	})
}

func runningConfig(t require.TestingT, c *harness.Cluster, node string) *mcfgv1.MachineConfig {
	return fetch[mcfgv1.MachineConfig](t, c, fetch[corev1.Node](t, c, node).Annotations["machineconfiguration.openshift.io/currentConfig"])
}

// waitForHazard also holds the operator to naming it in both conditions.
func waitForHazard(c *harness.Cluster, words ...string) {
	c.T.Helper()
	for _, condition := range []katav1.ConditionType{katav1.ConditionInProgress, katav1.ConditionDegraded} {
		message := c.WaitForCondition(condition, "True/Hazard")
		for _, word := range words {
			assert.Contains(c.T, message, word)
		}
	}
}

// assertNothingWritten first waits for the nodes' reports, on which an install would start.
func assertNothingWritten(c *harness.Cluster, nodes ...string) {
	c.T.Helper()
	for _, node := range nodes {
		c.WaitForOutput(`"bootID"`, "get", "katanode", node, "-o", "jsonpath={.status.probe}")
		c.WaitForNode(node, "WaitingToInstall")
	}
	c.WaitForAPass()
	assert.NotRegexp(c.T, "kata|sandboxed", c.Run("get", "machineconfigpools,machineconfigs,containerruntimeconfigs", "-o", "name"))
	assert.Empty(c.T, c.Rebooted())
}

func TestInUseWithTunedWorkers(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, "tuned: true\npools: [worker-cnf]\n"+workers+"2}\n- {name: cnf, roles: [worker, worker-cnf]}")
	setPace(c, "worker", 2)
	tellInOrder(t, c,
		chapter{"the hazard holds the pool, and installing in worker keeps the tuning", installingInWorkerKeepsTheTuning},
		chapter{"accepted, it costs every worker its tuning", acceptingCostsTheTuning},
	)
}

var tunedNodes = []string{"worker-0", "worker-1", "cnf"}

func installingInWorkerKeepsTheTuning(t *testing.T, c *harness.Cluster) {
	c.Apply("rollout: {paused: true}, " + selecting("worker-0"))
	c.WaitForCondition(katav1.ConditionDegraded, "True/Hazard")
	c.Apply(selecting("worker-0"))
	waitForHazard(c, "TunedWorkers", "50-nto-worker", "existingPools")
	assertNothingWritten(c, "worker-0")

	c.Apply("existingPools: [worker]")
	c.WaitUntilFinished()
	c.WaitForRoles(map[string]string{"worker-0": "+", "worker-1": "+", "cnf": "+"})
	assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1, "cnf": 1}, c.Rebooted())
	assert.NotContains(t, c.Run("get", "machineconfigpools", "-o", "name"), katav1.PoolName)

	c.DeleteConfig()
	assert.Equal(t, map[string]int{"worker-0": 2, "worker-1": 2, "cnf": 2}, c.Rebooted())
	for _, node := range tunedNodes {
		assert.Contains(t, runningConfig(t, c, node).Spec.KernelArguments, tuning.KernelArgument, node)
		assert.False(t, c.HasRuntime(node), node)
	}
}

func acceptingCostsTheTuning(t *testing.T, c *harness.Cluster) {
	c.Apply("acceptHazards: [TunedWorkers], " + selecting("worker-0"))
	waitForPool(c, "worker", "50-nto-worker", false, "worker-1")
	waitForPool(c, "worker-cnf", "50-nto-worker", false, "cnf")
	c.WaitForNode("worker-0", "Ready")
	// worker-0 may be proven on a config that was rendered before the tuning went.
	c.Eventually(func(t *assert.CollectT) {
		for _, node := range tunedNodes {
			assert.NotContains(t, runningConfig(t, c, node).Spec.KernelArguments, tuning.KernelArgument, node)
		}
	})
	assert.Subset(t, c.Rebooted(), map[string]int{"worker-1": 1, "cnf": 1}, "neither was selected")
}

func TestInUseWithKubeletConfigs(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, workers+"3}")
	setPace(c, "worker", 3)
	pausePool(c, "master", true) // a change of feature gates would reboot it
	tellInOrder(t, c,
		chapter{"a late hazard holds only the node that has not started", lateHazardHoldsOnlyTheRest},
		chapter{"a copy keeps the settings, at one reboot for each node", copyKeepsTheKubeletSettings},
		chapter{"accepted, it costs the settings at a later reboot", acceptingCostsTheKubeletSettings},
		chapter{"the printed KubeletConfig keeps a worker latency profile", remedyKeepsTheLatencyProfile},
	)
}

const denseWorkers = `---
{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: dense}, spec: {kubeletConfig: {maxPods: 321},
 machineConfigPoolSelector: {matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ""}}}}`

func kubeletConf(c *harness.Cluster, node string) string {
	content, err := os.ReadFile(c.HostDir(node) + "/etc/kubernetes/kubelet.conf")
	require.NoError(c.T, err)
	return string(content)
}

func hasKubeletSettings(c *harness.Cluster, node string) bool {
	return strings.Contains(kubeletConf(c, node), "321")
}

// changeFeatureGates has the kubelet-config controller write a config for every pool.
func changeFeatureGates(c *harness.Cluster, featureSet string, members ...string) {
	c.T.Helper()
	c.ApplyYAML("---\n{apiVersion: config.openshift.io/v1, kind: FeatureGate, metadata: {name: cluster}, spec: {featureSet: " + featureSet + "}}")
	waitForPool(c, katav1.PoolName, "98-kata-oc-generated-kubelet", true, members...)
}

func lateHazardHoldsOnlyTheRest(t *testing.T, c *harness.Cluster) {
	release, err := c.HoldUpdate("worker-0")
	require.NoError(t, err)
	c.Apply(selecting("worker-0", "worker-1"))
	c.WaitForOutput("SchedulingDisabled", "get", "node", "worker-0")

	c.ApplyYAML(denseWorkers)
	waitForHazard(c, "WorkerKubeletConfig", "dense")
	release()
	waitForPool(c, "worker", "99-worker-generated-kubelet", true, "worker-1", "worker-2")
	waitForPool(c, katav1.PoolName, "99-worker-generated-kubelet", true, "worker-0")
	c.WaitForNode("worker-0", "Ready")
	c.WaitForNode("worker-1", "WaitingToInstall/Hazard")
	assert.False(t, c.HasRuntime("worker-1"))
	assert.Subset(t, c.Rebooted(), map[string]int{"worker-1": 1, "worker-2": 1}, "only for the KubeletConfig itself")
	c.DeleteConfig()
}

// plannedRemedy is the one object that "oc kata plan" offers against a hazard.
func plannedRemedy(t *testing.T, c *harness.Cluster, spec string) string {
	t.Helper()
	cmd := c.OC(t.Context(), "kata", "plan", "-f", "-", "-o", "json")
	cmd.Stdin = strings.NewReader("---\n" + harness.ConfigYAML(spec))
	out, err := cmd.Output()
	require.EqualError(t, err, "exit status 2")
	var plan struct{ Remedies []json.RawMessage }
	require.NoError(t, json.Unmarshal(out, &plan))
	require.Len(t, plan.Remedies, 1)
	return string(plan.Remedies[0])
}

func copyKeepsTheKubeletSettings(t *testing.T, c *harness.Cluster) {
	spec := "rollout: {maxUnavailable: 2}, " + selecting("worker-0", "worker-1")
	c.Apply(spec)
	waitForHazard(c, "WorkerKubeletConfig", "dense", "oc kata plan")
	assertNothingWritten(c, "worker-0", "worker-1")

	c.ApplyYAML(plannedRemedy(t, c, spec))
	c.WaitUntilFinished()
	changeFeatureGates(c, "CustomNoUpgrade", "worker-0", "worker-1")
	assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1}, c.Rebooted())
	assert.True(t, hasKubeletSettings(c, "worker-0"))

	c.Run("delete", "kataconfig", "kata")
	c.Run("delete", "kubeletconfigs", "--field-selector=metadata.name!=dense")
	c.DeleteConfig()
}

func acceptingCostsTheKubeletSettings(t *testing.T, c *harness.Cluster) {
	c.Apply("acceptHazards: [WorkerKubeletConfig], " + selecting("worker-0"))
	c.WaitUntilFinished()
	assert.True(t, hasKubeletSettings(c, "worker-0"), "the harm comes later")

	changeFeatureGates(c, "TechPreviewNoUpgrade", "worker-0")
	assert.Equal(t, map[string]int{"worker-0": 2}, c.Rebooted())
	assert.False(t, hasKubeletSettings(c, "worker-0"))
	assert.True(t, hasKubeletSettings(c, "worker-1"))
}

func remedyKeepsTheLatencyProfile(t *testing.T, c *harness.Cluster) {
	const frequency = `nodeStatusUpdateFrequency"?: "?20s`
	c.ApplyYAML("---\n{apiVersion: config.openshift.io/v1, kind: Node, metadata: {name: cluster}, spec: {workerLatencyProfile: MediumUpdateAverageReaction}}")
	c.DeleteConfig()
	c.Eventually(func(t *assert.CollectT) { assert.Regexp(t, frequency, kubeletConf(c, "worker-0")) })
	waitForPool(c, "worker", "97-worker-generated-kubelet", true, "worker-0", "worker-1", "worker-2")
	c.CountAfresh()

	spec := "acceptHazards: [WorkerKubeletConfig], " + selecting("worker-0")
	c.Apply(spec)
	waitForHazard(c, "WorkerLatencyProfile", "MediumUpdateAverageReaction")
	c.ApplyYAML(plannedRemedy(t, c, spec))
	c.WaitUntilFinished()
	changeFeatureGates(c, "CustomNoUpgrade", "worker-0")
	assert.Equal(t, map[string]int{"worker-0": 1}, c.Rebooted())
	assert.Regexp(t, frequency, kubeletConf(c, "worker-0"))
}

func TestInUseWithOddNodesAndAPIs(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, workers+"3}")
	setPace(c, "worker", 3)
	tellInOrder(t, c,
		chapter{"a preview creates nothing, and names CentOS Stream CoreOS 10", previewCreatesNothing},
		chapter{"the pool has our pace only while we work", poolHasOurPaceOnlyWhileWeWork},
		chapter{"the operator is not ready while a cache cannot sync", notReadyWithoutACache},
		chapter{"pools without MachineConfigs get the installer External", poolsAloneGetExternal},
	)
}

func previewCreatesNothing(t *testing.T, c *harness.Cluster) {
	c.Run("patch", "node", "worker-2", "--subresource=status", "--type=merge", "-p",
		`{"status":{"nodeInfo":{"osImage":"CentOS Stream CoreOS 10.0.20260101-0 (Coughlan)"}}}`)
	c.Apply("logLevel: debug, rollout: {paused: true}")
	assert.Contains(t, c.WaitForNode("worker-2", "Ineligible/UnsupportedOS").Message, "CentOS Stream CoreOS 10")
	assertNothingWritten(c, "worker-0", "worker-1")
}

func poolHasOurPaceOnlyWhileWeWork(t *testing.T, c *harness.Cluster) {
	waitForPace := func(want int) {
		t.Helper()
		c.Eventually(func(t *assert.CollectT) {
			have := 1 // the MCO's default
			if set := fetch[mcfgv1.MachineConfigPool](t, c, katav1.PoolName).Spec.MaxUnavailable; set != nil {
				have = set.IntValue()
			}
			assert.Equal(t, want, have)
		})
	}
	install := func(node, spec string, during, after int) {
		t.Helper()
		release, err := c.HoldUpdate(node)
		require.NoError(t, err)
		c.Apply(spec)
		c.WaitForOutput("SchedulingDisabled", "get", "node", node)
		waitForPace(during)
		release()
		c.WaitUntilFinished()
		waitForPace(after)
	}
	install("worker-0", selecting("worker-0"), 1, 3)
	setPace(c, "worker", 4)
	waitForPace(4)

	setPace(c, katav1.PoolName, 5)
	install("worker-1", "rollout: {maxUnavailable: 2}, "+selecting("worker-0", "worker-1"), 2, 5)
	assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1}, c.Rebooted())

	t.Log("The rescue of a degraded node lifts its cordon, and leaves worker sound.")
	require.NoError(t, c.AddNode(t.Context(), sandbox.Node{Name: "failing", Roles: []string{"worker"}, Fault: sandbox.ExtensionFails}))
	c.Apply(selecting("worker-0", "worker-1", "failing"))
	c.WaitForNode("failing", "FailedToInstall/UpdateDegraded")
	c.Apply("rollout: {removalDelay: 0s}, " + selecting("worker-0", "worker-1"))
	advice, command, found := strings.Cut(c.WaitForNode("failing", "FailedToUninstall/UpdateDegraded").Message, ": oc ")
	require.True(t, found)
	assert.Contains(t, advice, "Do not uncordon it first")
	assert.True(t, fetch[corev1.Node](t, c, "failing").Spec.Unschedulable)
	shell(c, "oc "+command)
	waitForPool(c, "worker", "00-worker", true, "failing")
	c.Eventually(func(t *assert.CollectT) { assert.False(t, fetch[corev1.Node](t, c, "failing").Spec.Unschedulable) })
	c.Run("wait", "--for=condition=Updated", "--timeout=2m", "machineconfigpool/worker")
	assert.NotContains(t, c.Rebooted(), "failing")
	c.DeleteConfig()
}

// shell runs commands as an admin would paste them, and stops at the first that fails.
func shell(c *harness.Cluster, script string) {
	c.T.Helper()
	out, err := c.Command(c.T.Context(), "bash", "-euxc", script).CombinedOutput()
	require.NoError(c.T, err, string(out))
}
