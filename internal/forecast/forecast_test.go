package forecast_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/estimate"
	"github.com/katagate/katagate/internal/forecast"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/test/model"
)

// aWhile is long enough for any rollout here, and too short for a stall.
const aWhile = 45 * time.Minute

func objectsOf(t testing.TB, w *model.World) *observe.Objects {
	t.Helper()
	objects, err := w.Operator.Cluster.ReadFresh(t.Context())
	require.NoError(t, err)
	require.NoError(t, w.Operator.Cluster.Ask(t.Context(), objects, facts.PodQuery{Everywhere: true}))
	return objects
}

func snapshotOf(t testing.TB, w *model.World) *facts.Snapshot {
	t.Helper()
	return objectsOf(t, w).Snapshot(w.Config(), w.Operator.Options)
}

func forecastOf(t *testing.T, w *model.World) *forecast.Forecast {
	t.Helper()
	objects := objectsOf(t, w)
	f, err := forecast.Make(snapshotOf(t, w), objects.LastStatus(w.Config()), w.Clock.Now(), estimate.TypicalReboot(objects.KataNodes))
	require.NoError(t, err)
	return f
}

func install(w *model.World, spec string) {
	w.Apply(spec)
	w.Run(aWhile)
}

func order(f *forecast.Forecast) []string {
	var nodes []string
	for _, reboot := range slices.Concat(f.Waves...) {
		nodes = append(nodes, reboot.Node)
	}
	return nodes
}

// assertOrder runs the world, and compares its reboots with the forecast.
func assertOrder(t *testing.T, w *model.World, f *forecast.Forecast) {
	t.Helper()
	var rebooted []string
	for range aWhile / (10 * time.Second) {
		before := w.Reboots()
		w.Step()
		for i, host := range w.Hosts() {
			if host.Reboots > before[i] {
				rebooted = append(rebooted, host.Name)
			}
		}
	}
	require.ElementsMatch(t, rebooted, order(f), w)
	// Pools go at their own pace, so the order holds within each.
	for _, pool := range []string{katav1.PoolName, "worker"} {
		var want []string
		for _, reboot := range slices.Concat(f.Waves...) {
			if reboot.Pool == pool {
				want = append(want, reboot.Node)
			}
		}
		got := slices.DeleteFunc(slices.Clone(rebooted), func(node string) bool { return !slices.Contains(want, node) })
		assert.Equal(t, fmt.Sprint(want), fmt.Sprint(got), "the order in "+pool)
	}
}

