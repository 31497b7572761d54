// Package install checks that kustomize, the chart and the bundle agree, and
// installs each into the sandbox.
package install

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/test/harness"
)

const oneWorker = `
rebootTime: 500ms
nodes:
- {name: master, roles: [master, control-plane]}
- {name: worker, roles: [worker]}
`

// startOpenShift runs a cluster without katagate, that takes ServiceMonitors and alerts.
func startOpenShift(t *testing.T) *harness.Cluster {
	c := harness.StartBare(t, oneWorker)
	c.Run("apply", "-f", "testdata/monitoring-crds.yaml")
	c.Run("wait", "-f", "testdata/monitoring-crds.yaml", "--for=condition=Established")
	return c
}

// run runs a program that knows only this cluster. It must succeed.
func run(c *harness.Cluster, program string, args ...string) {
	c.T.Helper()
	out, err := c.Command(c.T.Context(), program, args...).CombinedOutput()
	require.NoError(c.T, err, "%s %q\n%s", program, args, out)
}

func waitUntilOperatorStops(c *harness.Cluster) {
	c.T.Helper()
	c.WaitForOutput("No resources found", "-n", c.Namespace, "get", "pods", "-l", "app.kubernetes.io/component=operator")
}

// assertOperatorIsGone checks what an uninstall must take, and that Kata stays.
func assertOperatorIsGone(t *testing.T, c *harness.Cluster) {
	t.Helper()
	assert.NotContains(t, c.Run("-n", c.Namespace, "get", "-o", "name",
		"deployments,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,servicemonitors,prometheusrules,consoleyamlsamples"), "katagate")
	assert.Equal(t, "kata", c.Run("get", "kataconfig", "kata", "-o", "jsonpath={.metadata.name}{.metadata.deletionTimestamp}"))
	assert.Equal(t, map[string]string{"worker": "+"}, c.Watcher.Roles())
	assert.Equal(t, map[string]int{"worker": 1}, c.Rebooted())
}

// handOver replaces the leader once it has taken on the worker, and lets the next finish.
func handOver(c *harness.Cluster) {
	c.T.Helper()
	c.WaitForOutput("/worker", "get", "katanodes", "-o", "name")
	c.RestartOperator()
	c.WaitUntilFinished()
	c.WaitForRoles(map[string]string{"worker": "+"})
}

// scraper returns a function that reads the metrics of the one replica, as Prometheus would.
func scraper(c *harness.Cluster) func(*assert.CollectT) string {
	c.Run("create", "serviceaccount", "scraper")
	c.Run("create", "clusterrole", "scraper", "--verb=get", "--non-resource-url=/metrics")
	c.Run("create", "clusterrolebinding", "scraper", "--clusterrole=scraper", "--serviceaccount=default:scraper")
	token := c.Run("create", "token", "scraper")
	// With no service CA, the operator signs its own certificate.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

	return func(t *assert.CollectT) string {
		pods := c.Pods("operator")
		require.Len(t, pods, 1)
		require.NotEmpty(t, pods[0].Status.PodIP)
		request, err := http.NewRequestWithContext(c.T.Context(), http.MethodGet, "https://"+net.JoinHostPort(pods[0].Status.PodIP, "8443")+"/metrics", nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, response.StatusCode, string(body))
		return string(body)
	}
}
