package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// blockDrain puts the pod db-0 on a node, under the PodDisruptionBudget apps/db.
func blockDrain(w *model.World, host *model.Host) {
	db := map[string]string{"app": "db"}
	host.DrainHangs = true
	w.Put(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: "db-0", Labels: db}, Spec: corev1.PodSpec{NodeName: host.Name}})
	w.Budgets = []policyv1.PodDisruptionBudget{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: "db"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: db}},
	}}
}

func TestAnUpdateWhoseDrainHangsNamesTheNodeAndTheBudget(t *testing.T) {
	inEachCase(t, map[string]string{"gated": "", "not gated": "rollout: {gateUpdates: false}"}, func(t *testing.T, spec string) {
		w, hosts := installed(t, 3, spec)
		blockDrain(w, hosts[0])
		w.AddConfig("worker")
		w.Run(10 * time.Minute)
		assert.Equal(t, "True/DrainBlocked", inProgress(w))
		w.Run(overAnHour)
		assert.Equal(t, "True/Stalled", degraded(w))
		assert.Contains(t, message(w, katav1.ConditionDegraded), "w0")
		assert.Contains(t, message(w, katav1.ConditionDegraded), "apps/db")

		hosts[0].DrainHangs = false
		w.Run(aWhile)
		assert.Equal(t, healthy, degraded(w))
	})
}

func TestAGatedUpdateThatAwaitsASilentProbeIsDegraded(t *testing.T) {
	w, hosts := installed(t, 3, "")
	w.SparesSettings, hosts[0].ProbeDown = true, true
	w.Apply(settings(moreMemory))
	w.Run(overAnHour)
	assert.Equal(t, "True/PoolStalled", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), "oc kata explain w0")
}

func TestAnUpdateThatTheAdminPausedIsNoStall(t *testing.T) {
	w, hosts := installed(t, 3, "")
	w.Apply("logLevel: debug")
	w.RunUntil(func() bool { return hosts[0].Reboots == 2 })
	w.Apply("logLevel: debug, " + paused)
	w.Run(3 * time.Hour)
	assert.Equal(t, healthy, degraded(w))
}

func TestACordonedNodeThatHoldsOthersIsNamed(t *testing.T) {
	stages := map[string]string{
		"a rack":  "[{name: all, topologyKey: rack}]",
		"a stage": "[{name: first, selector: {matchLabels: {rack: '1'}}}]",
	}
	inEachCase(t, stages, func(t *testing.T, stages string) {
		w := model.New(t)
		w.Join("cordoned", "worker", "rack=1").Cordon(true)
		w.Workers(2, "rack=2")
		w.SetPace("worker", "2")
		w.Apply("rollout: {stages: " + stages + "}")
		w.Run(overAnHour)
		assert.Equal(t, "True/Stalled", degraded(w))
		assert.Contains(t, message(w, katav1.ConditionDegraded), "oc kata explain cordoned")
	})
}

func TestAFailingCheckDoesNotHideAnUpdateThatNeverEnds(t *testing.T) {
	w := model.New(t)
	host := w.Workers(2)[0]
	host.NoInitrd = true
	w.Apply("")
	w.RunUntil(func() bool { return host.State() == "Verifying/CheckFailed" })
	w.AddConfig("worker")
	w.RunUntil(func() bool { return host.Reboots == 2 })
	host.PowerOff(true)
	w.Run(overAnHour)
	assert.Equal(t, "Verifying/Stalled", host.State())
	assert.Equal(t, "True/Stalled", degraded(w))
}

// failedInstall returns three workers, of which the first has failed its install.
func failedInstall(t *testing.T) (w *model.World, failed, other *model.Host) {
	t.Helper()
	w = model.New(t)
	hosts := w.Workers(3)
	hosts[0].NoInitrd = true
	w.Apply("")
	w.Run(aWhile)
	return w, hosts[0], hosts[1]
}

