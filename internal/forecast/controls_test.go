package forecast_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/estimate"
	"github.com/katagate/katagate/internal/forecast"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/status"
	"github.com/katagate/katagate/test/model"
)

// The model's clock starts on Wednesday, 4 March 2026, at noon.
const (
	nightly       = "windows: [{start: '22:00', end: '23:00'}]"
	soakAndAsk    = "updates: {soak: 1h, approval: Manual}"
	frozenTwoDays = "freezes: [{start: '2026-03-04T00:00:00Z', end: '2026-03-06T00:00:00Z', reason: Audit}]"
)

func holdsOf(f *forecast.Forecast) (holds []string) {
	for _, hold := range f.Holds {
		holds = append(holds, fmt.Sprint(hold.Reason, " before ", hold.BeforeWave))
	}
	return holds
}

func installedOn(t *testing.T, workers int) (*model.World, []*model.Host) {
	w := model.New(t)
	hosts := w.Workers(workers)
	install(w, "")
	return w, hosts
}

func kernelArgument(role string) forecast.GivenConfig {
	parts := []string{"other parts"}
	return forecast.GivenConfig{Name: "60-given", Edited: parts, After: &forecast.ConfigVersion{Labels: labels.Set{mcobjects.ConfigRoleLabel: role}, Parts: parts}}
}

func forecastWith(t *testing.T, w *model.World, given ...forecast.GivenConfig) *forecast.Forecast {
	t.Helper()
	f, err := forecast.Make(snapshotOf(t, w), objectsOf(t, w).LastStatus(w.Config()), w.Clock.Now(), estimate.GivenReboot(25*time.Minute), given...)
	require.NoError(t, err)
	return f
}

func TestAnUpdateStopsWhereItWasForecastTo(t *testing.T) {
	w, _ := installedOn(t, 4)
	w.Apply("logLevel: debug, rollout: {maxUnavailable: 3, " + soakAndAsk + "}")

	f := forecastWith(t, w)
	require.Equal(t, []string{"Soaking before 2", "WaitingForApproval before 2"}, holdsOf(f))
	assert.Equal(t, "oc kata approve NAME", f.Holds[1].NextStep)
	assert.Equal(t, []string{"w0", "w1", "w2", "w3"}, order(f))
	assert.Equal(t, &forecast.Stop{Reason: katav1.ReasonWaitingForApproval, At: w.Clock.Now().UTC().Add(85 * time.Minute), WorkSeconds: 25 * 60}, f.Timing.Stop)
	assert.Len(t, f.Timing.WaveStarts, 1, "no wave after the approval has a date")
	assert.Zero(t, f.Timing.EndsAt)

	w.Run(30 * time.Minute)
	assert.Equal(t, []int{2, 1, 1, 1}, w.Reboots())
	assert.InDelta(t, 30*60, forecastWith(t, w).Holds[0].SoakSeconds, 5*60, "only the rest of the soak is ahead")

	w.Run(time.Hour)
	f = forecastWith(t, w)
	require.Equal(t, []string{"WaitingForApproval before 1"}, holdsOf(f))
	assert.Equal(t, "oc kata approve "+w.Config().Status.Approvals[0].Name, f.Holds[0].NextStep)
	require.True(t, w.Approve())
	assertOrder(t, w, forecastWith(t, w))
}

func TestAStageThatRunsAgainIsForecastToWaitAgain(t *testing.T) {
	const stages = "rollout: {approvedStages: [all], stages: [{name: all, approval: Manual}]}"
	w := model.New(t)
	w.Workers(1, "rack=a")
	w.Join("x0", "worker", "rack=b")
	install(w, rackA+stages)
	w.Apply(stages)

	f := forecastWith(t, w)
	require.Equal(t, []string{"WaitingForApproval before 1"}, holdsOf(f))
	assert.Equal(t, "oc kata approve NAME", f.Holds[0].NextStep)
	assert.Equal(t, []string{"x0"}, order(f))
}

