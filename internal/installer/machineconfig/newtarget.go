package machineconfig

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
)

// The pool's target can change at any time. This file decides whether the gate follows it, and what the next update inherits.

// hasNewTarget is also true when the pool is back at the update's target, from a newer one that was a suspect.
func (f fleet) hasNewTarget(update memory.Update) bool {
	if f.target() != update.Target {
		return f.ours.Target != ""
	}
	return update.Held != "" && f.revises(update)
}

// noteMissedTarget forgets the update's changes once the wave has got others that we cannot name. The pool's target may be their fix.
func (f fleet) noteMissedTarget(update memory.Update) memory.Update {
	missed := f.missedTarget(update)
	if update.Held == "" && missed != "" {
		update.Held, update.Changed = missed, nil
	}
	return update
}

// missedTarget is a newer config that the MCO sent to a node on trial, and that was replaced before we could record it.
// It excuses no update that there is evidence against already, while that could still spare a node.
func (f fleet) missedTarget(update memory.Update) string {
	isRefuted := func(node memory.WaveNode) bool { return node.Refuted }
	onTrial, left := names(slices.Concat(update.Wave, update.FirstWave)), f.notStarted(update.Target, f.target())
	isSpared := func(m *installer.Member) bool { return !slices.Contains(onTrial, m.Node.Name) }
	isSuspect := slices.ContainsFunc(update.Wave, isRefuted) && slices.ContainsFunc(left, isSpared)
	if len(update.Failed) > 0 || isSuspect {
		return ""
	}
	for _, m := range left {
		isSent := mco.IsRenderedFor(m.Node.Machine.Desired, katav1.PoolName) && !f.wentBack(update, m)
		if isSent && slices.Contains(onTrial, m.Node.Name) {
			return f.desiredBy(m)
		}
	}
	return ""
}

// meetNewTarget decides whether the pool's newer config becomes the update in hand.
// One that keeps a change which is in doubt would carry it to further nodes.
func (f fleet) meetNewTarget(update memory.Update, left []*installer.Member) memory.Update {
	isAtRest := len(left) == 0 && !update.Own && !slices.ContainsFunc(f.ours.members, isBetweenOurConfigs)
	isInDoubt := len(update.Wave)+len(update.FirstWave) > 0 || f.isHalted(update)
	next := f.following(update)
	switch {
	case update.Target == "" && isAtRest:
		return update
	case update.Target == "":
		return f.judgeWave(next)
	case f.isTooEarlyToTell(update):
		return update
	case f.revises(update) || !f.sparesSomeNode(update):
		return f.judgeWave(next)
	case isInDoubt && !f.hasFailedOnNewerTarget(update):
		update.Held, update.Changed = f.target(), f.suspects(update)
		return update
	}
	next.Failed = update.Failed // the changes that they failed on are still there
	return f.judgeWave(next)
}

// isTooEarlyToTell is true while the pool's target is about to be replaced, or is not yet known in full.
func (f fleet) isTooEarlyToTell(update memory.Update) bool {
	return f.configs.replacesTarget || f.OwnPool.Versions == nil || f.awaitsImageOfRevision(update)
}

// awaitsImageOfRevision is true while a config that may replace the update is still paired with another config's image.
func (f fleet) awaitsImageOfRevision(update memory.Update) bool {
	return f.OwnPool.ImageLags && f.target() != update.Target && f.revises(update)
}

// onReplacedTarget names the working nodes that are taking a config which is no longer the pool's target.
// We may never have seen that config.
func (f fleet) onReplacedTarget(update memory.Update) (nodes []string) {
	for _, m := range f.notStarted(f.target()) {
		hasWorked := func(proof installer.ClassProof) bool { return f.worked(update, m, proof) }
		isSent := isBetweenOurConfigs(m) && mco.IsRenderedFor(m.Node.Machine.Desired, katav1.PoolName)
		if isSent && slices.ContainsFunc(m.Proofs, hasWorked) {
			nodes = append(nodes, m.Node.Name)
		}
	}
	return nodes
}

// suspects adds the newer target's changes once a node on trial has been sent them, or has failed
// with them. The admin may revert one of those before the rest of the wave is judged.
func (f fleet) suspects(update memory.Update) map[string]string {
	if !f.hasSent(f.target(), slices.Concat(update.Wave, update.Failed)) {
		return update.Changed
	}
	suspects := f.changesFromBaseline()
	maps.Copy(suspects, update.Changed) // an edit since then may be the fix
	return suspects
}

// hasSent reports whether the MCO has sent a config to one of the nodes.
func (f fleet) hasSent(config string, nodes []memory.WaveNode) bool {
	return slices.ContainsFunc(f.ours.members, func(m *installer.Member) bool {
		return f.desiredBy(m) == config && slices.Contains(names(nodes), m.Node.Name)
	})
}

// hasFailedOnNewerTarget is for an MCO that was quicker than our pause. The failure may be due to any of
// the newer target's changes. The rest of the wave is judged first, as it may be on the older target.
func (f fleet) hasFailedOnNewerTarget(update memory.Update) bool {
	return len(update.Wave) == 0 && f.hasSent(f.target(), update.Failed)
}

// following is the start of an update to the pool's target.
func (f fleet) following(before memory.Update) memory.Update {
	unproven := slices.Concat(names(before.Wave), names(before.Failed), f.onReplacedTarget(before))
	wasNeverTried := before.Doubted && len(before.Proven) == 0
	next := memory.Update{
		Own: before.Own, Inherited: before.Inherited, Target: f.target(), Since: f.Now,
		Doubted: len(unproven) > 0 || wasNeverTried, Accepted: f.acceptedConfigs(before), Excused: before.Excused,
	}
	next.Cleared = slices.Contains(next.Accepted, next.Target)
	next.Retried = sets.List(sets.New(unproven...).Insert(f.stillRetried(before)...))
	if before.Target != "" && f.mustStop(next) {
		next.Wave = f.earlierFirstWave(next.Target)
	}
	return next
}

// stillRetried leaves out the nodes that a revert has reached. If such a node still fails, no change is to blame.
func (f fleet) stillRetried(update memory.Update) []string {
	if !f.isRevert(update.Target) {
		return update.Retried
	}
	var retried []string
	for _, m := range f.ours.members {
		hasGoneBack := f.runBy(m) == update.Target && !m.Node.Machine.Degraded
		if !hasGoneBack && slices.Contains(update.Retried, m.Node.Name) {
			retried = append(retried, m.Node.Name)
		}
	}
	return retried
}
