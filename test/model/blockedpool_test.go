package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// blockers add the worker b0, which uses up its pool's allowance, and return the fix.
var blockers = map[string]func(*model.World) (fix func()){
	"no annotations": func(w *model.World) func() { return w.JoinWithoutDaemon("b0", "worker").StartDaemon },
	"config drift": func(w *model.World) func() {
		host := w.Join("b0", "worker")
		host.Drift(true)
		return func() { host.Drift(false) }
	},
}

func assertBlockedAndThenStalled(t *testing.T, w *model.World, waiting *model.Host, phase, blocker string) {
	t.Helper()
	w.Run(aWhile)
	assert.Equal(t, phase+"/PoolBlocked", waiting.State())
	assert.Contains(t, waiting.Record().Message, blocker)
	w.Run(overAnHour - aWhile)
	assert.Equal(t, phase+"/Stalled", waiting.State())
	assert.Equal(t, "True/Stalled", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), blocker)
}

func TestTheMCOStartsNoUpdateInAPoolThatIsBlocked(t *testing.T) {
	inEachCase(t, blockers, func(t *testing.T, block func(*model.World) func()) {
		w := model.New(t)
		w.Workers(1)
		fix := block(w)
		w.AddConfig("worker")
		w.Run(aWhile)
		assert.Equal(t, []int{0, 0}, w.Reboots())
		fix()
		w.Run(aWhile)
		assert.Equal(t, []int{1, 1}, w.Reboots())
	})
}

func TestAWorkerThatBlocksADeletionIsNamed(t *testing.T) {
	inEachCase(t, blockers, func(t *testing.T, block func(*model.World) func()) {
		w, hosts := installed(t, 1, onlyKata)
		fix := block(w)
		w.DeleteConfig()
		assertBlockedAndThenStalled(t, w, hosts[0], "WaitingToUninstall", "b0")
		assert.True(t, hosts[0].Has(katav1.EnrolledLabel))

		fix()
		w.Run(aWhile)
		assert.Empty(t, w.Leftovers())
	})
}

func TestADriftedMemberBlocksInstallsAndIsNamed(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].Drift(true)
	next := w.Join("x0", "worker")
	assertBlockedAndThenStalled(t, w, next, "WaitingToInstall", "w0")
	assert.False(t, next.Has(katav1.EnrolledLabel))
	assert.True(t, hosts[0].HasRole(), "drift says nothing about Kata")

	hosts[0].Drift(false)
	w.Run(aWhile)
	assert.Equal(t, []string{ready, ready}, w.States())
}

func TestAPoolBlockedByAToleratedFailureSaysWhy(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[0].ExtensionFails = true
	w.Apply("")
	w.Run(aWhile)
	w.Apply("rollout: {maxFailures: 1}")
	w.Run(time.Minute)
	assert.Equal(t, "WaitingToInstall/PoolBlocked", hosts[1].State())
	for _, word := range []string{"w0", "degraded", "maxFailures", "maxUnavailable"} {
		assert.Contains(t, hosts[1].Record().Message, word)
	}
}

// The MCO starts on such a node as soon as it is fixed, so it keeps its place.
func TestARemovalBehindANodeThatDriftedAsItJoinedNamesIt(t *testing.T) {
	w, hosts := installed(t, 2, onlyKata)
	joining := w.Join("x0", "worker", "kata=true")
	for !joining.Has(katav1.EnrolledLabel) {
		w.Step()
	}
	joining.Drift(true)
	hosts[0].Label("kata=false")
	w.Run(aWhile)
	assert.Equal(t, "FailedToInstall/UpdateDegraded", joining.State())
	assert.Equal(t, "WaitingToUninstall/PoolBlocked", hosts[0].State())
	assert.Contains(t, hosts[0].Record().Message, "x0 (degraded)")

	joining.Drift(false)
	w.Run(aWhile)
	assert.Equal(t, []string{"-", ready, ready}, w.States())
}

func TestAPoolThatUpdatesAtWorkersPaceIsNotCalledBlocked(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.SetPace("worker", "2")
	hosts[0].Cordon(true)
	w.Run(time.Minute)
	w.AddConfig(katav1.PoolName)
	w.RunUntil(func() bool { return hosts[2].Reboots == 2 })
	for _, item := range w.Config().Status.Attention {
		assert.NotEqual(t, katav1.ReasonPoolBlocked, item.Reason, item.Message)
	}
	assert.NotContains(t, message(w, katav1.ConditionInProgress), "updates no node")
}

func TestAnInstallBehindAFirstNodeThatDriftedNamesIt(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	w.Apply("rollout: {maxUnavailable: 2, maxFailures: 1}")
	w.RunUntil(func() bool { return hosts[0].Has(katav1.EnrolledLabel) })
	hosts[0].Drift(true)
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/PoolBlocked", hosts[1].State())
	assert.Contains(t, hosts[1].Record().Message, "w0 (degraded)")
}

