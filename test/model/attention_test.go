package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// attention has each entry as its reason and its nodes.
func attention(w *model.World) (entries []string) {
	for _, item := range w.Config().Status.Attention {
		entries = append(entries, strings.Join(append([]string{string(item.Reason)}, item.Nodes...), " "))
	}
	return entries
}

func headline(w *model.World) string {
	counts := w.Config().Status.KataNodes
	return fmt.Sprintf("%d of %d", counts.ReadyNodeCount, counts.NodeCount)
}

func TestWhatNeedsAPerson(t *testing.T) {
	type story struct {
		befalls func(*model.World, []*model.Host)
		want    []string
	}
	const window = "rollout: {windows: [{start: '03:00', end: '04:00'}]}"
	join := func(w *model.World) *model.Host { return w.Join("new", "worker", "kata=true") }
	inEachCase(t, map[string]story{
		"a node is down":    {func(_ *model.World, h []*model.Host) { h[0].PowerOff(true) }, []string{"NodeDown w0"}},
		"a probe is silent": {func(_ *model.World, h []*model.Host) { h[0].ProbeDown = true }, []string{"ProbeSilent w0"}},
		"two nodes break alike, and one otherwise": {func(_ *model.World, h []*model.Host) {
			h[0].NoInitrd, h[2].NoInitrd = true, true
			h[1].LoadHandler(false)
		}, []string{"CheckFailed w0 w2", "HandlerNotLoaded w1"}},
		"worker is paused": {func(w *model.World, _ []*model.Host) {
			w.PausePool("worker", true)
			join(w)
		}, []string{"PoolPaused new"}},
		"a cordoned node fills the pool": {func(w *model.World, h []*model.Host) {
			h[0].Cordon(true)
			join(w)
		}, []string{"PoolBlocked new"}},
		"a cordoned node holds an update": {func(w *model.World, h []*model.Host) {
			h[0].Cordon(true)
			w.AddConfig("worker")
		}, []string{"PoolBlocked"}},
		"pods hold a deletion": {func(w *model.World, h []*model.Host) {
			w.StartPod("db", "kata", h[0])
			w.DeleteConfig()
		}, []string{"BlockedByExistingKataPods"}},
		"a slip deselects all":   {func(w *model.World, _ []*model.Host) { w.Apply(slip) }, []string{"MassRemoval w0 w1 w2"}},
		"a node loses its label": {func(_ *model.World, h []*model.Host) { h[1].Label("kata=-") }, []string{"RemovalDelay w1"}},
		"there is a second KataConfig": {func(w *model.World, _ []*model.Host) {
			w.Put(&katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "second"}})
		}, []string{"Duplicate"}},

		"a node is excluded": {func(_ *model.World, h []*model.Host) { h[0].Exclude(true) }, nil},
		"a node is cordoned": {func(_ *model.World, h []*model.Host) { h[0].Cordon(true) }, nil},
		"the rollout is paused": {func(w *model.World, _ []*model.Host) {
			w.Apply(paused)
			join(w)
		}, nil},
		"the window is closed": {func(w *model.World, _ []*model.Host) {
			w.Apply(window)
			w.AddConfig("worker")
		}, nil},
	}, func(t *testing.T, s story) {
		w, hosts := installed(t, 3, onlyKata)
		require.Empty(t, attention(w))
		s.befalls(w, hosts)
		w.Run(2 * time.Minute)
		assert.Equal(t, s.want, attention(w), w)
	})
}

func TestASelectionWithNoUsableNodeNeedsAPerson(t *testing.T) {
	w := model.New(t)
	w.Workers(1)[0].NoKVM = true
	for _, step := range [][2]string{{slip, "NoMatchingNodes"}, {"", "NoEligibleNodes w0"}} {
		w.Apply(step[0])
		w.Run(aWhile)
		assert.Equal(t, step[1:], attention(w))
	}
}

func TestAGoodRolloutNeverCallsAPerson(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(3)
	w.Apply("")
	for _, change := range []func(){
		func() {},
		func() { w.StartPod("db", "kata", hosts[0]); w.AddConfig("worker") },
		func() { w.Apply("logLevel: debug") },
	} {
		change()
		for range 150 {
			w.Step()
			require.Empty(t, attention(w), w)
		}
	}
	assert.Equal(t, []int{3, 3, 3}, w.Reboots())
}

