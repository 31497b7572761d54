package lifecycle

import (
	"cmp"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/readiness"
)

// removal has the start of removalDelay, and its end, at which the labels go.
type removal struct{ deselectedAt, startedAt time.Time }

func (d Decider) rememberedRemoval(n subject) removal {
	return removal{readiness.Past(n.Memory.DeselectedAt, d.Now), readiness.Past(n.Memory.RemovalStartedAt, d.Now)}
}

// remove moves a node that is not wanted along the way out. It goes by what the
// node holds. One that holds nothing gets no phase, and so loses our labels and
// its KataNode.
func (d Decider) remove(n subject) step {
	state := &n.state
	next := step{removal: d.rememberedRemoval(n)}
	switch {
	case state.Progress == installer.Granted && !state.Inherited:
		next.probed = n.HasProbeLabel()
		return next.in(katav1.PhaseWaitingToUninstall, cancelling)
	case !d.hasSomethingToLose(n):
		return step{}
	}
	next.probed, next.inPool = true, state.Enrolled && state.RemovalReboots

	if next.removal.startedAt.IsZero() {
		var delay cause.Cause
		next, delay = d.awaitRemoval(n, next)
		if delay != nil {
			return next.in(katav1.PhaseWaitingToUninstall, delay)
		}
		next.removal.startedAt = d.Now
	}
	switch {
	case !state.RemovalReboots:
		return step{}
	case n.NoRoom:
		return next.in(katav1.PhaseFailedToUninstall, readiness.NoRoom(n.Name))
	case state.Stuck != nil:
		return next.in(katav1.PhaseFailedToUninstall, state.Stuck)
	}
	return d.clearForRemoval(n, next)
}

func (d Decider) hasSomethingToLose(n subject) bool {
	holdsLabel := n.hasLabel() && n.wasProven() && n.Memory.RemovalStartedAt.IsZero()
	// A node that loses its labels while it waits must still be counted, or the slip would look smaller.
	staysInCount := n.Memory.WasProven() && !n.Memory.DeselectedAt.IsZero() && d.awaitsCount(n)
	return n.state.RemovalReboots || n.state.Inherited || holdsLabel || staysInCount
}

// awaitRemoval is for a node whose removal has not started. The cause is nil once it may start.
func (d Decider) awaitRemoval(n subject, next step) (step, cause.Cause) {
	next.removal.deselectedAt = cmp.Or(next.removal.deselectedAt, d.Now)
	start := next.removal.deselectedAt.Add(d.Intent.Spec.Rollout.RemovalDelay.Duration)
	next.recheckAt = cause.Earliest(d.Now, start, d.Intent.NextChange)
	delay := d.delayRemoval(n, start)
	if delay == nil {
		return next, nil
	}
	// The labels stay, or go, on the evidence. An update that has reached the node needs its proof too.
	if n.hasLabel() || (n.state.Enrolled && n.Memory.WasProven()) {
		next = d.prove(n, next)
	}
	next.awaitsCount = d.awaitsCount(n) && !n.state.Inherited
	if d.holdsUpTakeover(n, &next.verdict) {
		return next, passedOver(katav1.PhaseWaitingToUninstall, next.verdict.Cause)
	}
	return next, delay
}

// delayRemoval says why the node's removal does not start yet, or nil.
func (d Decider) delayRemoval(n subject, start time.Time) cause.Cause {
	// A delay whose start cannot be stored would never end.
	cannotBeTimed := n.NoRoom && n.Memory.DeselectedAt.IsZero()
	forbidden := d.Intent.NotNow
	if d.Intent.WaitsForSchedule() && !n.state.RemovalReboots { // windows and freezes are for reboots
		forbidden = nil
	}
	opensBeforeStart := d.Intent.WaitsForSchedule() && d.Intent.NextStart.Before(start)
	isHeldForLonger := forbidden != nil && !opensBeforeStart
	switch {
	case d.Intent.SelectionKept != nil:
		return d.Intent.SelectionKept
	case n.state.Inherited:
		return installer.TakingOver
	case !d.Intent.Deleting && !cannotBeTimed && !isHeldForLonger && d.Now.Before(start):
		return removalDelay{start, n.state.Stuck, evictedWith(n)}
	case forbidden != nil:
		return forbidden
	case d.awaitsCount(n):
		return awaitingCount{}
	}
	return nil
}

