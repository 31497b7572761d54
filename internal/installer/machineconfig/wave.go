package machineconfig

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/intent"
)

// trial is how a node stands in an update.
type trial struct {
	memory.WaveNode
	result result
}

type result int

const (
	// notOnTrial is a node that the update has not reached, that is done with it, or whose proof would say nothing.
	notOnTrial result = iota
	awaitingProof
	passed
	provenButDown
	failed
	// withdrawn is a node that was deleted, or whose removal began, before its trial had a result.
	withdrawn
)

// judgeWave adds the nodes that the MCO has started on to the wave, and takes out
// those whose trial has a result.
func (f fleet) judgeWave(update memory.Update) memory.Update {
	// From the first sight of a target on, an edit of one of its changes may be the fix.
	if len(update.Changed) == 0 && update.Target == f.target() {
		update.Changed = f.changesFromBaseline()
	}
	sparesSomeNode, hadFailed := f.sparesSomeNode(update), sets.New(names(update.Failed)...)
	staysOnTrial := sparesSomeNode && f.mustStop(update)
	if staysOnTrial {
		update.Proven = nil // until the update is cleared, only a node that is still there vouches for it
	}
	trials, proven := f.holdTrials(update, sparesSomeNode)

	update.Wave, update.Failed, update.FirstWave, update.Proven = nil, nil, nil, sets.List(proven)
	for _, t := range trials {
		// Removing a node does not clear the change for those that it has yet to reach.
		isSuspect := sparesSomeNode && (t.Refuted || len(proven) == 0)
		hasYetToRecover := t.result == awaitingProof && hadFailed.Has(t.Name) && t.Refuted
		switch {
		case t.result == failed, t.result == withdrawn && isSuspect, hasYetToRecover:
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
		var t trial
		if isRecorded || f.entersWave(update, m) {
			t = f.judgeTrial(update, m, node)
		}
		if t.result != notOnTrial && t.result != passed {
			trials = append(trials, t)
			continue
		}
		relapses := f.relapses(update, m)
		if sparesSomeNode && len(relapses) > 0 {
			trials = append(trials, trial{memory.WaveNode{Name: m.Node.Name, Classes: relapses, Refuted: true}, failed})
			continue
		}
		classes := provenClasses(m, update.Target)
		if len(classes) > 0 && f.mayVouch(update, m) {
			proven.Insert(classes...)
			trials = append(trials, passedTrial(m, classes))
		}
	}
	for _, node := range recorded {
		trials = append(trials, trial{node, withdrawn})
	}
	slices.SortFunc(trials, func(a, b trial) int { return cmp.Compare(a.Name, b.Name) })
	return trials, proven
}

// mayVouch is false for a node that was deselected before its soak could begin. It
// would leave in the middle, and so halt an update that nothing speaks against.
func (f fleet) mayVouch(update memory.Update, m *installer.Member) bool {
	mayStop := f.mustStop(update) || update.StopsAgain
	return m.Wanted || !mayStop || slices.Contains(names(update.FirstWave), m.Node.Name)
}

func passedTrial(m *installer.Member, classes []string) trial {
	node := memory.WaveNode{Name: m.Node.Name, Classes: classes}
	if !m.Node.Ready() {
		return trial{node, provenButDown}
	}
	return trial{node, passed}
}

// hasReached also takes the pool's newer target while that is held, in case the MCO was quicker
// than our pause. With nothing in doubt, the newer target becomes an update of its own.
func (f fleet) hasReached(update memory.Update, m *installer.Member) bool {
	isInDoubt := len(update.Wave)+len(update.Failed)+len(update.FirstWave) > 0
	return f.desiredBy(m) == update.Target || (isInDoubt && f.desiredBy(m) == f.target())
}

// worked reports whether a class worked on a node until this update, or the one that it is to fix.
func (f fleet) worked(update memory.Update, m *installer.Member, proof installer.ClassProof) bool {
	switch {
	case proof.HasLabel:
		return true
	case !m.Wanted:
		return false
	case !m.Node.Memory.WasProven() && slices.Contains(update.Retried, m.Node.Name): // the node has lost its memory, and the pool has not
		return proof.IsMain() && proof.Fit
	case !proof.WasProven:
		return false
	case proof.FailedConfig == "":
		return true
	case proof.FailedConfig == cmp.Or(proof.ProvenConfig, f.OwnPool.Baseline.Config):
		return false
	}
	return proof.FailedConfig == update.Target || slices.Contains(update.Retried, m.Node.Name)
}

// entersWave is false for a node on which Kata did not work before: its trial would say nothing.
func (f fleet) entersWave(update memory.Update, m *installer.Member) bool {
	hasWorked := func(proof installer.ClassProof) bool { return proof.IsJudged && f.worked(update, m, proof) }
	if !f.hasReached(update, m) || slices.Contains(update.Excused, m.Node.Name) || !slices.ContainsFunc(m.Proofs, hasWorked) {
		return false
	}
	config := m.State.Runtime.Config
	if update.Target == f.OwnPool.Baseline.Config && m.Node.Machine.Current == update.Target {
		config = update.Target // a node that degrades there says nothing against a revert
	}
	return slices.ContainsFunc(m.Proofs, func(proof installer.ClassProof) bool {
		isProvenThere := config != "" && proof.ProvenConfig == config && (proof.FailedConfig == "" || proof.FailedConfig == config)
		return f.mustBeProven(update, m, proof) && !isProvenThere
	})
}

// mustBeProven is true for a class that worked before the update, or that gets new settings from it.
func (f fleet) mustBeProven(update memory.Update, m *installer.Member, proof installer.ClassProof) bool {
	if f.worked(update, m, proof) {
		return true
	}
	hasNewSettings, _ := f.changesSettingsOf(proof.Handler, update.Target)
	return proof.Fit && hasNewSettings
}

func (f fleet) judgeTrial(update memory.Update, m *installer.Member, node memory.WaveNode) trial {
	node.Name, node.Classes = m.Node.Name, f.classesThatWorked(update, m, node.Classes)
	onTrial := f.classesOnTrial(update, m, node.Classes)
	isDone := m.State.Runtime.Config != "" && f.hasReached(update, m)
	judged, proven := 0, 0
	hasFailed := m.Node.Machine.Degraded
	for _, proof := range m.Proofs {
		if !proof.IsJudged || !slices.Contains(onTrial, proof.Label) {
			continue
		}
		judged++
		if proof.Proven && isDone {
			proven++
		}
		hasFailed = hasFailed || (proof.Failed && isDone)
		node.Refuted = node.Refuted || (proof.Refuted && isDone)
	}
	switch {
	case proven > 0 && proven == len(onTrial):
		return trial{node, passed}
	case hasFailed:
		node.Refuted = true
		return trial{node, failed}
	case judged == 0 || judged < len(onTrial) || f.wentBack(update, m):
		return trial{node, withdrawn}
	case !f.hasReached(update, m):
		return trial{node, resultOnAnotherConfig(m, onTrial)}
	}
	return trial{node, awaitingProof}
}

// wentBack is true for a node that was returned to its earlier config by hand. That clears no change.
func (f fleet) wentBack(update memory.Update, m *installer.Member) bool {
	return !f.hasReached(update, m) && m.Node.Machine.Desired == f.OwnPool.Baseline.Config
}

// resultOnAnotherConfig is for a node that the MCO sent to a target which has since been replaced.
// If Kata works there, the node says nothing of the update, and gets it like any other.
func resultOnAnotherConfig(m *installer.Member, classes []string) result {
	outcome := notOnTrial
	for _, proof := range m.Proofs {
		switch {
		case !slices.Contains(classes, proof.Label) || proof.Proven:
		case proof.Failed:
			return withdrawn
		default:
			outcome = awaitingProof
		}
	}
	return outcome
}

// classesThatWorked keeps each class that was recorded, for as long as the spec has it.
func (f fleet) classesThatWorked(update memory.Update, m *installer.Member, recorded []string) []string {
	labels := sets.New[string]()
	for _, label := range recorded {
		isListed := func(class intent.Class) bool { return class.Label == label && !class.Leaving }
		if slices.ContainsFunc(f.Intent.Classes, isListed) {
			labels.Insert(label)
		}
	}
	for _, proof := range m.Proofs {
		if f.worked(update, m, proof) {
			labels.Insert(proof.Label)
		}
	}
	return sets.List(labels)
}

// classesOnTrial adds those that get new settings. They are not recorded, as the node may yet prove to lack their hardware.
func (f fleet) classesOnTrial(update memory.Update, m *installer.Member, recorded []string) []string {
	labels := sets.New(recorded...)
	for _, proof := range m.Proofs {
		if f.mustBeProven(update, m, proof) {
			labels.Insert(proof.Label)
		}
	}
	return sets.List(labels)
}

// relapses names the classes that were proven on the target and have failed there since.
// That says nothing against a config which all nodes have run before.
func (f fleet) relapses(update memory.Update, m *installer.Member) (labels []string) {
	if update.Target == f.OwnPool.Baseline.Config || m.State.Runtime.Config != update.Target || slices.Contains(update.Excused, m.Node.Name) {
		return nil
	}
	for _, proof := range m.Proofs {
		if proof.Failed && proof.ProvenConfig == update.Target {
			labels = append(labels, proof.Label)
		}
	}
	return labels
}

func provenClasses(m *installer.Member, target string) (labels []string) {
	for _, proof := range m.Proofs {
		if proof.Proven && m.State.Runtime.Config == target {
			labels = append(labels, proof.Label)
		}
	}
	return labels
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
