package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/sandbox"
	"github.com/katagate/katagate/test/harness"
)

// TestOnAnInstalledCluster shares one cluster. No part may move a role or reboot a node.
func TestOnAnInstalledCluster(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, workers+`2, labels: {example.com/has-kata: "true", rack.row-1: ""}}`)
	c.Apply("kataMonitorImage: monitor, logLevel: debug")
	c.WaitUntilFinished()

	for _, part := range []struct {
		name string
		run  func(*testing.T, *harness.Cluster)
	}{
		{"a settled cluster gets no writes", settledClusterGetsNoWrites},
		{"restarts move no label", restartsMoveNoLabel},
		{"a probe may write only its own report", probeIsHeldToItsReport},
		{"no SCC of ours can capture other pods", noSCCIsOurs},
		{"whatever is edited or deleted is repaired", editsAreRepaired},
		{"probe.nodeSelector reaches the DaemonSet to the letter", probeSelectorIsExact},
	} {
		t.Run(part.name, func(t *testing.T) {
			c := c.For(t)
			part.run(t, c)
			c.WaitUntilFinished()
			c.WaitForRoles(map[string]string{"worker-0": "+", "worker-1": "+"})
			assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1}, c.Rebooted())
		})
	}
	t.Run("a Machine that has the role is reported", func(t *testing.T) { aMachineContestsTheRole(t, c.For(t)) })
	c.DeleteConfig("--cascade=foreground")
	assert.Equal(t, map[string]int{"worker-0": 2, "worker-1": 2}, c.Rebooted())
}

func settledClusterGetsNoWrites(t *testing.T, c *harness.Cluster) {
	status := func() string { return c.Run("get", "kataconfig", "kata", "-o", "jsonpath={.status}") }
	c.WaitForAPass() // the status may tell of the end before the pool has its idle pace
	before := status()
	c.RestartOperator()
	since := time.Now()
	c.WaitForAPass()
	assert.Equal(t, before, status())

	events, err := c.AuditEvents()
	require.NoError(t, err)
	writes := slices.DeleteFunc(events, func(e sandbox.AuditEvent) bool {
		return e.Time.Before(since) || slices.Contains([]string{"get", "list", "watch"}, e.Verb) ||
			e.Resource == "leases" || e.Resource == "events" || e.Name == harness.DuplicateName
	})
	stored := 0
	for _, write := range writes {
		assert.Equal(t, "kataconfigs/status", write.Resource+"/"+write.Subresource, write)
		if write.Code != http.StatusConflict {
			stored++
		}
	}
	assert.LessOrEqual(t, stored, 2, "status.attention gains the duplicate, and loses it again")
}

func restartsMoveNoLabel(t *testing.T, c *harness.Cluster) {
	version := func() string { return c.Run("get", "nodes", "-o", "jsonpath={.items[*].metadata.resourceVersion}") }
	before := version()
	require.NoError(t, c.KillContainer(c.Namespace, c.Pods("probe")[0].Name))
	c.Run("-n", c.Namespace, "delete", "pods", "-l", "app.kubernetes.io/component=probe")
	c.RestartOperator()
	waitForProbes(c)
	assert.Equal(t, before, version())
}

func waitForProbes(c *harness.Cluster) {
	c.Run("-n", c.Namespace, "rollout", "status", "daemonset/katagate-probe")
	c.WaitForNode("worker-0", "Ready/Proven")
	c.WaitForNode("worker-1", "Ready/Proven")
}

