package model_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

const halted = "True/UpdateHalted"

// inDoubt runs until the first node's checks fail on a new config, well within verifyTimeout.
func inDoubt(w *model.World, host *model.Host) {
	w.RunUntil(func() bool { return host.Record().Reason == katav1.ReasonCheckFailed })
}

func TestNothingThatBefallsTheFirstNodeOpensTheGate(t *testing.T) {
	befalls := map[string]func(*model.Host){
		"it is excluded":              func(h *model.Host) { h.Exclude(true) },
		"it is deleted":               (*model.Host).Leave,
		"it drops its annotations":    (*model.Host).DropAnnotations,
		"it garbles its annotations":  (*model.Host).GarbleAnnotations,
		"it fills up its annotations": func(h *model.Host) { h.FillAnnotations(true) },
	}
	moments := map[string]func(*model.World, *model.Host){
		"while it drains":       func(w *model.World, _ *model.Host) { w.RunUntil(func() bool { return poolIsPaused(w) }) },
		"while its checks fail": inDoubt,
	}
	inEachCase(t, befalls, func(t *testing.T, befall func(*model.Host)) {
		inEachCase(t, moments, func(t *testing.T, await func(*model.World, *model.Host)) {
			w, hosts := installed(t, 3, "")
			w.Apply(settings(wrongInitrd))
			await(w, hosts[0])
			befall(hosts[0])
			w.Run(aWhile)
			assert.Equal(t, []string{"w1", "w2"}, w.WithRole())
			assert.Equal(t, halted, degraded(w))

			if hosts[0].Node() != nil {
				hosts[0].FillAnnotations(false)
			}
			w.Apply("")
			w.Run(aWhile)
			assert.NotEqual(t, halted, degraded(w))
			assert.Equal(t, []int{1, 1}, []int{hosts[1].Reboots, hosts[2].Reboots})
		})
	})
}

func TestANodeThatGoesAfterAnotherIsProvenHaltsNothing(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.AddConfig("worker")
	w.RunUntil(func() bool { return hosts[1].Node().Spec.Unschedulable })
	hosts[1].Leave()
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
	assert.Equal(t, healthy, degraded(w))
}

func TestAnUnrelatedConfigCarriesNoBadChangeFurther(t *testing.T) {
	moments := map[string]func(*model.World, *model.Host){
		"during a halt":        func(w *model.World, _ *model.Host) { w.Run(aWhile) },
		"within verifyTimeout": inDoubt,
	}
	inEachCase(t, moments, func(t *testing.T, await func(*model.World, *model.Host)) {
		w, hosts := installed(t, 3, "")
		w.SetPace(katav1.PoolName, "2")
		hosts[0].Cordon(true) // so that the MCO starts on w1 alone
		w.AddBadConfig()
		await(w, hosts[1])
		hosts[0].Cordon(false)
		w.AddConfig("worker")
		w.Run(aWhile)
		assert.Equal(t, []int{1, 2, 1}, w.Reboots())
		assert.Equal(t, halted, degraded(w))

		w.RevertBadConfig()
		w.Run(aWhile)
		assert.Len(t, w.WithRole(), 3)
		assert.Equal(t, finished, inProgress(w))
	})
}

func TestAFixIsNotBlamedBeforeTheProbeHasReported(t *testing.T) {
	w, hosts := installed(t, 3, "")
	w.Apply(settings(wrongInitrd))
	w.Run(aWhile)
	require.Equal(t, halted, degraded(w))

	hosts[0].ProbeDown = true
	w.Apply(settings(moreMemory))
	w.RunUntil(func() bool { return hosts[0].Reboots == 3 })
	w.Run(3 * time.Minute)
	assert.NotEqual(t, halted, degraded(w))
	assert.Equal(t, []int{3, 1, 1}, w.Reboots(), "but it is tried on one node")

	hosts[0].ProbeDown = false
	w.Run(aWhile)
	assert.Len(t, withSettings(w, "kata", moreMemory), 3)
}

func TestAFixThatFailsHaltsAgain(t *testing.T) {
	w, _ := installed(t, 3, "")
	w.Apply(settings(wrongInitrd))
	w.Run(aWhile)
	w.Apply(settings(wrongInitrd + "\n" + moreMemory))
	w.Run(aWhile)
	assert.Equal(t, halted, degraded(w))
	assert.Equal(t, []int{3, 1, 1}, w.Reboots())
}

func TestOurPauseIsLiftedOnAPoolFromABackup(t *testing.T) {
	w, _ := installed(t, 3, "")
	w.AddBadConfig()
	w.Run(aWhile)
	explanation := model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName).Annotations["kataconfiguration.openshift.io/paused-by"]
	assert.Contains(t, explanation, "oc patch machineconfigpool kata-oc")

	w.RestorePool()
	w.Run(time.Minute)
	assert.Equal(t, halted, degraded(w))
	w.RevertBadConfig()
	w.Run(aWhile)
	assert.False(t, poolIsPaused(w))
	assert.Len(t, w.WithRole(), 3)
}