func TestARemovalThroughASelectorGivesItsDeadline(t *testing.T) {
	w, hosts := installed(t, 3, onlyKata)
	hosts[1].Label("kata=-")
	w.Run(time.Minute)
	require.Len(t, attention(w), 1)
	deadline := w.Config().Status.Attention[0].Deadline.Time
	w.RunUntil(func() bool { return !hosts[1].HasRole() })
	assert.WithinDuration(t, deadline, w.Clock.Now(), 20*time.Second)
	w.Run(time.Minute)
	assert.Empty(t, attention(w))
}

func TestARemovalThatIsHeldGivesNoEarlierDeadline(t *testing.T) {
	type held struct {
		hold, says string
		deadline   time.Time
	}
	inEachCase(t, map[string]held{
		"paused":           {hold: paused, says: "when the rollout is resumed, but not before 2026-03-04T12:5"},
		"outside a window": {"rollout: {windows: [{start: '03:00', end: '04:00'}]}", "from 2026-03-05T03:00:00Z", time.Date(2026, time.March, 5, 3, 0, 0, 0, time.UTC)},
	}, func(t *testing.T, want held) {
		w, hosts := installed(t, 3, onlyKata)
		w.Apply(onlyKata + ", " + want.hold)
		hosts[1].Label("kata=-")
		w.Run(time.Minute)
		require.Equal(t, []string{"Deselected w1"}, attention(w))
		assert.Equal(t, want.deadline, w.Config().Status.Attention[0].Deadline.UTC())
		assert.Contains(t, w.Config().Status.Attention[0].Message, want.says)
	})
}

func TestAHeldRemovalFromAnExistingPoolBlamesNoSelector(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("i0", "worker", "infra", "kata=true")
	w.Workers(2, "kata=true")
	w.Apply(onlyKata + ", existingPools: [infra]")
	w.Run(aWhile)
	w.Apply(onlyKata + ", " + paused)
	w.Run(aWhile)
	require.Equal(t, []string{"Deselected i0"}, attention(w))
	assert.Contains(t, w.Config().Status.Attention[0].Message, "no longer in spec.existingPools")
}

func TestANodeThatComesBackWithoutKataNeedsAPersonBeforeVerifyTimeout(t *testing.T) {
	inEachCase(t, map[string]string{"in kata-oc": "", "in an existing pool": "existingPools: [worker]"}, func(t *testing.T, spec string) {
		w, hosts := installed(t, 2, spec)
		hosts[0].Reboot()
		hosts[0].NoInitrd = true
		w.Run(time.Minute)
		assert.Empty(t, attention(w), "the guest image may still be being built")
		w.Run(2 * time.Minute)
		assert.Equal(t, katav1.PhaseVerifying, hosts[0].Record().Phase)
		assert.Equal(t, []string{"CheckFailed w0"}, attention(w))
	})
}

func TestManyNodesWithOneTroubleCrowdOutNoOther(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(25)
	w.Apply("rollout: {maxUnavailable: 25}")
	w.Run(aWhile)
	hosts[0].ProbeDown = true
	for _, host := range hosts[1:] {
		host.PowerOff(true)
	}
	w.Run(2 * time.Minute)
	items := w.Config().Status.Attention
	require.Len(t, items, 5)
	assert.EqualValues(t, 21, items[3].NodeCount)
	assert.Len(t, items[3].Nodes, katav1.MaxAttentionNodes)
	assert.Equal(t, katav1.ReasonProbeSilent, items[4].Reason)
}

func TestReadyMeansTheSameForTheHeadlineAZoneAStageAndAClass(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(3, "kata=true", corev1.LabelTopologyZone+"=a")
	w.Join("arm", "worker", "kata=true", corev1.LabelTopologyZone+"=a", corev1.LabelArchStable+"=arm64")
	w.Apply("rollout: {stages: [{name: all, selector: {matchLabels: {kata: 'true'}}}]}")
	w.Run(aWhile)
	hosts[0].Cordon(true)
	hosts[1].PowerOff(true)
	w.Run(time.Minute)

	status := w.Config().Status
	assert.Equal(t, "1 of 3", headline(w))
	assert.Equal(t, []katav1.ZoneStatus{{Name: "a", NodeCount: 3, ReadyNodeCount: 1}}, status.Zones)
	assert.Equal(t, []int32{1, 3}, []int32{status.Stages[0].ReadyNodeCount, status.Stages[0].NodeCount})
	assert.Equal(t, []int32{1, 3}, []int32{status.Classes[0].ReadyNodeCount, status.Classes[0].NodeCount})
	assert.Equal(t, []bool{false, false, true}, []bool{hosts[0].Record().Ready, hosts[1].Record().Ready, hosts[2].Record().Ready})
}

