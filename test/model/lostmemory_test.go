package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	nodev1 "k8s.io/api/node/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/test/model"
)

// losses are the ways in which the operator's record of a node can go.
var losses = map[string]func(*model.World, *model.Host){
	"the KataNode is deleted": func(_ *model.World, h *model.Host) { h.DeleteKataNode() },
	"its status is emptied":   func(_ *model.World, h *model.Host) { h.LoseStatus() },
	"a backup is restored":    func(w *model.World, _ *model.Host) { restore(w) },
}

// restore drops every status, as a restore from backup does.
func restore(w *model.World) {
	w.LoseStatus()
	for _, host := range w.Hosts() {
		host.LoseStatus()
	}
	w.Restart()
}

func TestALostRecordIsSilence(t *testing.T) {
	inEachCase(t, losses, func(t *testing.T, lose func(*model.World, *model.Host)) {
		inEachCase(t, map[string]bool{"under a Kata pod": true, "idle": false}, func(t *testing.T, busy bool) {
			onEachInstaller(t, "", func(t *testing.T, w *model.World, host *model.Host) {
				if busy {
					w.StartPod("job", "kata", host)
				}
				reboots := host.Reboots
				host.ProbeDown = true
				lose(w, host)
				w.Run(aWhile)
				assert.True(t, host.HasRole())
				assert.Equal(t, "Ready/ProbeSilent", host.State())

				host.ProbeDown = false
				w.Run(time.Minute)
				assert.Equal(t, ready, host.State())
				assert.Equal(t, reboots, host.Reboots)
			})
		})
	})
}

func TestALostRecordDoesNotLiftTheHalt(t *testing.T) {
	inEachCase(t, losses, func(t *testing.T, lose func(*model.World, *model.Host)) {
		w, _ := installed(t, 1, "rollout: {maxUnavailable: 3}")
		failing := w.Join("x0", "worker")
		failing.NoInitrd = true
		w.Run(aWhile)
		w.Join("x1", "worker")
		w.Join("x2", "worker")
		w.Run(time.Minute)
		lose(w, failing)
		w.Run(2 * time.Minute)
		assert.Equal(t, []string{ready, "FailedToInstall/CheckFailed", "WaitingToInstall/Halted", "WaitingToInstall/Halted"}, w.States())
		w.Run(aWhile)
		assert.Equal(t, []int{1, 1, 0, 0}, w.Reboots())

		failing.NoInitrd = false
		w.Run(aWhile)
		assert.Len(t, w.WithRole(), 4)
	})
}

func TestARestoreKeepsKataOnTheMastersOfAClusterThatWasCompact(t *testing.T) {
	w := model.New(t)
	w.Join("m0", "master", "worker")
	w.Join("m1", "master", "worker")
	w.Apply("")
	w.Run(aWhile)
	w.Workers(1)
	w.Run(aWhile)
	w.LoseStatus()
	w.Run(aWhile)
	assert.Equal(t, []string{ready, ready, ready}, w.States())
	assert.Equal(t, []int{1, 1, 1}, w.Reboots())
	assert.Equal(t, []string{"master"}, w.Config().Status.ImpliedPools)
}

func TestARestoreDoesNotPutKataOnTheMastersOfAClusterThatLostItsWorkers(t *testing.T) {
	w := model.New(t)
	master, worker := w.Join("m0", "master", "worker"), w.Workers(1)[0]
	w.Apply("")
	w.Run(aWhile)
	worker.Leave()
	restore(w)
	w.Run(aWhile)
	assert.Equal(t, "Ineligible/InOtherPool", master.State())
	assert.Zero(t, master.Reboots)
}

func TestARestoreDoesNotEndADeletionWhileAPoolStillHasKata(t *testing.T) {
	w := model.New(t)
	w.Join("m0", "master", "worker")
	last := w.Join("m1", "master", "worker")
	w.Apply("")
	w.Run(aWhile)
	last.DrainHangs = true
	w.DeleteConfig()
	w.Run(10 * time.Minute)
	restore(w)
	w.Run(10 * time.Minute)
	require.NotNil(t, w.Config())
	assert.Equal(t, katav1.PhaseUninstalling, last.Record().Phase)

	last.DrainHangs = false
	w.Run(aWhile)
	assert.Empty(t, w.Leftovers())
	assert.Equal(t, []int{2, 2}, w.Reboots())
}

func TestALostRecordChangesNoPhase(t *testing.T) {
	inEachCase(t, losses, func(t *testing.T, lose func(*model.World, *model.Host)) {
		onEachInstaller(t, "", func(t *testing.T, w *model.World, host *model.Host) {
			host.NoInitrd = true
			w.Run(time.Minute)
			lose(w, host)
			for range 100 {
				w.Step()
				require.Equal(t, katav1.PhaseBroken, host.Record().Phase)
				require.Equal(t, "True/NodesFailed", degraded(w))
			}
		})
	})
}

func TestANodeWithFullAnnotationsLosesTheRoleAndHoldsNoOther(t *testing.T) {
	w, hosts := installed(t, 3, onlyKata)
	hosts[0].FillAnnotations(true)
	w.Run(time.Minute)
	assert.Equal(t, ready, hosts[0].State())

	hosts[0].Label("kata=false")
	hosts[1].Label("kata=false")
	w.Run(aWhile)
	assert.Equal(t, []string{"FailedToUninstall/AnnotationsFull", "-", ready}, w.States())
	assert.Equal(t, []string{"w2"}, w.WithRole())

	hosts[0].FillAnnotations(false)
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 1}, w.Reboots())
}

func TestANodeWithFullAnnotationsSaysWhyItsNewConfigurationIsNotTested(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].FillAnnotations(true)
	hosts[0].ConfigEdits++
	w.Run(aWhile)
	assert.Equal(t, "Ready/AnnotationsFull", hosts[0].State())
	assert.Len(t, w.Config().Status.Attention, 1)
}

func TestARemovedClassLeavesANodeThatHasLostItsAnnotations(t *testing.T) {
	w, hosts := installed(t, 1, "additionalClasses: [{name: kata-gpu}]")
	require.Len(t, withClass(w, model.GPU), 1)
	hosts[0].DropAnnotations()
	w.Apply("")
	model.Deliver[*katav1.KataConfig](w)
	w.Pass(controllers.OperandsPass)
	w.Run(time.Minute)
	assert.Empty(t, withClass(w, model.GPU))
	assert.Nil(t, model.Get[*nodev1.RuntimeClass](w, model.GPU))
}
