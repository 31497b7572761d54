package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func stageStates(w *model.World) (states []string) {
	for _, stage := range w.Config().Status.Stages {
		states = append(states, fmt.Sprintf("%s %s %d/%d", stage.Name, stage.State, stage.ReadyNodeCount, stage.NodeCount))
	}
	return states
}

func TestAStageThatLosesItsNodesBeforeItBeginsHoldsTheRest(t *testing.T) {
	const canary = "name: canary, selector: {matchLabels: {canary: 'true'}}, soak: 1h"
	type variant struct {
		stage      string
		isCordoned bool
	}
	inEachCase(t, map[string]variant{
		"it awaits its approval": {stage: canary + ", approval: Manual"},
		"its node is cordoned":   {stage: canary, isCordoned: true},
	}, func(t *testing.T, v variant) {
		w := model.New(t)
		first := w.Join("canary", "worker", "canary=true")
		w.Workers(2)
		if v.isCordoned {
			first.Cordon(true)
		}
		w.Apply("rollout: {stages: [{" + v.stage + "}, {name: rest}]}")
		w.Run(10 * time.Minute)
		require.Equal(t, []int{0, 0, 0}, w.Reboots())

		first.Leave()
		w.Run(aWhile)
		assert.Equal(t, []int{0, 0}, w.Reboots())
		assert.Equal(t, "True/StageEmpty", degraded(w))
	})
}

func TestAStagesPaceIsNotThatOfAnUpdate(t *testing.T) {
	const rollout = "rollout: {maxUnavailable: 1, stages: [{name: all, maxUnavailable: 3}]}"
	w := model.New(t)
	w.Workers(6)
	w.Join("in-repair", "worker").Cordon(true)
	w.Apply(rollout)
	w.Run(aWhile)
	require.Len(t, w.WithRole(), 6, w)

	w.Apply(rollout + ", logLevel: debug")
	assert.Equal(t, 2, mostAtOnce(w), "the node in repair, and one that is being updated")
}

func TestAStageKeepsItsPaceBesideALaterOne(t *testing.T) {
	w := model.New(t)
	w.Join("db0", "worker", "tier=db")
	w.Join("web0", "worker")
	w.Apply("rollout: {stages: [{name: db, selector: {matchLabels: {tier: db}}, maxUnavailable: 1}, {name: rest, maxUnavailable: 3}]}")
	w.Run(aWhile)
	require.Len(t, w.WithRole(), 2, w)

	for _, name := range []string{"db1", "db2", "db3"} {
		w.Join(name, "worker", "tier=db")
	}
	w.Join("web1", "worker")
	assert.LessOrEqual(t, mostAtOnce(w), 2, "one node of db, and at most web1 beside it")
}

func TestStagesSoakAndWaitForApproval(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(4)
	hosts[3].Label("canary=true")
	const stages = "stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}, soak: 1h}, {name: rest, maxUnavailable: 100%, approval: Manual}]"
	w.Apply("rollout: {" + stages + "}")
	w.Run(aWhile)
	assert.Equal(t, []string{"canary Soaking 1/1", "rest Waiting 0/3"}, stageStates(w))
	assert.Equal(t, "WaitingToInstall/Soaking", hosts[0].State())

	t.Log("A failure starts the soak again.")
	hosts[3].NoInitrd = true
	w.Run(time.Minute)
	hosts[3].NoInitrd = false
	w.Run(aWhile)
	assert.Equal(t, "True/Soaking", inProgress(w))
	w.Run(aWhile)
	assert.Equal(t, "True/WaitingForApproval", inProgress(w))
	assert.Equal(t, "oc kata approve rest", hosts[0].Record().NextStep)
	assert.Equal(t, []int{0, 0, 0, 1}, w.Reboots())

	w.Apply("rollout: {approvedStages: [rest], " + stages + "}")
	assert.Equal(t, 3, mostAtOnce(w))
	assert.Equal(t, []string{"canary Done 1/1", "rest Done 3/3"}, stageStates(w))

	t.Log("A node that joins a finished stage goes at once, and undoes nothing.")
	w.Join("late", "worker", "canary=true")
	w.Run(5 * time.Minute)
	assert.Equal(t, []string{"canary Done 2/2", "rest Done 3/3"}, stageStates(w))
}

