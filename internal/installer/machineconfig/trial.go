package machineconfig

import (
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

func passedTrial(m *installer.Member, classes []string) trial {
	node := memory.WaveNode{Name: m.Node.Name, Classes: classes, Vouched: true}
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
	// A revert needs no broken node to vouch for it.
	isRetried := !f.isRevert(update.Target) && slices.Contains(update.Retried, m.Node.Name)
	switch {
	case proof.HasLabel:
		return true
	case !m.Wanted:
		return false
	case !m.Node.Memory.WasProven() && isRetried: // the node has lost its memory, and the pool has not
		return proof.IsMain() && proof.Fit
	case !proof.WasProven:
		return false
	case proof.FailedConfig == "":
		return true
	case proof.FailedConfig == proof.ProvenConfig, f.isRevert(proof.FailedConfig):
		return false
	}
	return proof.FailedConfig == update.Target || isRetried
}

// entersWave is false for a node on which Kata did not work before: its trial would say nothing.
func (f fleet) entersWave(update memory.Update, m *installer.Member) bool {
	hasWorked := func(proof installer.ClassProof) bool { return proof.IsJudged && f.worked(update, m, proof) }
	if !f.hasReached(update, m) || slices.Contains(update.Excused, m.Node.Name) || !slices.ContainsFunc(m.Proofs, hasWorked) {
		return false
	}
	config := m.State.Runtime.Config
	if f.isRevert(update.Target) && f.runBy(m) == update.Target {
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
	node.Name, node.Classes = m.Node.Name, f.classesThatWorked(update, m, node)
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
	// A node that a class no longer selects must still prove its other classes.
	awaitsTheOthers := proven < judged && f.hasReached(update, m) && !slices.Contains(names(update.Failed), node.Name)
	hasLeftAClass := judged < len(onTrial) && !awaitsTheOthers
	switch {
	case proven > 0 && proven == len(onTrial):
		return trial{node, passed}
	case hasFailed:
		node.Refuted = true
		return trial{node, failed}
	case judged == 0 || hasLeftAClass || f.wentBack(update, m):
		return trial{node, withdrawn}
	case !f.hasReached(update, m):
		outcome := resultOnAnotherConfig(m, onTrial)
		node.Refuted = node.Refuted || outcome == withdrawn
		return trial{node, outcome}
	}
	return trial{node, awaitingProof}
}

// wentBack is true for a node that was returned to its earlier config by hand. That clears no change.
func (f fleet) wentBack(update memory.Update, m *installer.Member) bool {
	return !f.hasReached(update, m) && f.isRevert(f.desiredBy(m))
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
// A class that no longer selects the node stays until the node has passed, or a relabelling would clear a bad change.
func (f fleet) classesThatWorked(update memory.Update, m *installer.Member, recorded memory.WaveNode) []string {
	labels := sets.New[string]()
	hasPassed := recorded.Vouched && !recorded.Refuted
	for _, label := range recorded.Classes {
		isListed := slices.ContainsFunc(f.Intent.Classes, func(class intent.Class) bool { return class.Label == label && !class.Leaving })
		if isListed && (!hasPassed || !hasLeftClass(m, label)) {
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

// hasLeftClass is true for a node that still has other classes.
func hasLeftClass(m *installer.Member, label string) bool {
	return len(m.Proofs) > 0 && !slices.ContainsFunc(m.Proofs, func(proof installer.ClassProof) bool { return proof.Label == label })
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
	if f.isRevert(update.Target) || m.State.Runtime.Config != update.Target || slices.Contains(update.Excused, m.Node.Name) {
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