func TestTheWavesAreDatedByWindowsAndFreezes(t *testing.T) {
	w, _ := installedOn(t, 4)
	w.Apply("logLevel: debug, rollout: {" + nightly + ", " + frozenTwoDays + "}")

	f := forecastWith(t, w)
	at := func(day, hour, minute int) time.Time {
		return time.Date(2026, time.March, day, hour, minute, 0, 0, time.UTC)
	}
	assert.Equal(t, []string{"Frozen before 1"}, holdsOf(f))
	assert.Equal(t, []time.Time{at(6, 22, 0), at(6, 22, 25), at(6, 22, 50), at(7, 22, 0)}, f.Timing.WaveStarts)
	assert.Equal(t, at(7, 22, 25), f.Timing.EndsAt)
	assert.Len(t, f.Timing.Windows, 2)
	assert.Len(t, f.Timing.Freezes, 1)
}

func TestAWindowHoldsOnlyTheStartOfAnExistingPool(t *testing.T) {
	w := model.New(t)
	w.Workers(5)
	w.Apply("existingPools: [worker], rollout: {" + nightly + "}")

	timing := forecastWith(t, w).Timing
	assert.Equal(t, 22, timing.WaveStarts[0].Hour())
	assert.Equal(t, 125*time.Minute, timing.EndsAt.Sub(timing.WaveStarts[0]))
}

func TestARemovalIsDatedAfterItsDelay(t *testing.T) {
	w, hosts := installedOn(t, 3)
	w.Apply("rollout: {removalDelay: 2h}")
	hosts[0].Exclude(true)
	assert.Equal(t, []time.Time{w.Clock.Now().UTC().Add(2 * time.Hour)}, forecastWith(t, w).Timing.WaveStarts)
}

func TestTheRemovalOfAnExistingPoolIsDatedAfterItsDelay(t *testing.T) {
	w := model.New(t)
	w.Workers(2)
	w.AddPool("infra")
	w.Join("i0", "worker", "infra")
	install(w, "existingPools: [infra]")
	w.Apply("rollout: {removalDelay: 2h}")
	assert.Equal(t, []time.Time{w.Clock.Now().UTC().Add(2 * time.Hour)}, forecastWith(t, w).Timing.WaveStarts)
}

func TestAnUpdateReachesNodesThatWaitOutTheirRemovalDelay(t *testing.T) {
	w, hosts := installedOn(t, 4)
	w.Apply("logLevel: debug, rollout: {maxUnavailable: 3, removalDelay: 20m}")
	hosts[2].Exclude(true)
	assert.Equal(t, []string{"w0", "w1", "w2", "w3", "w2"}, order(forecastOf(t, w)))
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 3, 2}, w.Reboots())
}

func TestAFirstWaveThatWasDeselectedWithTheChangeIsForecastToHaltNothing(t *testing.T) {
	w, hosts := installedOn(t, 3)
	hosts[1].Label("rack=a")
	hosts[2].Label("rack=a")
	w.Apply(rackA + moreMemory + byThree)
	f := forecastWith(t, w)
	assert.ElementsMatch(t, []string{"w0", "w0", "w1", "w2"}, order(f))
	assert.False(t, f.Condition(katav1.ConditionDegraded).IsTrue())
}

func TestARevertRebootsOnlyTheNodesThatHaveTheChange(t *testing.T) {
	for name, change := range map[string]string{
		"a log level":  "logLevel: debug, ",
		"bad settings": `runtimeClass: {settings: "hypervisor.qemu.initrd = '` + model.BadValue + `'"}, `,
		"settings":     "runtimeClass: {settings: 'hypervisor.qemu.default_memory = 4096'}, ",
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := installedOn(t, 3)
			install(w, change+"rollout: {"+soakAndAsk+"}")
			w.Apply("rollout: {" + soakAndAsk + "}")

			f := forecastWith(t, w)
			assert.Equal(t, [][]forecast.Reboot{{{Node: "w0", Purpose: forecast.Reconfigure, Pool: katav1.PoolName}}}, f.Waves)
			assert.Empty(t, f.Holds)
			assert.True(t, f.Condition(katav1.ConditionReady).IsTrue())
			assert.NotContains(t, fmt.Sprint(f.Assumptions), "other update")
			assertOrder(t, w, f)
		})
	}
}

