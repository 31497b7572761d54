package budget

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/intent"
)

// A stage runs again when an edit of the spec gives it nodes to install. Last year's
// soak and approval say nothing about those. A node that joins by itself starts no new run.

// followEdit takes back the progress of the stages that an edit has added nodes to,
// and forgets each new approval once it is no longer needed.
func followEdit(stored memory.Stages, config *katav1.KataConfig, want *intent.Intent, members []*installer.Member, now time.Time) memory.Stages {
	if want.SelectionKept != nil { // the nodes do not follow this spec
		return stored
	}
	next := stored
	next.Scope, next.Passed, next.Reruns = scopeOf(want), slices.Clone(stored.Passed), map[string]memory.Rerun{}
	maps.Copy(next.Reruns, stored.Reruns)
	if stored.Scope != nil && !equality.Semantic.DeepEqual(stored.Scope, next.Scope) {
		for stage := range stagesToRerun(stored, members) {
			approval := cause.ApprovalName("stage", string(config.UID), stage, strconv.FormatInt(config.Generation, 10))
			next.Reruns[stage] = memory.Rerun{Since: now, Approval: approval, InPlace: stored.Reruns[stage].InPlace}
			next.Passed = slices.DeleteFunc(next.Passed, func(name string) bool { return name == stage })
		}
	}
	for stage, rerun := range next.Reruns {
		if want.Approves(rerun.Approval) || !hasOldApproval(&want.Spec.Rollout, stage) {
			rerun.Approval = ""
		}
		rerun.InPlace = withNewNodesInPlace(rerun.InPlace, stage, members)
		next.Reruns[stage] = rerun
	}
	return next
}

// maxNewInPlace bounds the names of a rerun. It is enough that one of those nodes stays.
const maxNewInPlace = 20

// withNewNodesInPlace adds the stage's nodes that are to get Kata with an existing pool, and have yet to be proven.
func withNewNodesInPlace(recorded []string, stage string, members []*installer.Member) []string {
	var present, added []string
	for _, m := range members {
		switch {
		case m.Stage != stage:
		case slices.Contains(recorded, m.Node.Name):
			present = append(present, m.Node.Name)
		case m.State.WholePool != "" && !m.Phase.Failed() && !m.Node.Memory.WasProven():
			added = append(added, m.Node.Name)
		}
	}
	// A name goes only to make room, as a node that leaves for a moment is still new when it returns.
	absent := slices.DeleteFunc(slices.Clone(recorded), func(name string) bool { return slices.Contains(present, name) })
	names := slices.Concat(present, added, absent)
	return names[:min(len(names), maxNewInPlace)]
}

func scopeOf(want *intent.Intent) *memory.Scope {
	scope := &memory.Scope{Selector: want.Spec.KataConfigPoolSelector, ExistingPools: want.ExistingPools()}
	for _, stage := range want.Spec.Rollout.Stages {
		scope.Stages = append(scope.Stages, memory.StageScope{Name: stage.Name, Selector: stage.Selector})
	}
	return scope
}

// stagesToRerun have a node that awaits its install, and that was not theirs before the edit.
// A stage that has not had its turn is left alone, as its soak and its approval are still unused.
func stagesToRerun(stored memory.Stages, members []*installer.Member) sets.Set[string] {
	widened, used := sets.New[string](), sets.KeySet(stored.Reruns).Insert(stored.Passed...).Insert(stored.Begun)
	for _, m := range members {
		if m.Stage == "" {
			continue
		}
		before := stageIn(stored.Scope, m)
		switch {
		case m.Phase != katav1.PhaseWaitingToInstall:
			used.Insert(before)
		case before != m.Stage:
			widened.Insert(m.Stage)
		}
	}
	return widened.Intersection(used).Delete(intent.LastStage)
}

// stageIn is empty for a node that the scope would not have installed.
func stageIn(scope *memory.Scope, m *installer.Member) string {
	selector := intent.SelectorOrAll(scope.Selector)
	isSelected := selector.Matches(m.Node.Labels) && (!selector.Empty() || m.State.Default)
	lacksItsPool := m.State.WholePool != "" && !slices.Contains(scope.ExistingPools, m.State.WholePool)
	if !isSelected || lacksItsPool {
		return ""
	}
	for _, stage := range scope.Stages {
		if intent.SelectorOrAll(stage.Selector).Matches(m.Node.Labels) {
			return stage.Name
		}
	}
	return intent.LastStage
}

// hasOldApproval is true for a manual stage that approvedStages would let start. Any other
// needs no approval, or one under its own name.
func hasOldApproval(rollout *katav1.RolloutSpec, name string) bool {
	isManual := func(stage katav1.Stage) bool { return stage.Name == name && stage.Approval == katav1.ApprovalManual }
	return slices.ContainsFunc(rollout.Stages, isManual) && slices.Contains(rollout.ApprovedStages, name)
}