func TestACordonIsNoFaultUntilItLeavesNoNode(t *testing.T) {
	w, hosts := installed(t, 2, "")
	hosts[0].Cordon(true)
	w.Run(overAnHour)
	assert.Equal(t, "Ready/NodeCordoned", hosts[0].State())
	assert.True(t, hosts[0].HasRole())
	assert.Equal(t, "True/AllNodesReady", w.Condition(katav1.ConditionReady))
	assert.Equal(t, "1 of 2 nodes ready, 1 cordoned.", message(w, katav1.ConditionReady))

	hosts[1].Cordon(true)
	w.Run(time.Minute)
	assert.Equal(t, "False/NodeCordoned", w.Condition(katav1.ConditionReady))
	assert.Equal(t, []string{"NodeCordoned w0 w1"}, attention(w))
}

func TestACordonedNodeHoldsNoStageOnceItIsProven(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[0].Label("canary=true")
	w.Apply("rollout: {maxUnavailable: 2, stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}, soak: 10m}]}")
	w.RunUntil(hosts[0].HasRole)
	hosts[0].Cordon(true)
	w.Run(aWhile)
	assert.Equal(t, []string{"Ready/NodeCordoned", ready}, w.States())
}

func TestACordonedNodeThatHoldsAStageNeedsAPerson(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[0].Label("canary=true")
	hosts[0].Cordon(true)
	w.Apply("rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}}]}")
	w.Run(5 * time.Minute)
	assert.Equal(t, []string{"NodeUnavailable w0"}, attention(w))
}

func TestNodesThatAHeldRemovalKeepsAreStillCounted(t *testing.T) {
	w, hosts := installed(t, 3, onlyKata)
	w.Apply(slip)
	w.Run(aWhile)
	assert.Equal(t, "3 of 3", headline(w))
	assert.EqualValues(t, 3, w.Config().Status.Classes[0].ReadyNodeCount)
	assert.True(t, hosts[0].Record().Ready)
	approveRemoval(t, w)
	w.Run(aWhile)
	assert.Equal(t, "0 of 0", headline(w))
}

func TestADeselectedNodeCountsEverywhereUntilItLosesTheRole(t *testing.T) {
	const stages = "stages: [{name: all, selector: {matchLabels: {node-role.kubernetes.io/worker: ''}}}]"
	inEachCase(t, map[string]string{"in removalDelay": "removalDelay: 2h", "paused": "paused: true", "unapproved": "maxRemovals: 1"}, func(t *testing.T, hold string) {
		w, hosts := installed(t, 4, onlyKata+", rollout: {"+stages+"}")
		w.Apply(onlyKata + ", rollout: {" + stages + ", " + hold + "}")
		hosts[0].Label("kata=-")
		hosts[1].Label("kata=-")
		w.Run(aWhile)

		status := w.Config().Status
		require.True(t, hosts[0].HasRole())
		assert.Equal(t, "4 of 4", headline(w))
		assert.Equal(t, []int32{4, 4}, []int32{status.Stages[0].ReadyNodeCount, status.Stages[0].NodeCount})
		assert.Equal(t, []int32{4, 4}, []int32{status.Classes[0].ReadyNodeCount, status.Classes[0].NodeCount})
	})
}

func TestADeselectedNodeCountsForAClassThatOutlastsItsRole(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2, "kata=true")
	hosts[0].TDX = true
	w.Apply(onlyKata + ", additionalClasses: [{name: kata-tdx}], rollout: {removalDelay: 2h}")
	w.Run(aWhile)
	hosts[0].Label("kata=-")
	hosts[0].NoIsolation = true
	hosts[0].ConfigEdits++
	w.Run(aWhile)
	require.False(t, hosts[0].HasRole())
	assert.EqualValues(t, 1, w.Config().Status.Classes[1].ReadyNodeCount)
}