func TestAMachineConfigDoesWhatWasForecast(t *testing.T) {
	for role, want := range map[string][]string{katav1.PoolName: {"w0", "w1", "w2"}, "worker": {"w0", "w1", "w2", "x0"}, "gpu": nil} {
		t.Run(role, func(t *testing.T) {
			w := model.New(t)
			w.Workers(3, "rack=a")
			w.Join("x0", "worker")
			install(w, rackA)

			f := forecastWith(t, w, kernelArgument(role))
			assert.ElementsMatch(t, want, order(f))
			assert.Equal(t, role == "gpu", f.MachineConfigs[0].Unused)
			w.AddConfig(role)
			assertOrder(t, w, f)
		})
	}
}

func TestOthersUpdateIsForecastThroughTheGate(t *testing.T) {
	w, _ := installedOn(t, 3)
	install(w, "rollout: {"+soakAndAsk+"}")
	assert.Equal(t, []string{"Soaking before 2", "WaitingForApproval before 2"}, holdsOf(forecastWith(t, w, kernelArgument(katav1.PoolName))))

	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)
	f := forecastWith(t, w)
	assert.Equal(t, []string{"Soaking before 1", "WaitingForApproval before 1"}, holdsOf(f))
	assert.Equal(t, []string{"w1", "w2"}, order(f))
}

func TestAMachineConfigThatThePolicyCoversRebootsNoNode(t *testing.T) {
	w, _ := installedOn(t, 2)
	install(w, "rollout: {"+nightly+"}")
	snapshot, given := snapshotOf(t, w), kernelArgument(katav1.PoolName)
	snapshot.DisruptionPolicy, given.After.Parts = map[string]bool{"/etc/containers": true}, []string{"/etc/containers/policy.json"}

	f, err := forecast.Make(snapshot, &status.Last{}, w.Clock.Now(), forecast.UsualReboot, given)
	require.NoError(t, err)
	assert.Empty(t, f.Waves)
	assert.Empty(t, f.Holds, "no window holds it")
	assert.Equal(t, []string{"w0", "w1"}, f.WithoutReboot)
}

func TestACordonedNodeIsLeftOutByName(t *testing.T) {
	w, hosts := installedOn(t, 3)
	hosts[1].Cordon(true)
	w.Apply("logLevel: debug, rollout: {maxUnavailable: 2}")

	f := forecastWith(t, w)
	assert.Equal(t, []forecast.LeftOut{{Why: "cordoned", Nodes: []string{"w1"}}}, f.LeftOut)
	assert.NotContains(t, order(f), "w1")
	assertOrder(t, w, f)
}

func TestANodeWhoseDrainWouldBeHeldIsForecastLast(t *testing.T) {
	snapshot, w := change{before: fresh}.snapshot(t, 30)
	for i := range 25 {
		snapshot.Nodes[i].DrainBlocks = []facts.DrainBlock{{Namespace: "shop", Budget: "db", Pods: []string{fmt.Sprint("db-", i)}}}
	}
	slow, err := forecast.MakeWaveByWave(snapshot, w.Clock.Now())
	require.NoError(t, err)
	fast, err := forecast.Make(snapshot, &status.Last{}, w.Clock.Now(), forecast.UsualReboot)
	require.NoError(t, err)
	assert.Equal(t, slow, fast)
	assert.ElementsMatch(t, []string{"n00025", "n00026", "n00027", "n00028", "n00029"}, order(fast)[:5])
	assert.Contains(t, fmt.Sprint(fast.Warnings), "shop/db")
}