func TestAStageThatWasPassedEmptyStillNeedsItsApproval(t *testing.T) {
	const stages = "stages: [{name: prod, selector: {matchLabels: {tier: prod}}, approval: Manual}, {name: rest}]"
	w, _ := installed(t, 1, "rollout: {"+stages+"}")
	prod, other := w.Join("prod", "worker", "tier=prod"), w.Join("other", "worker")
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/WaitingForApproval", prod.State())
	assert.Equal(t, ready, other.State())
	w.Apply("rollout: {approvedStages: [prod], " + stages + "}")
	w.Run(aWhile)
	assert.Equal(t, ready, prod.State())
}

func TestTheNextRackSaysWhichItWaitsFor(t *testing.T) {
	w := model.New(t)
	w.Join("a", "worker", "rack=1").Cordon(true)
	next := w.Join("b", "worker", "rack=2")
	w.Apply("rollout: {stages: [{name: all, topologyKey: rack}]}")
	w.SetPace("worker", "2")
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/WaitingForStage", next.State())
	assert.Contains(t, next.Record().Message, "rack=1")
}

func TestEveryNodeNamesARackThatCannotStart(t *testing.T) {
	w := model.New(t)
	w.Join("a", "worker", "rack=1").ProbeDown = true
	w.Workers(2, "rack=2")
	w.Apply("rollout: {stages: [{name: all, topologyKey: rack}]}")
	w.Run(aWhile)
	assert.Equal(t, []string{"WaitingToInstall/ProbeUnavailable", "WaitingToInstall/WaitingForStage", "WaitingToInstall/WaitingForStage"}, w.States())
}

func TestEveryNodeNamesARackThatWaitsForAnExistingPool(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.PausePool("infra", true)
	w.Join("a", "worker", "infra", "rack=1")
	w.Workers(2, "rack=2")
	w.Apply("existingPools: [infra], rollout: {stages: [{name: all, topologyKey: rack}]}")
	w.Run(3 * time.Hour)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, []string{"WaitingToInstall/PoolPaused", "WaitingToInstall/WaitingForStage", "WaitingToInstall/WaitingForStage"}, w.States())
}

func TestNoRackHoldsAPoolThatInstallsAsOne(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("i0", "worker", "infra", "rack=1")
	w.Join("i1", "worker", "infra", "rack=2")
	var seen []katav1.Reason
	w.Refuse = func(o client.Object) error { // sees every status, however briefly it stands
		if config, ok := o.(*katav1.KataConfig); ok {
			for _, hold := range config.Status.Holds {
				seen = append(seen, hold.Reason)
			}
		}
		return nil
	}
	w.Apply("existingPools: [infra], rollout: {stages: [{name: all, topologyKey: rack}]}")
	w.Run(aWhile)
	assert.Equal(t, []string{ready, ready}, w.States())
	assert.NotContains(t, seen, katav1.ReasonWaitingForStage)
}

func TestOneRackFinishesBeforeTheNext(t *testing.T) {
	w := model.New(t)
	for i, host := range w.Workers(6) {
		host.Label(fmt.Sprint("rack=", i%2))
	}
	w.Apply("rollout: {stages: [{name: all, maxUnavailable: 100%, topologyKey: rack}]}")
	w.RunUntil(func() bool { return len(w.WithRole()) == 3 })
	assert.Equal(t, []string{"w0", "w2", "w4"}, w.WithRole())
	assert.Equal(t, []int{1, 0, 1, 0, 1, 0}, w.Reboots())
	assert.Equal(t, 3, mostAtOnce(w))
	assert.Len(t, w.WithRole(), 6)
}

func TestBadStagesStartNothing(t *testing.T) {
	inEachCase(t, map[string]string{
		"Duplicate value":  "stages: [{name: a, selector: {matchLabels: {a: b}}}, {name: a}]",
		"no such stage":    "stages: [{name: a}], approvedStages: [b]",
		"selector":         "stages: [{name: a, selector: {matchLabels: {a: 'not a value'}}}]",
		"only the last":    "stages: [{name: a}, {name: b}]",
		"from 1% to 100%":  "stages: [{name: a, maxUnavailable: 0}]",
		"[0].topologyKey:": "stages: [{name: a, topologyKey: 'a rack'}]",
	}, func(t *testing.T, rollout string) {
		w := model.New(t)
		w.Workers(1)
		w.Apply("rollout: {" + rollout + "}")
		w.Run(aWhile)
		assert.Equal(t, "True/InvalidSpec", degraded(w))
		assert.Contains(t, message(w, katav1.ConditionDegraded), "spec.rollout.")
		assert.Equal(t, []int{0}, w.Reboots())
	})
}

