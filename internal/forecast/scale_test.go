package forecast_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/forecast"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/status"
	"github.com/katagate/katagate/test/model"
)

const (
	rackA, rackB = "kataConfigPoolSelector: {matchLabels: {rack: a}}, ", "kataConfigPoolSelector: {matchLabels: {rack: b}}, "
	lateClass    = "additionalClasses: [{name: kata-tdx, nodeSelector: {matchLabels: {late: 'true'}}"
	fresh        = "none"
	deletion     = "deleted"
)

// change is a spec that follows another. Half the nodes are in each rack.
type change struct {
	before, after string
	// workerPace is the maxUnavailable of worker, and infra puts rack b in a pool of its own.
	workerPace   string
	infra, tuned bool
}

var changes = map[string]change{
	"install":                    {before: fresh},
	"install by 3":               {before: fresh, after: "rollout: {maxUnavailable: 3}"},
	"install by 1%":              {before: fresh, after: "rollout: {maxUnavailable: 1%}"},
	"install by 10%":             {before: fresh, after: "rollout: {maxUnavailable: 10%}"},
	"log level":                  {after: "logLevel: debug"},
	"soaked log level":           {after: "logLevel: debug, rollout: {maxUnavailable: 2, updates: {soak: 1h, approval: Manual}}"},
	"log level and more nodes":   {before: rackA, after: "logLevel: debug, rollout: {maxUnavailable: 2}"},
	"log level and fewer nodes":  {after: rackA + "logLevel: debug, rollout: {maxUnavailable: 10%}"},
	"log level and another rack": {before: rackA, after: rackB + "logLevel: debug, rollout: {maxRemovals: 100%}"},
	"settings of a late class":   {before: lateClass + "}]" + byThree, after: lateClass + `, settings: "hypervisor.qemu.default_memory = 8192"}]` + byThree},
	"stages":                     {before: fresh, after: "rollout: {stages: [{name: a, selector: {matchLabels: {rack: a}}, soak: 1h, maxUnavailable: 10%}, {name: b, approval: Manual}]}"},
	"rack by rack":               {before: fresh, after: "rollout: {stages: [{name: all, maxUnavailable: 4, topologyKey: rack}]}"},
	"existing pool":              {before: fresh, after: "existingPools: [infra]", infra: true},
	"existing pool given up":     {before: "existingPools: [infra]", infra: true},
	"worker in place":            {before: fresh, after: "existingPools: [worker]", infra: true, workerPace: "5%"},
	"tuning lost":                {before: fresh, after: "acceptHazards: [TunedWorkers], rollout: {maxUnavailable: 2}", tuned: true},
	"removal":                    {after: rackA},
	"removal by percentages":     {after: rackA + "rollout: {maxUnavailable: 10%}", workerPace: "10%"},
	"another rack":               {before: rackA, after: rackB + "rollout: {maxUnavailable: 2}"},
	"deletion":                   {after: deletion},
	"deletion by percentages":    {before: "rollout: {maxUnavailable: 10%}", after: deletion, workerPace: "10%"},
}

// snapshot multiplies two nodes of the model, and lets a forecast install the first
// spec: the model itself is too slow for thousands.
func (c change) snapshot(t testing.TB, nodes int) (*facts.Snapshot, *model.World) {
	t.Helper()
	w := model.New(t)
	w.AddPool("infra")
	if c.tuned {
		w.TuneWorkers()
	}
	if c.workerPace != "" {
		w.SetPace("worker", c.workerPace)
	}
	w.Join("a", "worker", "rack=a")
	if c.infra {
		w.Join("b", "worker", "infra", "rack=b")
	} else {
		w.Join("b", "worker", "rack=b")
	}
	w.Apply("")
	snapshot := snapshotOf(t, w)
	templates := snapshot.Nodes
	snapshot.Nodes = make([]facts.Node, nodes)
	for i := range snapshot.Nodes {
		n := templates[i%2]
		n.Name, n.Zone = fmt.Sprintf("n%05d", i), fmt.Sprint(i%3)
		n.Labels = labels.Merge(n.Labels, labels.Set{corev1.LabelHostname: n.Name, "late": fmt.Sprint(i > nodes*3/4 && i%3 == 2)})
		snapshot.Nodes[i] = n
	}
	apply := func(spec string) {
		snapshot.Config = snapshot.Config.DeepCopy()
		if spec == deletion {
			snapshot.Config.DeletionTimestamp = new(metav1.NewTime(w.Clock.Now()))
			return
		}
		snapshot.Config.Spec = katav1.KataConfigSpec{}
		require.NoError(t, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &snapshot.Config.Spec))
	}
	if c.before != fresh {
		apply(c.before)
		var err error
		snapshot, err = forecast.End(snapshot, w.Clock.Now())
		require.NoError(t, err)
	}
	apply(c.after)
	return snapshot, w
}

func TestSkippingAheadChangesNothing(t *testing.T) {
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			snapshot, w := c.snapshot(t, 61)
			slow, err := forecast.MakeWaveByWave(snapshot, w.Clock.Now())
			require.NoError(t, err)
			fast, err := forecast.Make(snapshot, &status.Last{}, w.Clock.Now(), forecast.UsualReboot)
			require.NoError(t, err)
			assert.Greater(t, len(slow.Waves), 3)
			assert.Equal(t, slow, fast)
			assert.Equal(t, c.tuned, fast.Waves[0][0].Purpose == forecast.Untune)
			untouched, _ := c.snapshot(t, 61)
			assert.Equal(t, untouched, snapshot, "the snapshot is left alone")
		})
	}
}

// Asking the planner before every wave would make the work grow with the square of the nodes.
func TestWorkGrowsWithTheNodes(t *testing.T) {
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			work := func(nodes int) float64 {
				snapshot, w := c.snapshot(t, nodes)
				return testing.AllocsPerRun(1, func() {
					_, err := forecast.Make(snapshot, &status.Last{}, w.Clock.Now(), forecast.UsualReboot)
					require.NoError(t, err)
				})
			}
			assert.Less(t, work(240)/work(60), 8.0, "allocations for four times the nodes")
		})
	}
}

// BenchmarkMake5000 reports as MiB all that the process has taken from the system so far.
func BenchmarkMake5000(b *testing.B) {
	for name, c := range changes {
		b.Run(name, func(b *testing.B) {
			snapshot, w := c.snapshot(b, 5000)
			for b.Loop() {
				f, err := forecast.Make(snapshot, &status.Last{}, w.Clock.Now(), forecast.UsualReboot)
				require.NoError(b, err)
				require.GreaterOrEqual(b, len(order(f)), 2500)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "MiB")
		})
	}
}
