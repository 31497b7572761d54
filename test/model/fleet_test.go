package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func TestARolledBackNodeHaltsTheRestUntilItIsRetried(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[0].NoInitrd = true
	w.Apply("rollout: {onFailure: RollBack}")
	w.Run(aWhile)
	assert.Equal(t, []string{"FailedToInstall/RolledBack", "WaitingToInstall/Halted"}, w.States())
	assert.Contains(t, hosts[0].Record().Message, "initrd")
	assert.False(t, hosts[0].Installed)

	hosts[0].NoInitrd = false
	hosts[0].DeleteKataNode()
	w.LoseStatus()
	w.Run(24 * time.Hour)
	assert.Equal(t, []int{2, 0}, w.Reboots(), "nobody has asked")

	hosts[0].Retry()
	w.Run(aWhile)
	assert.Equal(t, []int{3, 1}, w.Reboots())
	assert.Equal(t, finished, inProgress(w))
}

func TestARollbackThatADeletionHeldPassesToTheNextKataConfig(t *testing.T) {
	const rollBack = "rollout: {onFailure: RollBack}"
	w := model.New(t)
	host := w.Workers(1)[0]
	host.NoInitrd = true
	w.Apply("")
	w.Run(aWhile)
	w.StartPod("app", "kata", nil)
	w.DeleteConfig()
	w.Apply(rollBack)
	w.Run(aWhile)
	w.Apply(rollBack + ", deletionPolicy: Keep")
	w.Run(time.Minute)
	require.Nil(t, w.Config())

	w.Apply(rollBack)
	w.Run(aWhile)
	assert.Equal(t, "FailedToInstall/RolledBack", host.State())
	assert.Equal(t, 2, host.Reboots)
	w.CheckStatusAtRest()
}

func TestANodeThatWasOnceProvenIsNotRolledBack(t *testing.T) {
	w, hosts := installed(t, 1, "rollout: {onFailure: RollBack}")
	hosts[0].NoInitrd = true
	w.Run(time.Minute)
	hosts[0].DeleteKataNode()
	w.Run(aWhile)
	assert.Equal(t, []int{1}, w.Reboots())
}

func TestADegradedNodeIsNotRolledBack(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	host.ExtensionFails = true
	w.Apply("rollout: {onFailure: RollBack}")
	w.Run(aWhile)
	assert.Equal(t, "FailedToInstall/UpdateDegraded", host.State())
	assert.True(t, host.Has(katav1.EnrolledLabel))
}

func TestOnlyANewAndEmptyNodeSkipsTheWindow(t *testing.T) {
	const closed = "newNodes: Immediately, windows: [{start: '03:00', end: '04:00'}]"
	w, _ := installed(t, 1, onlyKata)
	old := w.Join("old", "worker")
	w.Run(time.Hour)
	busy := w.Join("busy", "worker")
	w.Put(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: "web"}, Spec: corev1.PodSpec{NodeName: busy.Name}})
	empty := w.Join("empty", "worker")
	w.Apply("rollout: {paused: true, " + closed + "}")
	w.Run(5 * time.Minute)
	assert.Equal(t, "WaitingToInstall/Paused", empty.State())

	w.Apply("rollout: {" + closed + "}")
	w.Run(10 * time.Minute)
	assert.Equal(t, ready, empty.State())
	assert.Equal(t, "WaitingToInstall/OutsideWindow", busy.State())
	assert.Equal(t, "WaitingToInstall/OutsideWindow", old.State())

	first := model.New(t)
	first.Workers(1)
	first.Apply("rollout: {" + closed + "}")
	first.Run(aWhile)
	assert.Equal(t, []int{0}, first.Reboots(), "no node is proven yet")
}

func TestAnExcludedNodeIsDeselected(t *testing.T) {
	w, hosts := installed(t, 2, "")
	hosts[0].Exclude(true)
	w.Run(aWhile)
	assert.Equal(t, []string{"-", ready}, w.States())
	hosts[0].Exclude(false)
	w.Run(aWhile)
	assert.Equal(t, []int{3, 1}, w.Reboots())
}

func TestKeepLeavesTheNodesForTheNextKataConfig(t *testing.T) {
	onEachInstaller(t, "deletionPolicy: Keep", func(t *testing.T, w *model.World, host *model.Host) {
		reboots := host.Reboots
		w.StartPod("app", "kata", host)
		w.DeleteConfig()
		w.Run(time.Minute)
		require.Nil(t, w.Config())
		assert.Equal(t, "-", host.State())
		assert.Contains(t, w.Leftovers(), "RuntimeClass kata")
		assert.NotContains(t, w.Leftovers(), "DaemonSet katagate-probe")

		w.Apply("")
		for range 30 {
			require.True(t, host.HasRole())
			w.Step()
		}
		assert.Equal(t, ready, host.State())
		assert.Equal(t, reboots, host.Reboots)
	})
}

func TestABlockedDrainIsNamedWithinAMinute(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	blockDrain(w, host)
	w.Apply("")
	w.RunUntil(func() bool { return host.Node().Spec.Unschedulable })
	w.Run(40 * time.Second)
	assert.Equal(t, "Installing/DrainBlocked", host.State())
	assert.Contains(t, message(w, katav1.ConditionInProgress), "apps/db allows no eviction of db-0")

	w.Budgets[0].Status.DisruptionsAllowed = 1
	w.Run(time.Minute)
	assert.Equal(t, "Installing/Updating", host.State())
}

func TestHistoryKeepsTheInstallAndTheLastTurns(t *testing.T) {
	w, hosts := installed(t, 1, "")
	for range katav1.MaxHistory + 2 {
		hosts[0].NoInitrd = !hosts[0].NoInitrd
		w.Run(15 * time.Minute)
	}
	entries := model.Get[*katav1.KataNode](w, hosts[0].Name).Status.History.Entries
	require.Len(t, entries, katav1.MaxHistory)
	assert.Equal(t, katav1.PhaseInstalling, entries[0].Phase)
	assert.Contains(t, entries[katav1.MaxHistory-2].Message, "initrd")
	assert.Equal(t, katav1.PhaseReady, entries[katav1.MaxHistory-1].Phase)
}

func TestANodeThatWasProvenIsNotRolledBackAfterAChangeOfMind(t *testing.T) {
	w, hosts := installed(t, 1, onlyKata+", rollout: {onFailure: RollBack, removalDelay: 0s}")
	w.StartPod("job", "kata", hosts[0])
	hosts[0].Label("kata=-")
	approveRemoval(t, w)
	w.Run(aWhile)
	assert.Empty(t, w.WithRole())

	hosts[0].LoadHandler(false)
	hosts[0].DeleteKataNode()
	hosts[0].Label("kata=true")
	model.Delete[*corev1.Pod](w, "job")
	w.Run(overAnHour)
	assert.True(t, hosts[0].Record().Phase.Failed(), w)
	assert.Equal(t, []int{1}, w.Reboots())
}