func TestABorrowedNodeFillsNoStage(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	canary := w.Join("a", "worker", "infra", "canary=true")
	w.Join("b", "worker", "infra", "tier=second").NoKVM = true
	other := w.Join("c", "worker")
	w.Apply("existingPools: [infra], rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}}, " +
		"{name: second, selector: {matchLabels: {tier: second}}}, {name: rest}]}")
	w.Run(aWhile)
	require.Equal(t, ready, canary.State(), w)
	assert.NotEqual(t, "True/StageEmpty", degraded(w))
	assert.Equal(t, ready, other.State())
}

func TestAnUnreadableNodeFillsNoStage(t *testing.T) {
	w := model.New(t)
	canary := w.Join("canary", "worker", "canary=true")
	canary.NoKVM, canary.Unreadable = true, true
	other := w.Join("other", "worker")
	w.Apply("rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}}, {name: rest}]}")
	w.Run(2 * time.Minute)
	require.Equal(t, []int{0, 0}, w.Reboots(), w)

	canary.Unreadable = false
	w.Run(aWhile)
	assert.NotEqual(t, "True/StageEmpty", degraded(w))
	assert.Equal(t, ready, other.State())
}

func TestAStageStaysEmptiedWhileNoNodeWaitsBehindIt(t *testing.T) {
	const stages = ", rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}, soak: 1h, approval: Manual}, {name: rest}]}"
	w := model.New(t)
	canary := w.Join("canary", "worker", "canary=true", "kata=true")
	w.Workers(2, "kata=true")
	w.Apply(onlyKata + stages)
	w.Run(10 * time.Minute)
	require.Equal(t, []int{0, 0, 0}, w.Reboots())

	w.Apply(slip + stages)
	w.Run(time.Minute)
	canary.Leave()
	w.Apply(onlyKata + stages)
	w.Run(aWhile)
	assert.Equal(t, []int{0, 0}, w.Reboots())
	assert.Equal(t, "True/StageEmpty", degraded(w))
}

func TestAStageStaysEmptiedBesideAnInstalledNode(t *testing.T) {
	const stages = "rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}, soak: 1h, approval: Manual}, {name: rest}]}"
	w := model.New(t)
	w.Join("a0", "worker", "rack=a")
	canary, other := w.Join("b0", "worker", "rack=b", "canary=true"), w.Join("b1", "worker", "rack=b")
	w.Apply(onRackA)
	w.Run(aWhile)
	w.Apply(stages)
	w.Run(10 * time.Minute)
	require.Equal(t, []int{1, 0, 0}, w.Reboots(), w)

	w.Apply(onRackA + ", " + stages)
	w.Run(time.Minute)
	canary.Leave()
	w.Apply(stages)
	w.Run(aWhile)
	assert.Zero(t, other.Reboots)
	assert.Equal(t, "True/StageEmpty", degraded(w))
}

func TestAnUnusableSpecPassesNoStage(t *testing.T) {
	w, _ := installed(t, 1, onlyKata)
	w.Join("canary", "worker", "canary=true")
	later := w.Join("later", "worker")
	w.Apply("enablePeerPods: true, " + canaryFirst)
	w.Run(time.Minute)
	w.Apply(canaryFirst)
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/Soaking", later.State())
}

func TestANodeThatJoinsAnExistingPoolGivesItsRackNoTurn(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("a0", "worker", "rack=a")
	w.Join("i0", "worker", "infra", "rack=a")
	applyAsForecast(w, "existingPools: [infra], rollout: {stages: [{name: all, maxUnavailable: 2, topologyKey: rack}]}")
	w.Join("b0", "worker", "rack=b").DrainHangs = true
	w.Run(time.Minute)
	waiting := w.Join("a1", "worker", "rack=a")
	w.Run(time.Minute)
	w.Join("i1", "worker", "infra", "rack=a")
	w.Run(5 * time.Minute)
	assert.Zero(t, waiting.Reboots)
}

func TestAPlanEndsAnUpdatesSoakBeforeItStopsForAStagesApproval(t *testing.T) {
	w, _ := installed(t, 2, onlyKata)
	w.AddPool("infra")
	w.Join("x0", "worker", "infra")
	w.Apply("existingPools: [infra], " + settings("hypervisor.qemu.default_memory = 4096") + ", rollout: {updates: {soak: 5m}, stages: [{name: all, approval: Manual}]}")
	holds := w.Plan().Holds
	require.Len(t, holds, 2)
	assert.Equal(t, katav1.ReasonSoaking, holds[0].Reason)
}