func TestADeletionThatKeepsKataWaitsForTheUpdate(t *testing.T) {
	const keep = "deletionPolicy: Keep"
	w, _ := installed(t, 3, keep)
	w.Apply(keep + ", " + settings(wrongInitrd))
	w.Run(aWhile)
	w.DeleteConfig()
	w.Run(aWhile)
	require.NotNil(t, w.Config())
	assert.Equal(t, "True/WaitingForUpdate", inProgress(w))
	assert.Equal(t, []string{"w1", "w2"}, w.WithRole())

	w.Apply(keep + ", " + settings(moreMemory))
	w.Run(aWhile)
	assert.Nil(t, w.Config())
	assert.Len(t, withSettings(w, "kata", moreMemory), 3)
	assert.False(t, poolIsPaused(w))
}

func TestASuccessorTakesAHaltedUpdateOver(t *testing.T) {
	inEachCase(t, map[string]bool{"our settings": true, "another's config": false}, func(t *testing.T, own bool) {
		spec := "deletionPolicy: Keep"
		w, _ := installed(t, 3, spec)
		successor := &katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "renamed"}}
		if own {
			w.Apply(spec + ", " + settings(wrongInitrd))
			successor.Spec.RuntimeClass.Settings = wrongInitrd
		} else {
			w.AddBadConfig()
		}
		w.Run(aWhile)
		w.Put(successor)
		w.DeleteConfig()
		w.Run(aWhile)
		assert.Nil(t, w.Config())
		assert.Equal(t, []int{2, 1, 1}, w.Reboots())
		status := model.Get[*katav1.KataConfig](w, "renamed").Status
		assert.Equal(t, katav1.ReasonUpdateHalted, status.Condition(katav1.ConditionDegraded).Reason)
	})
}

func TestALongerVerifyTimeoutLiftsNoHalt(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[0].NoInitrd = true
	w.Apply("rollout: {verifyTimeout: 1m}")
	w.Run(5 * time.Minute)
	require.Equal(t, katav1.PhaseFailedToInstall, hosts[0].Record().Phase)

	w.Apply("rollout: {verifyTimeout: 1h, maxUnavailable: 2}")
	w.Run(5 * time.Minute)
	assert.Equal(t, []string{"FailedToInstall/CheckFailed", "WaitingToInstall/Halted"}, w.States())

	hosts[0].NoInitrd = false
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 2)
}

func TestAnExcusedNodeHaltsNoUnrelatedConfig(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.AddConfig(katav1.PoolName)
	w.RunUntil(func() bool { return hosts[0].Reboots == 2 })
	hosts[0].NoInitrd = true
	w.Run(aWhile)
	require.Equal(t, halted, degraded(w))
	require.True(t, w.Approve())
	w.RunUntil(func() bool { return hosts[1].Reboots == 2 })

	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)
	assert.NotEqual(t, halted, degraded(w))
	assert.Equal(t, 2, hosts[3].Reboots)
}

func TestAFixFlowsPastACordonedNodeAsTheBadChangeDid(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.SetPace("worker", "2")
	hosts[0].Cordon(true)
	w.Run(time.Minute)
	w.AddBadConfig()
	w.Run(aWhile)
	require.Equal(t, halted, degraded(w))
	require.Equal(t, []int{1, 2, 1, 1}, w.Reboots())

	w.RevertBadConfig()
	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)
	assert.Equal(t, []int{1, 3, 2, 2}, w.Reboots())
	assert.True(t, hosts[1].HasRole())
}

func TestANodeThatIsRepairedAfterAnApprovalIsOnTrialAgain(t *testing.T) {
	const tdx = "additionalClasses: [{name: " + model.TDX + "}]"
	inEachCase(t, map[string]func(*model.World, []*model.Host){
		"while the next change is held": func(w *model.World, hosts []*model.Host) {
			w.RunUntil(func() bool { return hosts[1].Reboots == 2 })
			w.Apply(tdx + ", " + paused)
			w.Run(10 * time.Minute)
			w.AddBadConfig()
			w.Run(time.Minute)
			hosts[0].NoInitrd = false
			w.Run(10 * time.Minute)
			w.Apply(tdx)
		},
		"before the MCO starts the next change": func(w *model.World, hosts []*model.Host) {
			w.RunUntil(func() bool { return hosts[2].Reboots == 2 })
			hosts[3].Cordon(true)
			hosts[0].NoInitrd = false
			w.Run(10 * time.Minute)
			hosts[3].Cordon(false)
			w.AddBadConfig()
			w.Render()
			w.Assign()
		},
	}, func(t *testing.T, repair func(*model.World, []*model.Host)) {
		w := model.New(t)
		hosts := w.Workers(4)
		hosts[0].TDX, hosts[0].NoFirmware = true, true // a class that never worked is on no trial
		w.Apply(tdx)
		w.Run(aWhile)
		w.AddConfig("worker")
		w.RunUntil(func() bool { return hosts[0].Reboots == 2 })
		hosts[0].NoInitrd = true
		w.Run(aWhile)
		require.True(t, w.Approve())
		repair(w, hosts)
		w.Run(aWhile)
		assert.Len(t, w.WithRole(), 3)
	})
}
