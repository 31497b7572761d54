package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// clockHolds are the ways to rule out reboots for now. It is a Wednesday.
var clockHolds = map[string]string{
	"Paused":        paused,
	"OutsideWindow": "rollout: {windows: [{days: [Sun], start: '02:00', end: '03:00'}]}",
}

func TestANodeSelectedAgainAsItLeavesFinishesAndThenWaitsItsTurn(t *testing.T) {
	for reason, hold := range clockHolds {
		t.Run(reason, func(t *testing.T) {
			for steps := range 6 {
				w, hosts := installed(t, 1, onlyKata)
				host := hosts[0]
				host.Label("kata=-")
				approveRemoval(t, w)
				w.RunUntil(func() bool { return !host.Has(katav1.EnrolledLabel) })
				for range steps {
					w.Step()
				}
				w.Apply(onlyKata + ", " + hold)
				host.Label("kata=true")
				w.Run(aWhile)
				assert.Equal(t, "WaitingToInstall/"+reason, host.State(), "after %d steps", steps)
				assert.Equal(t, 2, host.Reboots, "after %d steps", steps)

				w.Apply(onlyKata)
				w.Run(aWhile)
				assert.Equal(t, ready, host.State())
				assert.Equal(t, 3, host.Reboots)
			}
		})
	}
}

func TestAPoolNamedAgainAsItLosesKataGetsItBackOnlyWhenRebootsAreAllowed(t *testing.T) {
	inEachCase(t, clockHolds, func(t *testing.T, hold string) {
		const inPlace = "existingPools: [infra]"
		w := model.New(t)
		w.AddPool("infra")
		first := w.Join("i0", "worker", "infra")
		w.Join("i1", "worker", "infra")
		w.Apply(inPlace)
		w.Run(aWhile)
		w.Apply("")
		approveRemoval(t, w)
		w.RunUntil(func() bool { return !first.Installed })
		w.Apply(inPlace + ", " + hold)
		w.Run(aWhile)
		assert.Equal(t, []int{2, 2}, w.Reboots())
		assert.Empty(t, w.WithRole())

		w.Apply(inPlace)
		w.Run(aWhile)
		assert.Equal(t, []string{ready, ready}, w.States())
	})
}

func TestANodeIsNotSelectedWhileItsEarlierProbeIsStillStopping(t *testing.T) {
	inEachCase(t, map[string]func(*model.World){
		"a new KataConfig": (*model.World).DeleteConfig,
		"a new selection":  func(w *model.World) { w.Apply(onlyKata + ", rollout: {maxRemovals: 100%}") },
	}, func(t *testing.T, deselect func(*model.World)) {
		w, host := external(t)
		w.Apply("")
		w.Run(aWhile)
		host.SlowToStop = true
		deselect(w)
		w.RunUntil(func() bool { return host.ProbePod().DeletionTimestamp != nil })
		w.Apply("")
		w.Run(time.Minute)
		assert.False(t, host.Has(katav1.SelectedLabel))

		host.SlowToStop = false
		w.Run(time.Minute)
		assert.Equal(t, ready, host.State())
	})
}

func TestAFailedNodeThatIsSelectedAgainHaltsInstallsAtOnce(t *testing.T) {
	w, failed, other := failedInstall(t)
	w.Apply(paused)
	failed.Exclude(true)
	w.Run(time.Minute)
	failed.Exclude(false)
	w.Apply("rollout: {maxUnavailable: 2}")
	w.Run(time.Minute)
	assert.Equal(t, "FailedToInstall/CheckFailed", failed.State())
	assert.Equal(t, "WaitingToInstall/Halted", other.State())
}
