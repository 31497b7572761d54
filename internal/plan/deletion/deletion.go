// Package deletion answers: how far may the deletion of the KataConfig go?
package deletion

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/validate"
)

// Step is how far a deletion may go.
type Step struct {
	Step memory.DeletionStep
	// AskPods is true when the API server must first be asked about all Kata pods. That
	// is dear, so it happens at the start, when a node has found some, and at the end.
	AskPods bool
}

// Deleter settles what asked for the deletion. Only a fresh read can tell, and only
// what a fresh read has settled is stored.
func Deleter(c *facts.Cluster, stored memory.Deleter) memory.Deleter {
	switch {
	case c.Config.DeletionTimestamp.IsZero():
		return ""
	case stored != "":
		return stored
	case c.LosesCRD:
		return memory.ByCRD
	}
	return memory.ByRequest
}

// keepsKata is true for the loss of the CRD too: that comes with removing the operator,
// which is no request to reboot every node.
func keepsKata(config *katav1.KataConfig, by memory.Deleter) bool {
	return config.Spec.DeletionPolicy == katav1.DeletionKeep || by == memory.ByCRD
}

// mayLeaveUpdate is true when waiting for an update would not help. Without their CRD,
// there are no KataNodes to prove a node by.
func mayLeaveUpdate(s *facts.Snapshot, by memory.Deleter) bool {
	return s.CanHandOver || by == memory.ByCRD
}

// mayMeanKeep is true while a slip may be a misspelt deletionPolicy: Keep, and some node has Kata to keep.
func mayMeanKeep(s *facts.Snapshot) bool {
	hasKata := func(n facts.Node) bool { return n.HasProvenLabel() }
	return len(s.Config.Slips) > 0 && slices.ContainsFunc(s.Nodes, hasKata)
}

func drains(config *katav1.KataConfig) bool {
	return config.Spec.Rollout.KataPods == katav1.KataPodsDrain
}

// Current is the step that this pass plans with. It goes back to the start when
// something has come up that holds the deletion.
func Current(s *facts.Snapshot, remembered memory.Config) Step {
	stored, by := remembered.Deletion, remembered.DeletedBy
	if s.Config.DeletionTimestamp.IsZero() {
		return Step{}
	}
	if keepsKata(s.Config, by) {
		wouldAbandonUpdate := !s.OwnPool.Memory.PausedSince.IsZero() && !mayLeaveUpdate(s, by)
		if stored != memory.LeavingKata || wouldAbandonUpdate {
			return Step{}
		}
		return Step{Step: stored}
	}
	if stored == memory.LeavingKata { // the policy was changed
		stored = ""
	}
	isHeldByPods := func(n facts.Node) bool { return n.Memory.HeldByPods }
	switch {
	case stored == "" && mayMeanKeep(s):
		return Step{}
	case drains(s.Config):
	case len(facts.InTheWay(s.KataPods)) > 0:
		return Step{}
	case !s.AllPodsKnown && (stored == "" || slices.ContainsFunc(s.Nodes, isHeldByPods)):
		return Step{Step: stored, AskPods: true}
	}
	return Step{Step: cmp.Or(stored, memory.RemovingNodes)}
}

// Remains is what a pass has found still to be there.
type Remains struct {
	// Kata is true while a node, a pool or a config has anything of ours.
	Kata bool
	// Update is true while a gated update has yet to reach some node, or to be judged there.
	Update bool
}

// Next is the step to store once the pass has been planned.
func Next(s *facts.Snapshot, by memory.Deleter, current Step, remains Remains) Step {
	switch {
	case s.Config.DeletionTimestamp.IsZero():
		return current
	case keepsKata(s.Config, by) && (mayLeaveUpdate(s, by) || !remains.Update):
		return Step{Step: memory.LeavingKata}
	case keepsKata(s.Config, by) || current.Step == "":
		return current
	case remains.Kata:
		return Step{Step: memory.RemovingNodes, AskPods: current.AskPods}
	}
	return Step{Step: memory.RemovingOperands, AskPods: !s.AllPodsKnown && !drains(s.Config)}
}

// KeepsSelection says why a deletion removes Kata from no node at this step, or nil.
// The stored step may be older than the policy.
func KeepsSelection(c *facts.Cluster, remembered memory.Config) cause.Cause {
	step := remembered.Deletion
	switch {
	case step == memory.LeavingKata:
		return leavingKata
	case keepsKata(c.Config, remembered.DeletedBy):
		return waitingForUpdate(c)
	case step != "":
		return nil
	case len(c.Config.Slips) > 0:
		return validate.Slips(c.Config)
	}
	return Blocked{Config: c.Config.Name, Others: c.OtherConfigs}
}

// AwaitsPods reports whether a deletion is yet to be found clear of Kata pods.
func AwaitsPods(config *katav1.KataConfig) bool {
	remembered := memory.ReadConfig(config)
	return !config.DeletionTimestamp.IsZero() && !keepsKata(config, remembered.DeletedBy) && remembered.Deletion == ""
}
