package monitoring

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/metrics"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/test/model"
)

// aWhile is long enough for any rollout here, and too short for a stall.
const aWhile = 45 * time.Minute

func installed(t *testing.T, workers int) (*model.World, []*model.Host) {
	t.Helper()
	w := model.New(t)
	hosts := w.Workers(workers)
	w.Apply("")
	w.Run(aWhile)
	require.Len(t, w.WithRole(), workers, w)
	return w, hosts
}

func leaderOf(w *model.World) metrics.Collector {
	elected := make(chan struct{})
	close(elected)
	return metrics.Collector{Elected: elected, Read: w.Operator.Cluster.ReadCached, Refusals: w.Operator.Refusals, Options: w.Operator.Options, Clock: w.Clock}
}

func gather(collector metrics.Collector) (string, error) {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collector)
	families, err := registry.Gather()
	var text strings.Builder
	for _, family := range families {
		_, writeErr := expfmt.MetricFamilyToText(&text, family)
		err = errors.Join(err, writeErr)
	}
	return text.String(), err
}

// scrape is what the operator of a model cluster would serve now.
func scrape(t *testing.T, w *model.World) string {
	t.Helper()
	text, err := gather(leaderOf(w))
	require.NoError(t, err)
	return text
}

func TestAHealthyNodeAddsNoSeries(t *testing.T) {
	one, _ := installed(t, 1)
	many, _ := installed(t, 12)
	assert.Contains(t, scrape(t, many), `katagate_nodes{phase="Ready"} 12`)
	assert.Equal(t, strings.Count(scrape(t, one), "\n"), strings.Count(scrape(t, many), "\n"))
}

func TestADeletedNodeLeavesNoSeries(t *testing.T) {
	w, hosts := installed(t, 2)
	hosts[1].NoInitrd = true
	w.Run(time.Minute)
	hosts[1].ProbeDown = true
	w.Run(time.Minute)
	assert.Equal(t, 2, strings.Count(scrape(t, w), `node="w1"`))

	hosts[1].Leave()
	w.Operate()
	assert.NotContains(t, scrape(t, w), "w1")
}

func TestTextFromANodeBecomesNoLabel(t *testing.T) {
	const text = "from-the-node"
	w, hosts := installed(t, 1)
	hosts[0].NoInitrd = true
	w.Run(time.Minute)
	model.Edit(w, "w0", func(node *corev1.Node) { node.Status.NodeInfo.ContainerRuntimeVersion = text + "://1" })
	model.Edit(w, "w0", func(kataNode *katav1.KataNode) {
		kataNode.Status.Probe.Checks[0] = katav1.Check{Name: text, Stage: katav1.StageRuntime, Result: katav1.CheckFail, Message: text + "\x1b[2J"}
	})
	hosts[0].ProbeDown = true // or it would put the report right
	w.Run(time.Minute)
	require.Contains(t, hosts[0].Record().Message, text)

	scraped := scrape(t, w)
	assert.Contains(t, scraped, `katagate_node_failed{node="w0",phase="Broken",reason="CheckFailed"} 1`)
	assert.NotContains(t, scraped, text)
}

func TestInstallationSuccessMeansReadyAndFinished(t *testing.T) {
	const no, yes = "\nkata_config_installation_success 0", "\nkata_config_installation_success 1"
	w := model.New(t)
	assert.Contains(t, scrape(t, w), no, "no KataConfig")
	w.Apply("")
	w.Run(aWhile)
	assert.Contains(t, scrape(t, w), no, "no node")
	w.Workers(1)
	w.Run(aWhile)
	assert.Contains(t, scrape(t, w), yes)
	w.Apply("logLevel: debug, rollout: {paused: true}")
	w.Run(aWhile)
	require.Equal(t, "True/AllNodesReady", w.Condition(katav1.ConditionReady))
	assert.Contains(t, scrape(t, w), no, "a reboot is still due")
}

func TestOurPauseOfThePoolHasATimestampWhileItLasts(t *testing.T) {
	const name = "katagate_pool_held_since_timestamp_seconds"
	w, _ := installed(t, 2)
	w.Apply("rollout: {gateUpdates: true, paused: true}")
	w.AddConfig("worker")
	w.RunUntil(func() bool { return strings.Contains(scrape(t, w), name) })
	want := fmt.Sprintf("\n%s %g\n", name, float64(w.Clock.Now().Unix()))
	w.Run(aWhile)
	assert.Contains(t, scrape(t, w), want)
	assert.Contains(t, string(readFile(t, "docs/monitoring.md")), "| `"+name+"` |")

	w.Apply("rollout: {gateUpdates: true}")
	w.Run(aWhile)
	assert.NotContains(t, scrape(t, w), name)
}

func TestAStandbySaysOnlyThatItDoesNotLead(t *testing.T) {
	text, err := gather(metrics.Collector{Elected: make(chan struct{})})
	require.NoError(t, err)
	assert.Regexp(t, `^(#.*\n)+katagate_leader 0\n$`, text)
}

func TestALeaderThatCannotReadFailsTheScrape(t *testing.T) {
	collector := leaderOf(model.New(t))
	collector.Read = func(context.Context) (*observe.Objects, error) { return nil, context.DeadlineExceeded }
	text, err := gather(collector)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Empty(t, text)
}

func TestEveryMetricIsDocumented(t *testing.T) {
	w, hosts := installed(t, 2)
	w.StartPod("job", "kata", nil)
	hosts[0].ProbeDown, hosts[1].NoInitrd = true, true
	contest(w, w.Join("master", "master"))
	manual := string(readFile(t, "docs/monitoring.md"))
	for line := range strings.Lines(scrape(t, w)) {
		if declared, ok := strings.CutPrefix(line, "# TYPE "); ok {
			assert.True(t, strings.Contains(manual, "| `"+strings.Fields(declared)[0]+"` |"), declared)
		}
	}
}