func TestOnPlainKubernetesTheKubeletTellsWhoHasKata(t *testing.T) {
	w := model.NewKubernetes(t)
	with, without := w.Join("a"), w.Join("b")
	with.Installed = true
	with.LoadHandler(true)
	without.LoadHandler(false)
	w.Apply("")

	f := forecastWith(t, w)
	w.Run(aWhile)
	var forecasted []string
	for _, node := range f.Nodes {
		forecasted = append(forecasted, fmt.Sprint(node.Phase, "/", node.Reason))
	}
	assert.Equal(t, w.States(), forecasted)
	assert.False(t, slices.ContainsFunc(f.Conditions, func(c katav1.Condition) bool { return c.Type == katav1.ConditionReady && c.IsTrue() }))
}

func TestOnlyAFixIsForecastToEndAHalt(t *testing.T) {
	w, _ := installedOn(t, 3)
	w.AddBadConfig()
	w.Run(aWhile)
	require.Equal(t, "True/UpdateHalted", w.Condition(katav1.ConditionDegraded))

	unrelated := forecastWith(t, w, kernelArgument(katav1.PoolName))
	assert.Empty(t, order(unrelated))
	assert.Equal(t, katav1.ReasonUpdateHalted, unrelated.Condition(katav1.ConditionDegraded).Reason)

	fix := kernelArgument(katav1.PoolName)
	fix.Name, fix.Before = model.BadConfigName, fix.After
	fixed := forecastWith(t, w, fix)
	assert.ElementsMatch(t, []string{"w0", "w1", "w2"}, order(fixed))
	assert.False(t, fixed.Condition(katav1.ConditionDegraded).IsTrue())
}

func TestTheNodesOfAPoolThatCannotMoveAreLeftOutByName(t *testing.T) {
	for why, stop := range map[string]func(*mco.Pool){
		"in the paused pool worker":                 func(pool *mco.Pool) { pool.Paused = true },
		"in the pool worker, which fails to render": func(pool *mco.Pool) { pool.RenderError = "bad" },
	} {
		w := model.New(t)
		w.Workers(1, "rack=a")
		w.Join("x0", "worker")
		install(w, rackA)
		snapshot := snapshotOf(t, w)
		stop(snapshot.Pools.Get(mco.Worker))
		f, err := forecast.Make(snapshot, &status.Last{}, w.Clock.Now(), forecast.UsualReboot, kernelArgument(mco.Worker))
		require.NoError(t, err)
		assert.Equal(t, []forecast.LeftOut{{Why: why, Nodes: []string{"x0"}}}, f.LeftOut)
	}
}

func TestNodesBehindAHeldCanaryThatMayBeUnfitAreLeftOutByName(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.TuneWorkers()
	w.Join("a", "worker", "canary=true").NoKVM = true
	w.Join("b", "worker", "infra")
	w.Apply("existingPools: [infra], rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}}, {name: rest}]}")

	f := forecastWith(t, w)
	assert.Empty(t, f.Waves)
	assert.Equal(t, []forecast.LeftOut{{Why: "behind a, which the probe may yet find ineligible", Nodes: []string{"b"}}}, f.LeftOut)
}

func TestAStageThatAnUnfitCanaryWouldLetPassAHoldIsNamed(t *testing.T) {
	for _, hold := range []string{"approval: Manual", "soak: 24h"} {
		t.Run(hold, func(t *testing.T) {
			w, _ := installedOn(t, 2)
			w.AddPool("infra")
			w.Apply("logLevel: debug, existingPools: [infra], rollout: {updates: {" + hold + "}, " +
				"stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}}, {name: rest}]}")
			w.Join("a", "worker", "canary=true").NoKVM = true
			b := w.Join("b", "worker", "infra")

			f := forecastWith(t, w)
			assert.Equal(t, []string{"b"}, f.MayStartEarlier)
			assert.Contains(t, f.Warnings, "If the probe finds a ineligible, b may start without waiting for the hold before wave 2.")
			w.Run(aWhile)
			assert.Equal(t, 1, b.Reboots)
		})
	}
}
