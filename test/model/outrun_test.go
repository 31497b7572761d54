package model_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// In these stories the MCO sends a node a config that the gate has not let through.

func TestARevertOfAnOutrunConfigEndsItsHalt(t *testing.T) {
	inEachCase(t, map[string]func(*model.World, *model.Host){
		"before the operator looks": func(*model.World, *model.Host) {},
		"after the node is deleted": func(w *model.World, sent *model.Host) {
			w.Run(2 * time.Minute)
			sent.Leave()
			w.Run(time.Minute)
		},
		"together with a later edit": func(w *model.World, _ *model.Host) {
			w.Run(2 * time.Minute)
			w.Apply("logLevel: debug, " + approved)
			w.Run(time.Minute)
			w.Apply(approved)
			w.Operate()
		},
	}, func(t *testing.T, meanwhile func(*model.World, *model.Host)) {
		w := withNewerBadConfigSent(t)
		meanwhile(w, w.Hosts()[0])
		w.RevertBadConfig()
		w.Render()
		w.Run(aWhile)
		assert.Equal(t, healthy, degraded(w))
		assert.Len(t, w.WithRole(), len(w.Hosts()))
	})
}

func TestAThirdConfigDoesNotHideAFailureOnTheSecond(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.AddConfig("worker")
	w.RunUntil(func() bool { return hosts[1].Reboots == 2 })
	hosts[1].ProbeDown = true
	w.AddBadConfig()
	w.Run(time.Minute)
	w.PausePool(katav1.PoolName, false)
	w.Assign()
	w.Operate()
	w.AddConfig("worker")
	hosts[1].ProbeDown = false
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3)
}

func TestATargetThatIsReplacedBeforeTheOperatorLooksIsTriedAllTheSame(t *testing.T) {
	inEachCase(t, map[string]func(*model.World, []*model.Host){
		"at rest": func(*model.World, []*model.Host) {},
		"during another update": func(w *model.World, hosts []*model.Host) {
			w.AddConfig("worker")
			w.RunUntil(func() bool { return hosts[2].Reboots == 2 })
			hosts[3].Cordon(true)
			w.Run(10 * time.Minute)
			hosts[3].Cordon(false)
		},
	}, func(t *testing.T, before func(*model.World, []*model.Host)) {
		w, hosts := installed(t, 4, "")
		before(w, hosts)
		w.AddBadConfig()
		w.Render()
		w.Assign()
		w.AddConfig("worker")
		w.Render()
		w.Apply(paused)
		w.Run(12 * time.Minute)
		w.Apply("")
		w.Run(aWhile)
		assert.Equal(t, halted, degraded(w))
		assert.Len(t, w.WithRole(), 3)
	})
}

func TestAHaltSpeaksOfANewerConfigOnlyWhileThereIsOne(t *testing.T) {
	w, _ := installed(t, 3, "")
	w.AddBadConfig()
	w.Run(aWhile)
	newer := w.AddConfig("worker")
	w.Run(time.Minute)
	require.Contains(t, message(w, katav1.ConditionDegraded), "newer config")
	model.Delete[*mcfgv1.MachineConfig](w, newer)
	w.Run(time.Minute)
	assert.NotContains(t, message(w, katav1.ConditionDegraded), "newer config")
}

func TestATargetThatIsRevertedBeforeTheOperatorLooksBlamesNoOtherConfig(t *testing.T) {
	w, _ := installed(t, 3, "")
	w.AddBadConfig()
	w.Render()
	w.Assign()
	w.RevertBadConfig()
	w.AddConfig("worker")
	w.Render()
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3)
}

func TestAReturnToAConfigThatAllNodesHadNeedsNoApprovalThoughTheMCOWasQuicker(t *testing.T) {
	w, hosts := installed(t, 2, "")
	w.SetPace(katav1.PoolName, "2")
	hosts[0].ProbeDown = true
	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)
	require.Equal(t, []int{2, 2}, w.Reboots())

	w.Apply("logLevel: debug, " + approved)
	w.Run(aWhile)
	require.Equal(t, []int{3, 2}, w.Reboots())

	w.Apply(approved)
	w.Run(aWhile)
	assert.Equal(t, []int{4, 2}, w.Reboots())
}