func probeIsHeldToItsReport(t *testing.T, c *harness.Cluster) {
	pods := c.Pods("probe")
	pod := pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "worker-0" })]
	write := func(bound bool, node, patch string, status bool) error {
		args := []string{"-n", c.Namespace, "create", "token", "katagate-probe"}
		if bound {
			args = append(args, "--bound-object-kind=Pod", "--bound-object-name="+pod.Name)
		}
		config := rest.AnonymousClientConfig(c.RESTConfig())
		config.BearerToken = c.Run(args...)
		probe, err := client.New(config, client.Options{Scheme: c.Client.Scheme()})
		require.NoError(t, err)
		target := &katav1.KataNode{}
		if target.Name = node; !status {
			return probe.Patch(t.Context(), target, client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll)
		}
		return probe.Status().Patch(t.Context(), target, client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll)
	}
	const report = `{"status":{"probe":{"bootID":"x"}}}`
	assert.NoError(t, write(true, "worker-0", report, true))
	assert.ErrorContains(t, write(true, "worker-1", report, true), "only the KataNode of the node that it runs on")
	assert.ErrorContains(t, write(false, "worker-0", report, true), "only the KataNode of the node that it runs on")
	for _, other := range []string{`{"provenBootID":"x"}`, `{"provenBootID":null}`, `{"brokenBootID":"x"}`, `null`} {
		assert.ErrorContains(t, write(true, "worker-0", `{"status":`+other+`}`, true), "only status.probe", other)
	}
	assert.ErrorContains(t, write(true, "worker-0", `{"metadata":{"labels":{"a":"b"}}}`, false), "forbidden")
}

func noSCCIsOurs(t *testing.T, c *harness.Cluster) {
	assert.Empty(t, c.Run("get", "securitycontextconstraints", "-o", "name"))
	assert.Equal(t, "privileged", c.Pods("probe")[0].Annotations["openshift.io/required-scc"])
}

func editsAreRepaired(_ *testing.T, c *harness.Cluster) {
	for _, edit := range []struct{ object, patch, field string }{
		{"runtimeclass/kata", `{"scheduling":{"nodeSelector":{"a":"b"}},"overhead":null}`, "{.scheduling}{.overhead}{.handler}"},
		{"daemonset/katagate-probe", `{"spec":{"template":{"spec":{"hostPID":true}}}}`, "{.spec.template.spec}"},
		{"validatingadmissionpolicy/katagate-probe", `{"spec":{"failurePolicy":"Ignore"}}`, "{.spec}"},
		{"validatingadmissionpolicybinding/katagate-probe", `{"spec":{"validationActions":["Warn"]}}`, "{.spec}"},
		{"machineconfig/" + katav1.ExtensionConfigName, `{"spec":{"extensions":[],"kernelArguments":["quiet"]}}`, "{.spec}"},
	} {
		get := []string{"-n", c.Namespace, "get", edit.object, "-o", "jsonpath=" + edit.field}
		want := c.Run(get...)
		for _, meddle := range [][]string{{"patch", edit.object, "--type=merge", "-p", edit.patch}, {"delete", edit.object}} {
			c.Run(append([]string{"-n", c.Namespace}, meddle...)...)
			c.Eventually(func(t *assert.CollectT) {
				got, _ := c.TryOC("", get...)
				assert.Equal(t, want, got, meddle)
			})
		}
	}
	c.Run("patch", "machineconfigpool", "kata-oc", "--type=merge", "-p", `{"spec":{"paused":true,"machineConfigSelector":{"matchLabels":{"a":"b"}}}}`)
	c.WaitForOutput("paused=true.", "get", "machineconfigpool", "kata-oc", "-o", "jsonpath=paused={.spec.paused}{.spec.machineConfigSelector.matchLabels}.")
	c.Run("patch", "machineconfigpool", "kata-oc", "--type=merge", "-p", `{"spec":{"paused":false}}`)
	waitForProbes(c)
}

func probeSelectorIsExact(t *testing.T, c *harness.Cluster) {
	for _, step := range []struct {
		spec string
		want map[string]string
	}{
		{`probe: {nodeSelector: {example.com/has-kata: "true", rack.row-1: ""}}`, map[string]string{"example.com/has-kata": "true", "rack.row-1": ""}},
		{`probe: {nodeSelector: {kubernetes.io/os: linux}}`, map[string]string{"kubernetes.io/os": "linux"}},
		{``, map[string]string{}},
	} {
		c.Apply("logLevel: debug, " + step.spec)
		step.want[katav1.SelectedLabel] = ""
		c.Eventually(func(collect *assert.CollectT) {
			var probe appsv1.DaemonSet
			require.NoError(collect, c.Client.Get(t.Context(), client.ObjectKey{Namespace: c.Namespace, Name: "katagate-probe"}, &probe))
			assert.Equal(collect, step.want, probe.Spec.Template.Spec.NodeSelector)
		})
	}
	waitForProbes(c)
}
