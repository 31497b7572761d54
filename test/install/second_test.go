package install

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/sandbox"
	"github.com/katagate/katagate/test/harness"
)

// installASecond installs the bundle beside the first install, and checks that it only waits.
func installASecond(t *testing.T, first *harness.Cluster) *harness.Cluster {
	second := first.For(t)
	second.Namespace = "second"
	installBundle(t, second)
	waitUntilItYields(second, first)
	assert.Empty(t, slices.DeleteFunc(second.OperatorRequests(), func(request sandbox.AuditEvent) bool {
		return slices.Contains([]string{"get", "list", "watch"}, request.Verb) || slices.Contains([]string{"events", "subjectaccessreviews"}, request.Resource)
	}), "the second install wrote")
	return second
}

func waitUntilItYields(waiting, acting *harness.Cluster) {
	waiting.T.Helper()
	waiting.WaitForOutput("already installed in the namespace "+acting.Namespace, "-n", waiting.Namespace, "get", "events", "--field-selector=reason=AnotherInstall")
	waiting.WaitForOutput("0/1", "-n", waiting.Namespace, "get", "deployment/katagate")
	assert.Empty(waiting.T, waiting.Leader())
}

// waitUntilItActs returns once the install has its policy in place, and the worker is proven anew.
func waitUntilItActs(c *harness.Cluster) {
	c.T.Helper()
	c.WaitForOutput(":"+c.Namespace+":", "get", "validatingadmissionpolicy/katagate-probe", "-o", "jsonpath={.spec}")
	c.Run("-n", c.Namespace, "rollout", "status", "deployment/katagate", "--timeout=2m")
	c.Run("patch", "katanode/worker", "--subresource=status", "--type=merge", "-p", `{"status":{"probe":null}}`)
	c.WaitForOutput("Pass", "get", "katanode/worker", "-o", "jsonpath={.status.probe.checks[*].result}")
	c.WaitForNode("worker", "Ready/Proven")
}

// waitUntilItsProbeIsShutOut waits until a probe that another install left cannot report.
// The API server takes up to a second to enforce a policy that has changed.
func waitUntilItsProbeIsShutOut(t *testing.T, left *harness.Cluster) {
	config := rest.CopyConfig(left.RESTConfig())
	config.Impersonate.UserName = accountUser(left.Namespace, "katagate-probe")
	probe, err := client.New(config, client.Options{Scheme: left.Client.Scheme()})
	require.NoError(t, err)
	worker, report := &katav1.KataNode{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}, []byte(`{"status":{"probe":{"bootID":"x"}}}`)
	left.Eventually(func(collect *assert.CollectT) {
		err := probe.Status().Patch(t.Context(), worker, client.RawPatch(types.MergePatchType, report), client.DryRunAll)
		assert.ErrorContains(collect, err, "only the probes of the install in")
	})
}
