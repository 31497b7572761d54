package forecast

import (
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/status"
)

// A deselected node stays in its pool for removalDelay, and takes any update that reaches it in that time.

// shortenRemovalDelay lets the time of one wave pass.
func (w *world) shortenRemovalDelay() {
	delay := w.Config.Spec.Rollout.RemovalDelay
	if delay.Duration <= 0 {
		return
	}
	delay.Duration = max(0, delay.Duration-w.rebootTime.Duration())
	if !slices.ContainsFunc(w.words.Nodes, awaitsRemovalDelay) {
		return
	}
	w.mayTurn = true
	if len(w.out.Waves) == 1 {
		w.now = w.now.Add(time.Second) // or the gate would take the deselections for an answer to this wave
	}
}

// endRemovalDelay is for when nothing else moves. It reports whether any of the delay was left.
func (w *world) endRemovalDelay() bool {
	delay := w.Config.Spec.Rollout.RemovalDelay
	if delay.Duration <= 0 {
		return false
	}
	delay.Duration = 0
	return true
}

func awaitsRemovalDelay(n status.Node) bool { return n.Record.Reason == katav1.ReasonRemovalDelay }