func evictedWith(n subject) (pool string) {
	if n.state.Evicted {
		return n.state.WholePool
	}
	return ""
}

// holdsUpTakeover is true for a node of the old operator's whose report is overdue. Its own cause says what to fix.
func (d Decider) holdsUpTakeover(n subject, verdict *readiness.Verdict) bool {
	isSilent := verdict.Outcome.Failed() && !verdict.Refuted && n.state.Runtime.Missing == nil
	return n.state.Inherited && n.HasRole() && isSilent && d.Intent.SelectionKept == nil
}

// awaitsCount is true until the rollout controller has held the node's removal against
// maxRemovals. One node cannot tell how many others are deselected with it.
func (d Decider) awaitsCount(n subject) bool {
	isCounted := !n.Memory.DeselectedAt.IsZero() && n.Grant.RemovalOf.Equal(n.Memory.DeselectedAt)
	return d.Intent.LimitsRemovals() && !n.Excluded && !n.NoRoom && !isCounted
}

// clearForRemoval lets a node request its removal once it can be drained.
func (d Decider) clearForRemoval(n subject, next step) step {
	// A scheduler with a stale cache may still bind a Kata pod here.
	lag := d.Cluster.Options.SettleTime
	next.recheckAt = cause.Earliest(d.Now, next.removal.startedAt.Add(lag), readiness.LastWithdrawal(n.Node, d.Now).Add(lag))
	switch {
	case n.hasLabel() || !next.recheckAt.IsZero():
		return next.in(katav1.PhaseWaitingToUninstall, awaitingScheduler{})
	case d.Intent.Drains():
	case n.HasPodsInTheWay():
		return next.in(katav1.PhaseWaitingToUninstall, kataPodsRunning(facts.InTheWay(n.KataPods)))
	default:
		next.askPods = !n.PodsKnown
	}
	return next.waitTurn(n, katav1.PhaseWaitingToUninstall, installer.Queue{Action: katav1.ActionUninstall, Pool: n.state.Returns})
}

// followRemoval watches a node that the installer is to take the runtime from.
// There is no way back from here: it would race the installer.
func (d Decider) followRemoval(n subject) step {
	next := step{probed: n.HasProbeLabel(), removal: d.rememberedRemoval(n)}
	if n.state.Returns == "" {
		return next.in(katav1.PhaseFailedToUninstall, n.state.Stuck)
	}
	return next.followUpdate(n, n.state.Returns, katav1.PhaseUninstalling, katav1.PhaseFailedToUninstall)
}

// IsKept reports whether the node is to lose Kata, and keeps the label of some class until its removal starts.
func (d *Decision) IsKept() bool {
	keepsLabel := func(c Class) bool { return c.Decided.Present && !c.Decided.Contested }
	return d.Phase == katav1.PhaseWaitingToUninstall && d.Memory.RemovalStartedAt.IsZero() && slices.ContainsFunc(d.Classes, keepsLabel)
}

// AwaitsOnlyTheScheduler is true in the seconds between a node's loss of its labels and the request for its removal.
// A label that another controller keeps setting can make that wait endless.
func (d *Decision) AwaitsOnlyTheScheduler() bool {
	_, awaitsScheduler := d.Cause.(awaitingScheduler)
	return awaitsScheduler && d.Contest() == nil
}

// RemovalStartsAt is the end of the node's removalDelay while that runs, and otherwise zero.
func (d *Decision) RemovalStartsAt() time.Time {
	delay, _ := d.Cause.(removalDelay)
	return delay.start
}
