package machineconfig

import (
	"cmp"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
)

func (f fleet) whyShut(g gate) cause.Cause {
	// A degraded node cannot leave until the MCO has brought it to a config that works.
	isSound := func(m *installer.Member) bool { return !m.Node.Machine.Degraded }
	switch {
	case len(g.left) == 0:
		return nil
	case f.Intent.Uninstalls() && slices.ContainsFunc(g.left, isSound):
		return notWorthUpdating
	case f.Intent.Uninstalls():
		return f.forbidden()
	case g.halt != nil:
		return g.halt
	case f.updateForbidden(g.left) != nil:
		return f.updateForbidden(g.left)
	case f.RemovalHold != nil: // a reboot takes the role, and a deselected node does not get it back
		return f.RemovalHold
	case len(g.update.Wave) > 0:
		return gateShut(names(g.update.Wave))
	case g.stop != nil:
		return g.stop
	case f.OwnPool.ImageLags: // or the MCO would start on the new image before we had seen it
		return buildingImage
	case f.configs.replacesTarget || g.update.Target != f.target():
		return waitingForRender
	case !f.OwnPool.Memory.PausedSince.IsZero(): // a removal that was granted beside an open gate is within the budget
		return f.behindRemovals(g.update)
	}
	return nil
}

// behindRemovals holds an update of ours while a node is leaving the pool, or is nil. The MCO counts that node
// in worker, and would start a whole wave beside it. What may be a fix waits for nothing.
func (f fleet) behindRemovals(update memory.Update) cause.Cause {
	if !update.Own || update.Doubted {
		return nil
	}
	var leaving awaitsRemovals
	for _, m := range f.Members {
		if m.State.Progress == installer.Removing && m.IsRebooting() {
			leaving = append(leaving, m.Node.Name)
		}
	}
	if len(leaving) == 0 {
		return nil
	}
	return leaving
}

// updateForbidden lets an update that costs no reboot go on outside the windows, and in a freeze.
func (f fleet) updateForbidden(left []*installer.Member) cause.Cause {
	runsAnother := func(m *installer.Member) bool {
		return m.Node.Machine.Current != f.OwnPool.Baseline.Config || m.Node.Machine.Layered()
	}
	isSpared := f.OwnPool.SparesReboot && f.OwnPool.Image.Name == "" && !slices.ContainsFunc(left, runsAnother)
	// The open pool would also let the MCO start on a node whose turn came earlier.
	isGranted := func(m *installer.Member) bool { return m.State.Progress == installer.Granted }
	isSpared = isSpared && !slices.ContainsFunc(f.ours.members, isGranted)
	// For a node that is cordoned or down, the pool would stay open until the next update had begun.
	isSpared = isSpared && slices.ContainsFunc(left, isAvailable)
	if isSpared && f.Intent.WaitsForSchedule() && f.Intent.Problem == nil {
		return nil
	}
	return f.forbidden()
}

func isAvailable(m *installer.Member) bool { return m.Node.Machine.Available() }

// whyPausedAtRest keeps the pool paused for as long as reboots are forbidden. The MCO
// would otherwise start a wave before we had seen its new target.
func (f fleet) whyPausedAtRest(g gate) cause.Cause {
	isOnItsWayIn := func(m *installer.Member) bool {
		return m.State.Progress == installer.Granted && m.Node.Machine.Available()
	}
	admitsNewNode := f.Intent.Spec.Rollout.NewNodes == katav1.NewNodesImmediately && f.Holds.NewNodes == nil &&
		slices.ContainsFunc(f.ours.members, isOnItsWayIn)
	if len(g.left) > 0 || len(f.ours.members) == 0 || admitsNewNode || f.leavesPoolBehind(g) {
		return nil
	}
	return f.forbidden()
}

// leavesPoolBehind is true when the KataConfig is about to go, and nobody would lift our pause afterwards.
func (f fleet) leavesPoolBehind(g gate) bool {
	return f.Intent.KeepsKata() && !f.CanHandOver && !f.updateRemains(g)
}

// awaitsFirstWave holds new members while a node on which Kata works is about to try the target. It may be nil.
func (g gate) awaitsFirstWave() cause.Cause {
	if g.update.Target == "" || g.tried {
		return nil
	}
	if len(g.update.Wave) > 0 {
		return gateShut(names(g.update.Wave))
	}
	if slices.ContainsFunc(g.left, isAvailable) {
		return firstWaveIsDue
	}
	return nil
}

// triesOneFirst reports whether the pool is kept to one node at a time. With no node
// left, that is for the target that is about to come.
func (g gate) triesOneFirst() bool {
	return (g.update.Own || g.update.Doubted) && (!g.tried || len(g.left) == 0)
}

// remembered is the update as the pool is to store it.
func (g gate) remembered() memory.Update {
	update := g.update
	update.Wave = update.Wave[:min(len(update.Wave), maxRemembered)]
	update.FirstWave = update.FirstWave[:min(len(update.FirstWave), maxRemembered)]
	update.Accepted = update.Accepted[:min(len(update.Accepted), maxRemembered)]
	update.Retried = update.Retried[:min(len(update.Retried), maxRemembered)]
	update.Excused = update.Excused[max(len(update.Excused)-maxRemembered, 0):]
	update.Failed = update.Failed[:min(len(update.Failed), maxRemembered)]
	return update
}

// pausedSince is zero unless we are to keep the pool paused.
func (f fleet) pausedSince() time.Time {
	// The MCO starts as soon as it has rendered, so our change must not find the pool
	// open if the admin has paused the rollout since it was written, or a removal has started.
	mustWait := cmp.Or(f.Intent.NotNow, f.behindRemovals(f.gate.update)) != nil
	awaitsRenderShut := f.awaitsRender() && mustWait && !f.leavesPoolBehind(f.gate)
	isShut := f.gate.shut != nil || f.gate.pausedAtRest != nil || awaitsRenderShut
	if !isShut || f.ours.Paused { // a pause of the admin's stays theirs
		return time.Time{}
	}
	return cmp.Or(f.OwnPool.Memory.PausedSince, f.Now.Truncate(time.Second))
}

// awaitsRender reports whether the MCO has yet to render what we wrote. A render that
// fails or lacks our config is awaited for as long as the pool has a node that it could reboot.
func (f fleet) awaitsRender() bool {
	if f.configs.awaitedSince.IsZero() {
		return false
	}
	return len(f.ours.members) > 0 || f.Now.Before(f.configs.awaitedSince.Add(renderPatience))
}