func TestABadUpdateIsDegradedOnItsFirstHardEvidence(t *testing.T) {
	inEachCase(t, map[string]string{"with the gate": "", "without": "rollout: {gateUpdates: false}"}, func(t *testing.T, spec string) {
		w, hosts := installed(t, 3, spec)
		w.AddBadConfig()
		w.RunUntil(func() bool { return hosts[0].Record().Reason == katav1.ReasonCheckFailed })
		w.Run(time.Minute)
		assert.Equal(t, healthy, degraded(w), "the guest image may still be being built")

		hosts[0].LoadHandler(false)
		w.Operate()
		assert.Equal(t, katav1.PhaseVerifying, hosts[0].Record().Phase)
		assert.Equal(t, "True/UpdateFailed", degraded(w))
		assert.Contains(t, message(w, katav1.ConditionDegraded), model.BadConfigName)
		assert.Equal(t, "True/Updating", inProgress(w))
		assert.Equal(t, []string{"UpdateFailed w0"}, attention(w))

		w.RevertBadConfig()
		hosts[0].LoadHandler(true)
		w.Run(2 * aWhile)
		assert.Equal(t, healthy, degraded(w))
	})
}

func TestABadUpdateThatHasReachedEveryNodeIsStillNamed(t *testing.T) {
	w, hosts := installed(t, 3, "rollout: {gateUpdates: false}")
	w.AddBadConfig()
	w.RunUntil(func() bool { return hosts[2].Record().Reason == katav1.ReasonCheckFailed })
	w.Run(time.Minute)
	assert.Equal(t, "0 of 3", headline(w))
	assert.Equal(t, "True/Updating", inProgress(w))
	assert.Contains(t, message(w, katav1.ConditionInProgress), model.BadConfigName)

	w.Run(aWhile)
	require.Equal(t, []string{"UpdateFailed w0 w1 w2", "CheckFailed w0 w1 w2"}, attention(w))
	assert.Contains(t, w.Config().Status.Attention[0].Message, model.BadConfigName)
}

func TestAnUpdateIsNotBlamedForANodeThatWasBroken(t *testing.T) {
	w, hosts := installed(t, 2, "")
	hosts[0].LoadHandler(false)
	hosts[0].NoInitrd = true
	w.Run(time.Minute)
	w.AddConfig("worker")
	w.Run(aWhile)
	assert.Equal(t, "True/NodesFailed", degraded(w))
}

func TestAMissingHandlerIsToldBeforeACheckThatCannotTell(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].Unreadable = true
	hosts[0].Reboot()
	w.RunUntil(func() bool { return hosts[0].State() == "Verifying/CheckInconclusive" })
	hosts[0].LoadHandler(false)
	w.Run(time.Minute)
	assert.Equal(t, "Verifying/HandlerNotLoaded", hosts[0].State())
}

func TestAnUpdateNeverReadsAsAnInstall(t *testing.T) {
	inEachCase(t, map[string]func(*model.World){
		"new settings":           func(w *model.World) { w.Apply("rollout: {gateUpdates: false}, logLevel: debug") },
		"somebody else's config": func(w *model.World) { w.AddConfig("worker") },
	}, func(t *testing.T, change func(*model.World)) {
		w, _ := installed(t, 2, "rollout: {gateUpdates: false}")
		change(w)
		for range 100 {
			w.Step()
			require.NotEqual(t, "True/Installing", inProgress(w), w)
		}
		assert.Equal(t, []int{2, 2}, w.Reboots())
	})
}

func TestNoCommandRunsIntoTheNextProblem(t *testing.T) {
	w, hosts := installed(t, 3, onlyKata)
	hosts[0].NoInitrd = true
	hosts[1].Label("kata=-")
	hosts[2].Label("kata=-")
	w.Apply(onlyKata + ", rollout: {maxRemovals: 1}")
	w.Run(time.Minute)
	assert.Regexp(t, `oc kata approve removal-\w+\nAlso: w0: Check initrd failed`, message(w, katav1.ConditionDegraded))
}

func TestADeselectedNodeThatIsStillReadyCanTakeKataPods(t *testing.T) {
	w, hosts := installed(t, 2, onlyKata)
	hosts[0].Cordon(true)
	hosts[1].Label("kata=-")
	w.Run(time.Minute)
	assert.NotContains(t, fmt.Sprint(w.Config().Status.Attention), "no Kata pod can start")
}
