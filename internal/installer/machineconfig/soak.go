package machineconfig

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
)

// With spec.rollout.updates, an update stops after its first wave. Those nodes stay on
// trial until the update is cleared: first by the soak, and then by the approval.

func (f fleet) mustStop(update memory.Update) bool {
	return !update.Cleared && f.Intent.Spec.Rollout.Updates.Stops()
}

// acceptedConfigs are those that an update may return to with no stop: some nodes still
// run them or are taking them, and nothing held them back from the others.
func (f fleet) acceptedConfigs(before memory.Update) []string {
	running, sent := sets.New[string](), sets.New[string]()
	for _, m := range f.ours.members {
		sent.Insert(f.desiredBy(m))
		if mco.IsRenderedFor(m.Node.Machine.Current, katav1.PoolName) {
			running.Insert(f.runBy(m))
		}
	}
	sent.Delete(f.target()) // the MCO may have been quicker than we, so its target does not count
	if before.Target == "" {
		return sets.List(running.Delete(f.target()))
	}
	accepted := sets.New(before.Accepted...).Insert(f.baselineTarget())
	// While a node runs the baseline, the pool's status can only be telling of an earlier update to that target.
	hasCompleted := f.ours.Completed == before.Target && !running.Has(f.baselineTarget())
	hasReachedAll := hasCompleted || len(f.notStarted(before.Target)) == 0
	if hasReachedAll || (before.Cleared && !before.StopsAgain()) {
		accepted.Insert(before.Target)
	}
	return sets.List(accepted.Intersection(running.Union(sent)))
}

// earlierFirstWave is the nodes that were proven on a target which was taken back and has returned.
// They go on trial again, or the update would take a further node while they are down.
func (f fleet) earlierFirstWave(target string) (wave []memory.WaveNode) {
	wasProven := func(proof installer.ClassProof) bool { return proof.HasLabel && proof.ProvenConfig == target }
	for _, m := range f.ours.members {
		if m.Wanted && f.desiredBy(m) == target && slices.ContainsFunc(m.Proofs, wasProven) {
			wave = append(wave, memory.WaveNode{Name: m.Node.Name})
		}
	}
	return wave
}

// soakingSince starts anew whenever a node of the first wave has been in doubt.
func (f fleet) soakingSince(update memory.Update) time.Time {
	if len(update.FirstWave) == 0 || len(update.Wave) > 0 || f.isHalted(update) {
		return time.Time{}
	}
	return cmp.Or(update.SoakingSince, f.Now)
}

// whyStopped is what a first wave that is proven still waits for, or nil.
func (f fleet) whyStopped(update memory.Update) cause.Cause {
	if update.SoakingSince.IsZero() {
		return nil
	}
	rule := f.Intent.Spec.Rollout.Updates
	end := update.SoakingSince.Add(rule.SoakTime())
	untried := f.untriedClasses(update, f.notStarted(update.Target))
	approval := cause.ApprovalName("update", "first wave", update.Target, f.attempt(), strings.Join(untried, ","))
	switch {
	case f.Now.Before(end):
		return updateSoaking{update, end}
	case rule.Approval == katav1.ApprovalManual && !f.approves(update, approval):
		return updateUnapproved{update, approval, untried}
	}
	return nil
}

// followSoak notes for good that an update is cleared, as the approval's name may be taken out of the spec again.
// A class that it has yet to be tried on stops it again, on the first node that can run that class.
func (f fleet) followSoak(update memory.Update) memory.Update {
	if update.SoakingSince.IsZero() && !update.StopsAgain() {
		return update
	}
	untried := f.untriedClasses(update, f.notStarted(update.Target))
	hasMetAClass := len(update.Proven) > 0 && !sets.New(untried...).HasAll(update.Untried...)
	switch {
	case hasMetAClass:
		update.Cleared, update.Untried = false, nil
		return f.judgeWave(update)
	case update.StopsAgain() || f.whyStopped(update) != nil:
		return update
	case f.Intent.Problem != nil: // the soak or the approval may be what cannot be read
		return update
	}
	update.Cleared, update.Untried = true, untried
	if update.StopsAgain() {
		update.Passed = update.Proven
	}
	update.FirstWave, update.SoakingSince = nil, time.Time{}
	return update
}
