package monitoring

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/sandbox"
	"github.com/katagate/katagate/test/harness"
)

const prometheusAccount = "openshift-monitoring:prometheus-k8s"

func TestPrometheusWatchesTheOperator(t *testing.T) {
	c := harness.Start(t, `
rebootTime: 500ms
nodes:
- {name: master, roles: [master, control-plane]}
- {name: worker, count: 2, roles: [worker], protection: tdx}
- {name: no-kvm, roles: [worker], fault: no-kvm}`)
	// The rollout must not need the dashboard, so its place is missing at first.
	c.Run("delete", "namespace", operands.DashboardNamespace, "--wait=false")
	for _, folder := range []string{"monitoring", "console"} {
		c.Run("-n", c.Namespace, "apply", "--validate=strict", "-k", filepath.Join(harness.Root(), "config", folder))
	}
	step := func(name string, run func(*testing.T, *harness.Cluster)) {
		if !t.Run(name, func(t *testing.T) { run(t, c.For(t)) }) {
			t.FailNow()
		}
	}

	operators := discover(t, c, "katagate")
	require.Len(t, operators, 1)
	operator := operators[0]
	c.Run("-n", "openshift-monitoring", "create", "serviceaccount", "prometheus-k8s")
	token := c.Run("-n", "openshift-monitoring", "create", "token", "prometheus-k8s")
	step("only those whom RBAC allows may scrape", func(t *testing.T, c *harness.Cluster) {
		assert.Equal(t, http.StatusUnauthorized, operator.status(t, ""))
		assert.Equal(t, http.StatusUnauthorized, operator.status(t, "not-a-token"))
		assert.Equal(t, http.StatusForbidden, operator.status(t, token))
		// OpenShift grants this itself.
		c.Run("create", "clusterrole", "scrape", "--verb=get", "--non-resource-url=/metrics")
		c.Run("create", "clusterrolebinding", "scrape", "--clusterrole=scrape", "--serviceaccount="+prometheusAccount)
		c.Eventually(func(t *assert.CollectT) { assert.Equal(t, http.StatusOK, operator.status(t, token)) })
		c.Run("-n", c.Namespace, "get", "services,endpoints,pods", "--as=system:serviceaccount:"+prometheusAccount)
	})

	prom := startPrometheus(t, operator.job(token, operator.issueCertificate(t, c)), 3*time.Second)
	prom.waitFor(t, "katagate_leader == 1")
	c.Run("wait", "--for=delete", "--timeout=2m", "namespace", operands.DashboardNamespace)
	c.Apply("kataMonitorImage: monitor, additionalClasses: [{name: kata-tdx}, {name: kata-snp}]")
	c.WaitUntilFinished()
	c.Run("create", "namespace", operands.DashboardNamespace)
	prom.waitFor(t, "kata_config_installation_success == 1 and on () katagate_node_time_to_ready_seconds_count == 2")
	step("the console's examples are accepted", consoleExamplesAreAccepted)
	step("kata-monitor can be found on ready nodes", kataMonitorCanBeFound)

	step("a pod whose class has no node is told why, and fires an alert", func(_ *testing.T, c *harness.Cluster) {
		c.Run("-n", "default", "run", "confidential", "--image=app", `--overrides={"spec":{"runtimeClassName":"kata-snp"}}`)
		c.Eventually(func(t *assert.CollectT) {
			assert.Equal(t, map[string][]string{c.Namespace: {"KatagatePodsPendingWithoutNode class=kata-snp pod_namespace=default"}}, prom.firing(t))
			told := c.Run("-n", "default", "get", "events", "--field-selector=reason=NoKataNode",
				"-o", "jsonpath={range .items[*]}{.involvedObject.name} {.count} {.message}{end}")
			assert.Equal(t, "confidential 1 No node is ready for pods with the runtimeClassName kata-snp. "+
				"This cluster has no node that is set up for that runtime. Ask the cluster's administrators.", told)
		})
		c.Run("-n", "default", "delete", "pod", "confidential")
		c.Eventually(func(t *assert.CollectT) { assert.Empty(t, prom.firing(t)) })
	})
	step("a broken host fires an alert, and its repair clears it", func(t *testing.T, c *harness.Cluster) {
		c.StartKataPod("default", "app")
		prom.waitFor(t, `katagate_kata_pods{pod_namespace="default", phase="Running"} == 1`)
		assert.Empty(t, prom.firing(t))

		require.NoError(t, c.SetFault(t.Context(), "worker-1", sandbox.NoInitrd))
		require.NoError(t, os.Remove(c.HostDir("worker-0")+"/usr/share/edk2/ovmf/OVMF.inteltdx.fd"))
		c.Eventually(func(t *assert.CollectT) {
			assert.Equal(t, map[string][]string{c.Namespace: {
				"KatagateCapacityLost class=kata", "KatagateCapacityLost class=kata-tdx",
				"KatagateClassFailed class=kata-tdx node=worker-0 reason=CheckFailed", "KatagateNodeBroken node=worker-1 reason=CheckFailed",
			}}, prom.firing(t))
		})
		assert.NotEmpty(t, prom.query(t, `katagate_role_withdrawals_total{cause="Failure"} == 1`))
		for _, query := range dashboardQueries(t, waitForDashboard(c).Data["katagate.json"]) {
			assert.NotEmpty(t, prom.query(t, query), query)
		}

		require.NoError(t, c.SetFault(t.Context(), "worker-1", sandbox.NoFault))
		require.NoError(t, c.SetFault(t.Context(), "worker-0", sandbox.NoFault))
		c.Eventually(func(t *assert.CollectT) { assert.Empty(t, prom.firing(t)) })
		prom.waitFor(t, "kata_config_installation_success == 1 and on () katagate_node_time_to_ready_seconds_count == 2")
		c.Run("-n", "default", "delete", "pod", "app")
	})
	step("the dashboard and the Service are repaired, then left alone", operandsAreRepaired)

	c.DeleteConfig()
	c.WaitForOutput("NotFound", "-n", operands.DashboardNamespace, "get", "configmap", operands.DashboardName)
	assert.Equal(t, "service/katagate-console\nservice/katagate-metrics", c.Run("-n", c.Namespace, "get", "services", "-o", "name"))
	prom.waitFor(t, `katagate_role_withdrawals_total{cause="Removal"} == 2 and on () sum(katagate_nodes) == 0`)
}

