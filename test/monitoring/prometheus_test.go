// Package monitoring tests the metrics, the alerts and the console's objects, with
// a real Prometheus.
package monitoring

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	prommodel "github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/katagate/katagate/test/harness"
)

// object is a part of Prometheus's configuration.
type object = map[string]any

type rule struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	For         string            `json:"for"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

type ruleGroup struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(harness.Root(), name))
	require.NoError(t, err)
	return content
}

func writeFile(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(dir, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	return filepath.Join(dir, name)
}

func writeYAML(t *testing.T, dir, name string, value any) string {
	t.Helper()
	content, err := yaml.Marshal(value)
	require.NoError(t, err)
	return writeFile(t, dir, name, content)
}

func shippedRules(t *testing.T) ruleGroup {
	t.Helper()
	var file struct{ Spec struct{ Groups []ruleGroup } }
	require.NoError(t, yaml.Unmarshal(readFile(t, "config/monitoring/rules.yaml"), &file))
	require.Len(t, file.Spec.Groups, 1)
	return file.Spec.Groups[0]
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 200*time.Millisecond)
}

type server struct{ promv1.API }

// startPrometheus runs one scrape job under the shipped rules. It changes nothing
// in them but each "for", and the given pairs of old and new text.
func startPrometheus(t *testing.T, job object, pending time.Duration, pairs ...string) server {
	t.Helper()
	dir, group := t.TempDir(), shippedRules(t)
	for i := range group.Rules {
		group.Rules[i].For = prommodel.Duration(pending).String()
		group.Rules[i].Expr = strings.NewReplacer(pairs...).Replace(group.Rules[i].Expr)
	}
	config := writeYAML(t, dir, "prometheus.yaml", object{
		"global":         object{"scrape_interval": "1s", "evaluation_interval": "500ms"},
		"rule_files":     []string{writeYAML(t, dir, "rules.yaml", object{"groups": []ruleGroup{group}})},
		"scrape_configs": []object{job},
	})

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())

	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(harness.Root(), "bin", "prometheus"), "--log.level=warn",
		"--config.file="+config, "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+address)
	cmd.Stderr, cmd.SysProcAttr = &log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(t, cmd.Start(), "run the tests with: make test")
	t.Cleanup(func() {
		_ = cmd.Wait() // the end of the test's context kills it
		if t.Failed() {
			t.Logf("Prometheus's log:\n%s", &log)
		}
	})
	client, err := promapi.NewClient(promapi.Config{Address: "http://" + address})
	require.NoError(t, err)
	return server{promv1.NewAPI(client)}
}

func (s server) query(t require.TestingT, expr string) prommodel.Vector {
	value, _, _, err := s.Query(context.Background(), expr, time.Time{})
	require.NoError(t, err, expr)
	return value.(prommodel.Vector)
}

func (s server) waitFor(t *testing.T, expr string) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) { assert.NotEmpty(t, s.query(t, expr), expr) })
}

// waitForEvaluation returns once every rule has run without error on what is
// stored now. Only then does an alert's silence mean anything.
func (s server) waitForEvaluation(t *testing.T) {
	t.Helper()
	for range 2 { // the first may have begun earlier
		since := time.Now()
		eventually(t, func(t *assert.CollectT) {
			result, err := s.Rules(context.Background(), nil)
			require.NoError(t, err)
			require.Len(t, result.Groups, 1)
			for _, each := range result.Groups[0].Rules {
				each := each.(promv1.AlertingRule)
				assert.Empty(t, each.LastError, each.Name)
				assert.True(t, each.LastEvaluation.After(since), each.Name)
			}
		})
	}
}

// firing describes the firing alerts by namespace, each as "NAME LABEL=VALUE...".
func (s server) firing(t require.TestingT) map[string][]string {
	result, err := s.Alerts(context.Background())
	require.NoError(t, err)
	byNamespace := map[string][]string{}
	for _, alert := range result.Alerts {
		if alert.State != promv1.AlertStateFiring {
			continue
		}
		description := string(alert.Annotations["description"])
		assert.NotRegexp(t, `<no value>|error expanding|\(\)|  `, description, "a label is missing from the template")
		var labels []string
		for name, value := range alert.Labels {
			if name != "alertname" && name != "namespace" && name != "severity" {
				labels = append(labels, fmt.Sprintf(" %s=%s", name, value))
			}
		}
		slices.Sort(labels)
		namespace := string(alert.Labels["namespace"])
		byNamespace[namespace] = append(byNamespace[namespace], string(alert.Labels["alertname"])+strings.Join(labels, ""))
		slices.Sort(byNamespace[namespace])
	}
	return byNamespace
}
