// Package metrics describes the rollout to Prometheus.
//
// A label's value is a name that the API server has validated, or a word of the
// operator's own. The one exception is the version of Kata that nodes report,
// whose form and number are bounded.
package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/facts"
)

// readTimeout is well within Prometheus's default of ten seconds for a scrape.
const readTimeout = 5 * time.Second

// Collector computes the gauges when scraped, so a deleted node leaves no series.
type Collector struct {
	// Elected is closed once this replica leads. Until then it says only that it
	// does not, so that no node is counted twice.
	Elected  <-chan struct{}
	Read     func(context.Context) (*observe.Objects, error)
	Refusals *observe.Refusals
	Options  facts.Options
	Clock    clock.PassiveClock
}

// Describe implements prometheus.Collector.
func (c Collector) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range gauges {
		descs <- desc
	}
	timeToReady.Describe(descs)
	roleWithdrawals.Describe(descs)
}

// Collect implements prometheus.Collector.
func (c Collector) Collect(metrics chan<- prometheus.Metric) {
	out := sink(metrics)
	select {
	case <-c.Elected:
	default:
		out.gauge(leader, 0)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	objects, err := c.Read(ctx)
	if err != nil {
		// This fails the scrape: a leader that cannot see the cluster is down.
		metrics <- prometheus.NewInvalidMetric(leader, err)
		return
	}
	out.gauge(leader, 1)
	out.cluster(objects, c.Options, c.Refusals.Has(observe.StatusWriter), c.Clock.Now())
	timeToReady.Collect(metrics)
	roleWithdrawals.Collect(metrics)
}