func TestARollbackSaysWhatHoldsIt(t *testing.T) {
	holds := map[string]func(w *model.World, failed, other *model.Host) (release func()){
		"w1": func(_ *model.World, _, other *model.Host) func() {
			other.PowerOff(true)
			return func() { other.PowerOff(false) }
		},
		"apps/db": func(w *model.World, failed, _ *model.Host) func() {
			blockDrain(w, failed)
			return func() { failed.DrainHangs = false }
		},
		"oc adm uncordon w0": func(w *model.World, failed, _ *model.Host) func() {
			w.SetPace("worker", "2")
			failed.Cordon(true)
			return func() { failed.Cordon(false) }
		},
	}
	for culprit, hold := range holds {
		t.Run(culprit, func(t *testing.T) {
			w, failed, other := failedInstall(t)
			w.Apply("rollout: {onFailure: RollBack}")
			w.OperateFor(time.Minute)
			require.False(t, failed.Has(katav1.EnrolledLabel))

			release := hold(w, failed, other)
			w.Apply("rollout: {onFailure: RollBack, maxFailures: 1}") // so that w2 queues behind the rollback
			for _, wait := range []time.Duration{10 * time.Minute, overAnHour} {
				w.Run(wait)
				assert.Equal(t, "FailedToInstall/RolledBack", failed.State())
				assert.Regexp(t, "^Being rolled back.*"+culprit, failed.Record().Message)
				w.CheckStatusAtRest()
			}

			release()
			w.Run(aWhile)
			assert.Regexp(t, "^Rolled back.*initrd", failed.Record().Message)
		})
	}
}

func TestARollbackThatCannotStartIsAnnounced(t *testing.T) {
	inEachCase(t, map[string]func(*model.World, *model.Host){
		"paused pool": func(w *model.World, _ *model.Host) { w.PausePool("worker", true) },
		"cordon":      func(_ *model.World, h *model.Host) { h.Cordon(true) },
		"Kata pod":    func(w *model.World, h *model.Host) { w.StartPod("job", "kata", h) },
		"paused pool and a Kata pod that no watch shows": func(w *model.World, h *model.Host) {
			w.PausePool("worker", true)
			w.StartPod("job", "kata", h)
			w.Watched = "elsewhere"
			w.Restart()
		},
	}, func(t *testing.T, hold func(*model.World, *model.Host)) {
		w := model.New(t)
		failed := w.Workers(3)[0]
		failed.NoVM = true
		w.Apply("")
		w.Run(aWhile)
		before := failed.Record()
		require.NotEmpty(t, before.NextStep)

		hold(w, failed)
		w.Apply("rollout: {onFailure: RollBack}")
		w.Run(aWhile)
		assert.Equal(t, "FailedToInstall/BootTestFailed", failed.State())
		assert.Regexp(t, "^The node will be rolled back", failed.Record().Message)
		assert.Contains(t, failed.Record().Message, before.Message)
		assert.Equal(t, before.NextStep, failed.Record().NextStep)
		w.CheckStatusAtRest()
	})
}

func TestARollbackWhoseRebootNeverEndsSaysSo(t *testing.T) {
	w, failed, _ := failedInstall(t)
	w.Apply("rollout: {onFailure: RollBack}")
	w.RunUntil(func() bool { return failed.Reboots == 2 })
	failed.PowerOff(true)
	w.Run(3 * time.Hour)

	assert.Equal(t, "FailedToInstall/RolledBack", failed.State())
	assert.Regexp(t, "^Being rolled back.*has not come back", failed.Record().Message)
	w.CheckStatusAtRest()
}

func TestAnUninstallThatHangsLeavesNoPauseOnAnEmptyPool(t *testing.T) {
	w, hosts := installed(t, 2, "")
	w.Apply(settings(wrongInitrd))
	w.Run(aWhile)
	require.Equal(t, halted, degraded(w))

	blockDrain(w, hosts[0])
	w.Apply(settings(moreMemory))
	w.DeleteConfig()
	w.Run(aWhile)
	require.Equal(t, []string{"Uninstalling/DrainBlocked", "-"}, w.States())
	assert.False(t, poolIsPaused(w))
}

func TestAFailedRenderLeavesNoPauseOnAnEmptyPool(t *testing.T) {
	w, hosts := installed(t, 2, "")
	w.Operator.Options.Extension = "kata"
	w.Restart()
	w.Run(aWhile)
	require.Equal(t, "True/RenderFailed", degraded(w))

	blockDrain(w, hosts[0])
	w.DeleteConfig()
	w.Run(3 * time.Hour)
	assert.False(t, poolIsPaused(w))
	w.CheckStatusAtRest()
}

func TestNoRollbackIsAnnouncedForANodeWhoseAnnotationsAreFull(t *testing.T) {
	w, failed, _ := failedInstall(t)
	failed.FillAnnotations(true)
	w.Apply("rollout: {onFailure: RollBack}")
	w.Run(aWhile)

	assert.Equal(t, 1, failed.Reboots)
	assert.NotContains(t, failed.Record().Message, "rolled back")
}
