// Package metrics describes the rollout to Prometheus.
package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
)

const readTimeout = 5 * time.Second

var nodesByPhase = prometheus.NewDesc("katagate_nodes", "Nodes in each phase.", []string{"phase"}, nil)

// Collector computes its gauges when scraped, so a deleted node leaves no series.
type Collector struct {
	elected <-chan struct{}
	read    func(context.Context) (*observe.Objects, error)
}

// NewCollector reports nothing until elected is closed, so that replicas do not
// count each node twice.
func NewCollector(elected <-chan struct{}, read func(context.Context) (*observe.Objects, error)) *Collector {
	return &Collector{elected: elected, read: read}
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(descs chan<- *prometheus.Desc) { descs <- nodesByPhase }

// Collect implements prometheus.Collector.
func (c *Collector) Collect(metrics chan<- prometheus.Metric) {
	select {
	case <-c.elected:
	default:
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	objects, err := c.read(ctx)
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(nodesByPhase, err)
		return
	}
	counts := map[katav1.Phase]float64{}
	for _, kataNode := range objects.KataNodes {
		counts[kataNode.Status.Phase]++
	}
	for _, phase := range katav1.Phases() {
		metrics <- prometheus.MustNewConstMetric(nodesByPhase, prometheus.GaugeValue, counts[phase], string(phase))
	}
}