func TestARemovalBehindACordonedRollbackNamesIt(t *testing.T) {
	w, hosts := installed(t, 2, "rollout: {onFailure: RollBack, verifyTimeout: 1m}")
	w.SetPace("worker", "3")
	failing := w.Join("x0", "worker")
	failing.NoInitrd = true
	w.RunUntil(func() bool { return failing.Installed && !failing.Has(katav1.EnrolledLabel) })
	failing.Cordon(true)
	hosts[0].Exclude(true)
	w.Run(aWhile)
	assert.Equal(t, "WaitingToUninstall/PoolBlocked", hosts[0].State())
	assert.Contains(t, hosts[0].Record().Message, "x0 (")
}

func TestABlockedExistingPoolIsHandedNoRemoval(t *testing.T) {
	inEachCase(t, map[string]func(*model.Host, bool){
		"cordoned": (*model.Host).Cordon,
		"degraded": (*model.Host).Drift,
	}, func(t *testing.T, block func(*model.Host, bool)) {
		w := model.New(t)
		w.AddPool("infra")
		hosts := w.Workers(3, "infra")
		w.Apply("existingPools: [infra]")
		w.Run(aWhile)
		block(hosts[2], true)
		w.Apply("existingPools: [], rollout: {maxRemovals: 100%}")
		w.Run(aWhile)
		w.Apply("existingPools: [], rollout: {maxRemovals: 100%, paused: true}")
		block(hosts[2], false)
		w.Run(aWhile)
		assert.Equal(t, []int{1, 1, 1}, w.Reboots())
	})
}

func TestAnHeirThatNeverGotKataHurriesNoRemovalFromABlockedPool(t *testing.T) {
	const dropped = "existingPools: [], " + onlyKata
	w := model.New(t)
	w.AddPool("infra")
	w.Join("i0", "worker", "infra")
	w.Join("w0", "worker")
	cordoned := w.Join("w1", "worker")
	w.PausePool("infra", true)
	w.Apply("existingPools: [worker]")
	w.Run(aWhile)
	cordoned.Cordon(true)
	w.Apply(dropped + ", rollout: {maxRemovals: 100%}")
	w.Run(aWhile)
	w.Apply(dropped + ", rollout: {maxRemovals: 100%, paused: true}")
	cordoned.Cordon(false)
	w.Run(aWhile)
	assert.Equal(t, []int{0, 1, 1}, w.Reboots())
}

func TestABlockedPoolThatInheritsIsHandedNoInstall(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Workers(1)
	w.Join("i0", "worker", "infra")
	cordoned := w.Join("i1", "worker", "infra")
	cordoned.Cordon(true)
	w.Apply("existingPools: [worker]")
	w.Run(aWhile)
	w.Apply("existingPools: [worker], " + paused)
	cordoned.Cordon(false)
	w.Run(aWhile)
	assert.Equal(t, []int{0, 0, 0}, w.Reboots())
}

func TestABlockedHeirKeepsNoDeletionFromCancellingAnInstall(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	heir := w.Join("i0", "worker", "infra")
	hosts := w.Workers(5)
	w.Apply("existingPools: [worker]")
	w.RunUntil(heir.HasRole)
	heir.Cordon(true)
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Zero(t, hosts[4].Reboots)
}

func TestANodeThatMovesIntoABlockedPoolHurriesNoRemoval(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	hosts := w.Workers(3, "infra", "kata=true")
	mover := w.Join("x0", "worker")
	w.Apply(onlyKata + ", existingPools: [infra]")
	w.Run(aWhile)
	hosts[2].Cordon(true)
	mover.Label("infra")
	w.Apply(onlyKata + ", rollout: {maxRemovals: 100%}")
	w.Run(aWhile)
	w.Apply(onlyKata + ", rollout: {maxRemovals: 100%, paused: true}")
	hosts[2].Cordon(false)
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1, 1}, w.Reboots()[:3])
}

func TestACordonedNodeThatTwoPoolsSelectBlocksNeither(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.AddPool("gpu")
	hosts := w.Workers(3, "infra")
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	hosts[0].Label("gpu")
	hosts[0].Cordon(true)
	w.Apply("existingPools: [], rollout: {maxRemovals: 100%}")
	w.Run(aWhile)
	assert.Equal(t, []int{1, 2, 2}, w.Reboots())
}

func TestADeletionGivesTheCommandForACordonedMaster(t *testing.T) {
	w := model.New(t)
	w.Join("m0", "master", "worker")
	cordoned := w.Join("m1", "master", "worker")
	w.Apply("")
	w.Run(aWhile)
	cordoned.Cordon(true)
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Equal(t, "oc adm uncordon m1", w.Config().Status.Condition(katav1.ConditionInProgress).NextStep)
}