func TestAPoolsStatusThatACordonHoldsBackSparesNoApproval(t *testing.T) {
	w, hosts := installed(t, 5, "")
	w.SetPace(katav1.PoolName, "2")
	w.Apply("logLevel: debug")
	w.RunUntil(func() bool { return hosts[1].Reboots == 2 })
	hosts[0].Cordon(true)
	w.Run(aWhile)

	w.Apply(approved)
	w.Run(aWhile)
	w.Apply("logLevel: debug, " + approved)
	w.RunUntil(func() bool { return hosts[1].Node().Spec.Unschedulable })
	w.Apply(approved)
	w.Run(aWhile)
	assert.Equal(t, []int{2, 5, 2, 2, 2}, w.Reboots())
}

func TestAConfigThatComesAndGoesDuringAnUpdateDoesNotHaltIt(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].ProbeDown = true
	w.AddConfig("worker")
	w.Run(2 * time.Minute)
	require.Equal(t, []int{2}, w.Reboots())

	w.AddBadConfig()
	w.Render()
	w.Assign()
	w.RevertBadConfig()
	w.Render()
	hosts[0].ProbeDown = false
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, ready, hosts[0].State())
}

func TestAConfigThatComesAndGoesClearsNoEvidenceAgainstAnUpdate(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.AddBadConfig()
	w.Run(3 * time.Minute)
	require.Equal(t, "Verifying/CheckFailed", hosts[0].State())

	harmless := w.AddConfig("worker")
	w.Render()
	w.PausePool(katav1.PoolName, false)
	w.Assign()
	w.PausePool(katav1.PoolName, true)
	model.Delete[*mcfgv1.MachineConfig](w, harmless)
	w.Render()
	w.PickBackwards()
	w.Run(aWhile)
	assert.Equal(t, []int{3, 1, 1, 1}, w.Reboots())
}

func TestASlowGuestImageDoesNotHaltAnUpdateThatHasReachedEveryNode(t *testing.T) {
	w, hosts := installed(t, 1, "")
	w.AddConfig("worker")
	w.RunUntil(func() bool { return hosts[0].Reboots == 2 })
	hosts[0].NoInitrd = true
	w.Run(40 * time.Second)
	require.Equal(t, "Verifying/CheckFailed", hosts[0].State())

	w.AddBadConfig()
	w.Render()
	w.Assign()
	w.RevertBadConfig()
	w.Render()
	hosts[0].NoInitrd = false
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, ready, hosts[0].State())
}

func TestAFailureOnAConfigThatWasNeverSeenIsNotBlamedOnTheOneBefore(t *testing.T) {
	type story struct {
		nodes          int
		isRevertedSoon bool
	}
	inEachCase(t, map[string]story{
		"on the only node":        {nodes: 1},
		"on one node of three":    {nodes: 3},
		"that is reverted unseen": {nodes: 3, isRevertedSoon: true},
	}, func(t *testing.T, s story) {
		w, hosts := installed(t, s.nodes, "")
		w.AddConfig("worker")
		w.RunUntil(func() bool { return hosts[0].Reboots == 2 })
		hosts[0].ProbeDown = true
		w.Run(time.Minute)

		w.RefuseWrites("MachineConfigPool")
		w.PausePool(katav1.PoolName, false)
		hosts[0].DrainHangs = true
		w.AddBadConfig()
		w.Run(time.Minute)
		w.AddConfig(katav1.PoolName)
		if s.isRevertedSoon {
			w.RevertBadConfig()
		}
		w.Run(time.Minute)
		w.Refuse = nil
		w.Run(5 * time.Minute)

		w.RevertBadConfig()
		hosts[0].ProbeDown, hosts[0].DrainHangs = false, false
		w.Run(aWhile)
		assert.Equal(t, healthy, degraded(w))
		assert.Len(t, w.WithRole(), s.nodes)
	})
}
