package machineconfig

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
)

// judgeWave adds the nodes that the MCO has started on to the wave, and takes out
// those whose trial has a result.
func (f fleet) judgeWave(update memory.Update) memory.Update {
	// From the first sight of a target on, an edit of one of its changes may be the fix.
	if len(update.Changed) == 0 && update.Target == f.target() {
		update.Changed = f.changesFromBaseline()
	}
	update.Excused = f.stillExcused(update)
	sparesSomeNode, hadFailed := f.sparesSomeNode(update), sets.New(names(update.Failed)...)
	staysOnTrial := sparesSomeNode && f.mustStop(update)
	if staysOnTrial {
		update.Proven = update.Passed // until the update is cleared, only a node that is still there vouches for it
	}
	trials, proven := f.holdTrials(update, sparesSomeNode)

	update.Wave, update.Failed, update.FirstWave, update.Proven = nil, nil, nil, sets.List(proven)
	for _, t := range trials {
		// Removing a node does not clear the change for those that it has yet to reach.
		isSuspect := t.result == withdrawn && sparesSomeNode && (t.Refuted || f.leavesUpdateUntried(update, t.WaveNode))
		hasYetToRecover := t.result == awaitingProof && hadFailed.Has(t.Name) && t.Refuted
		switch {
		case t.result == failed, isSuspect, hasYetToRecover:
			update.Failed = append(update.Failed, t.WaveNode)
		case t.result == awaitingProof, t.result == provenButDown && staysOnTrial:
			update.Wave = append(update.Wave, t.WaveNode)
		case t.result == passed && staysOnTrial:
			update.FirstWave = append(update.FirstWave, t.WaveNode)
		}
	}
	update.SoakingSince = f.soakingSince(update)
	return update
}

// leavesUpdateUntried is true for a withdrawn node that was the only one to try the update, or one of its classes.
func (f fleet) leavesUpdateUntried(update memory.Update, node memory.WaveNode) bool {
	if node.WasLeaving {
		return false
	}
	untried := sets.New(f.untriedClasses(update, f.notStarted(update.Target))...)
	for _, m := range f.ours.members {
		if m.Node.Name == node.Name && m.Wanted { // it has left only a class
			untried.Delete(provenClasses(m, update.Target)...)
		}
	}
	return len(update.Proven) == 0 || untried.HasAny(node.Classes...)
}

// holdTrials judges each node that is, or should be, on trial. It also returns the
// label of each class that is proven on the target.
func (f fleet) holdTrials(update memory.Update, sparesSomeNode bool) (trials []trial, proven sets.Set[string]) {
	proven = sets.New(update.Proven...)
	recorded := map[string]memory.WaveNode{}
	for _, node := range slices.Concat(update.Wave, update.Failed, update.FirstWave) {
		recorded[node.Name] = node
	}
	for _, m := range f.ours.members {
		node, isRecorded := recorded[m.Node.Name]
		delete(recorded, m.Node.Name)
		t, classes := f.holdTrial(update, m, node, isRecorded, sparesSomeNode)
		if t.result != notOnTrial {
			trials = append(trials, t)
		}
		proven.Insert(classes...)
	}
	for _, node := range recorded {
		trials = append(trials, trial{node, withdrawn})
	}
	slices.SortFunc(trials, func(a, b trial) int { return cmp.Compare(a.Name, b.Name) })
	return trials, proven
}

// holdTrial also returns the classes that the node vouches for.
func (f fleet) holdTrial(update memory.Update, m *installer.Member, node memory.WaveNode, isRecorded, sparesSomeNode bool) (trial, []string) {
	node.WasLeaving = !m.Wanted && (node.WasLeaving || (!isRecorded && f.wasDeselectedEarlier(m)))
	if isRecorded || f.entersWave(update, m) {
		t := f.judgeTrial(update, m, node)
		// After the first wave, a node can recover without a class that it left before it failed.
		isFirstEvidence := t.Refuted && !node.Refuted
		if isFirstEvidence && len(update.Proven) > 0 {
			t.Classes = slices.DeleteFunc(t.Classes, func(label string) bool { return hasLeftClass(m, label) })
		}
		if t.result != notOnTrial && t.result != passed {
			return t, nil
		}
	}
	relapses := f.relapses(update, m)
	if sparesSomeNode && len(relapses) > 0 {
		return trial{memory.WaveNode{Name: m.Node.Name, Classes: relapses, Refuted: true, Vouched: true}, failed}, nil
	}
	classes := provenClasses(m, update.Target)
	if len(classes) > 0 && (node.Vouched || f.mayVouch(update, m)) {
		return passedTrial(m, classes), classes
	}
	return trial{}, nil
}

// wasDeselectedEarlier is false for a deselection that is not on record yet, as that may be an answer to the update.
func (f fleet) wasDeselectedEarlier(m *installer.Member) bool {
	deselectedAt := m.Node.Memory.DeselectedAt
	return !deselectedAt.IsZero() && deselectedAt.Before(f.Now)
}

// mayVouch is false for a node that was deselected before its soak could begin. It
// would leave in the middle, and so halt an update that nothing speaks against.
func (f fleet) mayVouch(update memory.Update, m *installer.Member) bool {
	mayStop := f.mustStop(update) || update.StopsAgain()
	return m.Wanted || !mayStop
}

// firstMember names the first of the nodes that is still in the pool, or is empty.
func (f fleet) firstMember(nodes []memory.WaveNode) string {
	for _, node := range nodes {
		if slices.ContainsFunc(f.ours.members, func(m *installer.Member) bool { return m.Node.Name == node.Name }) {
			return node.Name
		}
	}
	return ""
}

func names(nodes []memory.WaveNode) (all []string) {
	for _, node := range nodes {
		all = append(all, node.Name)
	}
	return all
}