func TestTheOperatorDoesWhatWasForecast(t *testing.T) {
	const rackA = "kataConfigPoolSelector: {matchLabels: {rack: a}}"
	const onlyRackB = "kataConfigPoolSelector: {matchLabels: {rack: b}}, rollout: {maxRemovals: 100%}"
	for name, test := range map[string]struct {
		// prepare gets the workers w0 to w3 of rack a, and x0 of rack b.
		prepare func(*model.World, []*model.Host)
		spec    string
		reboots int
	}{
		"a mixed fleet": {func(w *model.World, _ []*model.Host) {
			w.AddPool("infra")
			w.Join("arm", "worker", corev1.LabelArchStable+"=arm64")
			w.Join("infra", "worker", "infra")
			w.Join("zoned", "worker", corev1.LabelTopologyZone+"=a")
		}, "rollout: {maxUnavailable: 2}", 6},
		"a preview that found no KVM": {func(w *model.World, hosts []*model.Host) {
			hosts[1].NoKVM = true
			install(w, "rollout: {paused: true}")
		}, "", 4},
		"a narrower selector": {func(w *model.World, _ []*model.Host) { install(w, "") }, onlyRackB, 4},
		"another rack":        {func(w *model.World, _ []*model.Host) { install(w, rackA) }, onlyRackB, 5},
		"a Kata pod in the way": {func(w *model.World, hosts []*model.Host) {
			install(w, "")
			w.StartPod("db", "kata", hosts[2])
		}, onlyRackB, 3},
		"a new log level":       {func(w *model.World, _ []*model.Host) { install(w, rackA) }, rackA + ", logLevel: debug", 4},
		"the default log level": {func(w *model.World, _ []*model.Host) { install(w, rackA+", logLevel: debug") }, rackA, 4},
		"no change":             {func(w *model.World, _ []*model.Host) { install(w, rackA) }, rackA, 0},
		"an existing pool": {func(w *model.World, _ []*model.Host) {
			w.Join("m0", "master", "rack=c")
			w.Join("m1", "master")
		}, "kataConfigPoolSelector: {matchLabels: {rack: c}}, existingPools: [master]", 2},
		"an existing pool given up": {func(w *model.World, _ []*model.Host) {
			w.Join("m0", "master", "rack=a")
			w.Join("m1", "master")
			install(w, rackA+", existingPools: [master]")
		}, rackA, 2},
		"a takeover": {func(w *model.World, _ []*model.Host) {
			w.Join("old", "worker", "kata-oc", "rack=b")
			w.OldOperator(katav1.PoolName, &metav1.LabelSelector{MatchLabels: map[string]string{katav1.RoleLabel: ""}})
			w.Run(aWhile)
		}, "kataConfigPoolSelector: {matchLabels: {rack: b}}", 1},
		"a halt": {func(w *model.World, hosts []*model.Host) {
			hosts[1].NoInitrd = true
			install(w, "")
		}, "", 0},
		"a halt that is lifted": {func(w *model.World, hosts []*model.Host) {
			hosts[1].NoInitrd = true
			install(w, "")
		}, "rollout: {maxFailures: 1}", 3},
		"a rollout under way": {func(w *model.World, hosts []*model.Host) {
			w.Apply("")
			w.RunUntil(func() bool { return hosts[1].Node().Spec.Unschedulable })
		}, "", 4},
		"no boot test":         {func(*model.World, []*model.Host) {}, "probe: {bootSandbox: false}", 5},
		"a pool that is not":   {func(*model.World, []*model.Host) {}, "existingPools: [gpu]", 0},
		"a selector with typo": {func(*model.World, []*model.Host) {}, "kataConfigPoolSelector: {matchLabels: {rack: A}}", 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := model.New(t)
			hosts := w.Workers(4, "rack=a")
			w.Join("x0", "worker", "rack=b")
			test.prepare(w, hosts)
			w.Apply(test.spec)

			f := forecastOf(t, w)
			assert.Len(t, order(f), test.reboots)
			assert.Equal(t, name == "a takeover", f.Takeover)
			assertOrder(t, w, f)

			outcomes := map[string]forecast.Outcome{}
			for _, outcome := range f.Nodes {
				outcomes[outcome.Name] = outcome
			}
			for _, host := range w.Hosts() {
				outcome, record := outcomes[host.Name], host.Record()
				assert.Equal(t, fmt.Sprint(record.Phase, record.Reason, host.HasRole()), fmt.Sprint(outcome.Phase, outcome.Reason, outcome.HasRole), host.Name)
			}
			for _, condition := range f.Conditions {
				assert.Equal(t, w.Condition(condition.Type), string(condition.Status)+"/"+string(condition.Reason))
			}
		})
	}
}

func TestTheOrderIsShownBehindEachHold(t *testing.T) {
	w := model.New(t)
	w.Workers(2)
	model.Edit(w, "worker", func(pool *mcfgv1.MachineConfigPool) { pool.Spec.Paused = true })
	w.Apply("rollout: {paused: true, windows: [{days: [Sun], start: '01:00', end: '02:00'}]}")

	f := forecastOf(t, w)
	var holds []katav1.Reason
	for _, hold := range f.Holds {
		holds = append(holds, hold.Reason)
	}
	assert.Equal(t, []katav1.Reason{katav1.ReasonPaused, katav1.ReasonOutsideWindow, katav1.ReasonPoolPaused}, holds)
	assert.Equal(t, []string{"w0", "w1"}, order(f))
}

func TestAHeldLogLevelIsShownToo(t *testing.T) {
	w := model.New(t)
	w.Workers(2)
	install(w, "")
	w.Apply("logLevel: debug, rollout: {paused: true}")

	f := forecastOf(t, w)
	require.Len(t, f.Holds, 1)
	assert.Equal(t, [][]forecast.Reboot{{{Node: "w0", Purpose: forecast.Reconfigure, Pool: "kata-oc"}}, {{Node: "w1", Purpose: forecast.Reconfigure, Pool: "kata-oc"}}}, f.Waves)
}

func TestAStalledUpdateIsNotTakenForGranted(t *testing.T) {
	w := model.New(t)
	w.Workers(2)[0].DrainHangs = true
	w.Apply("")
	w.Run(2 * time.Hour)
	assert.Contains(t, forecastOf(t, w).Assumptions[0], "update of w0 ever ends")
}

func TestATestPodThatShowsAnErrorIsNotTakenToPass(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[0].NoVM = true
	w.Apply("")
	w.Run(3 * time.Minute)
	f := forecastOf(t, w)
	assert.Empty(t, order(f))
	assert.Contains(t, f.Nodes[0].Message, model.SandboxError)
}