func waitForDashboard(c *harness.Cluster) *corev1.ConfigMap {
	c.T.Helper()
	var live *corev1.ConfigMap
	c.Eventually(func(t *assert.CollectT) {
		live = &corev1.ConfigMap{}
		require.NoError(t, c.Client.Get(c.T.Context(), client.ObjectKey{Namespace: operands.DashboardNamespace, Name: operands.DashboardName}, live))
		assert.Equal(t, "true", live.Labels["console.openshift.io/dashboard"])
		assert.Equal(t, operands.Dashboard().Data, live.Data)
	})
	return live
}

func kataMonitorCanBeFound(_ *testing.T, c *harness.Cluster) {
	c.Eventually(func(t *assert.CollectT) {
		var nodes []string
		for _, target := range discover(t, c, "katagate-kata-monitor") {
			nodes = append(nodes, target.pod.Spec.NodeName)
		}
		assert.ElementsMatch(t, []string{"worker-0", "worker-1"}, nodes)
	})
}

func operandsAreRepaired(t *testing.T, c *harness.Cluster) {
	since := time.Now()
	dashboard := "-n " + operands.DashboardNamespace + " configmap " + operands.DashboardName
	service := "-n " + c.Namespace + " service " + operands.MonitorName
	for _, edit := range []string{
		"patch " + dashboard + ` -p {"data":{"katagate.json":"{}"}}`,
		"label " + dashboard + " console.openshift.io/dashboard-",
		"delete " + dashboard + " --wait=false",
		"patch " + service + ` -p {"spec":{"selector":{"no":"pod"}}}`,
		"delete " + service + " --wait=false",
	} {
		c.Run(strings.Fields(edit)...)
		waitForDashboard(c)
		kataMonitorCanBeFound(t, c)
	}

	c.WaitForAPass()
	var writes []string
	for _, request := range c.OperatorRequests() {
		if request.Time.After(since) && slices.Contains([]string{"configmaps", "services"}, request.Resource) && !slices.Contains([]string{"list", "watch"}, request.Verb) {
			writes = append(writes, request.Verb+" "+request.Resource)
		}
	}
	// The edit of the Service costs two: one takes the field back, and one applies.
	assert.Equal(t, []string{"patch configmaps", "patch configmaps", "patch configmaps", "patch services", "patch services", "patch services"}, writes)
}
