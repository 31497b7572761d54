package status

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/budget"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/deletion"
)

const maxConditionMessage = 4096

// passingHolds end within the ordinary course of a rollout.
var passingHolds = []katav1.Reason{katav1.ReasonQueued, katav1.ReasonWaitingForRender, katav1.ReasonWaitingForStage, katav1.ReasonOtherUpdate}

// ownHolds hold up single nodes, and so speak for the whole only when no other
// node is moving.
var ownHolds = []katav1.Reason{katav1.ReasonProbeUnavailable, katav1.ReasonKataPodsRunning, katav1.ReasonNodeUnavailable}

func conditions(in input, t *tally, ready, work, degraded cause.Cause) []katav1.Condition {
	write := conditionWriter{in.Snapshot.Config.Generation, &in.last.Config, in.Now}
	idle := cause.Cause(cause.Words{})
	if t.counts.NodeCount == 0 {
		idle = ready
	}
	all := []katav1.Condition{
		write.condition(katav1.ConditionReady, t.isReady(), ready),
		write.condition(katav1.ConditionInProgress, work != nil, cmp.Or(work, idle)),
		write.condition(katav1.ConditionDegraded, degraded != nil, cmp.Or(degraded, cause.Cause(cause.Say(katav1.ReasonAsExpected, "")))),
	}
	// Flux reads these two, and takes the first that it finds.
	switch {
	case degraded != nil:
		return append(all, write.condition(katav1.ConditionStalled, true, brief(degraded, katav1.ConditionDegraded)))
	case work != nil:
		return append(all, write.condition(katav1.ConditionReconciling, true, brief(work, katav1.ConditionInProgress)))
	}
	return all
}

func brief(why cause.Cause, full katav1.ConditionType) cause.Cause {
	reason := why.Words().Reason
	return cause.Say(reason, string(reason)+": see the condition "+string(full)+".")
}

// stoppage is what keeps anything from starting until a person acts, or nil.
func stoppage(in input) cause.Cause {
	blocked, awaitsPods := in.Intent.SelectionKept.(deletion.Blocked)
	switch {
	case awaitsPods:
		blocked.Pods = in.Snapshot.KataPods
		return blocked
	case in.Intent.SelectionKept == nil && in.Snapshot.Refusal != "" && !in.Intent.Deleting:
		return budget.Refused(in.Snapshot.Refusal)
	}
	return in.Intent.SelectionKept
}

// remainingWork says what is still to do, or nil.
func remainingWork(in input, t *tally, progress string) cause.Cause {
	work := cmp.Or(stoppage(in), cmp.Or(installer.Unaccepted(in.Work.Hazards)...), in.Work.Halt, in.Removals.Hold, in.Work.Transition)
	if work != nil {
		return work
	}
	for _, reason := range holdingReasons(in, t) {
		held := t.byReason[reason]
		if len(held) > 0 {
			return describe(reason, held).After(progress)
		}
	}
	return unheldWork(in, t, progress)
}

// holdingReasons are the reasons of nodes that speak for the whole rollout, the most telling first.
func holdingReasons(in input, t *tally) []katav1.Reason {
	reasons := []katav1.Reason{katav1.ReasonStalled, katav1.ReasonDrainBlocked}
	for _, hold := range in.holds {
		if hold.Node == "" && !slices.Contains(passingHolds, hold.Reason) {
			reasons = append(reasons, hold.Reason)
		}
	}
	if len(t.byReason[katav1.ReasonUpdating]) == 0 {
		reasons = append(reasons, ownHolds...)
	}
	// A removal that has not started is held by the node's own cause.
	return append(reasons, katav1.ReasonPaused, katav1.ReasonOutsideWindow, katav1.ReasonFrozen, katav1.ReasonInvalidSpec)
}

// unheldWork says what is under way when nothing holds it, or nil.
func unheldWork(in input, t *tally, progress string) cause.Cause {
	switch {
	case len(t.failed) > 0 && t.arriving+t.leaving == 0:
		return describe(katav1.ReasonNodesFailed, t.failed).After(progress)
	case in.Intent.Deleting || len(in.Memory.LeavingPools) > 0 || (t.leaving > 0 && t.arriving == 0):
		return cause.Say(katav1.ReasonUninstalling, progress)
	case t.arriving > 0 && t.arriving == t.returning && isUpdate(in):
		return updateInWords(in).After(progress)
	case t.arriving > 0:
		return cause.Say(katav1.ReasonInstalling, progress)
	case in.Work.Background == nil && !t.isReady() && slices.ContainsFunc(slices.Concat(t.down, t.cordoned), isWithMCO):
		return updateInWords(in).After(progress)
	}
	return in.Work.Background
}

func whyReadyOrNot(in input, t *tally, work cause.Cause, progress string) cause.Cause {
	areAllProven := t.selected > 0 && t.selectedReady+len(t.cordoned)+len(t.down) == t.selected
	switch {
	case in.Intent.Deleting: // "oc get" shows this reason, to someone whose "oc delete" hangs
		return work
	case t.isReady():
		return cause.Say(katav1.ReasonAllNodesReady, progress)
	case areAllProven && len(t.down) > 0:
		return describe(katav1.ReasonNodeDown, t.down).After(progress)
	case areAllProven && !slices.ContainsFunc(t.cordoned, isWithMCO):
		return describe(katav1.ReasonNodeCordoned, t.cordoned).After(progress)
	case t.selected > 0 || stoppage(in) != nil || in.Removals.Hold != nil:
		return work
	case len(t.ineligible) > 0:
		return describe(katav1.ReasonNoEligibleNodes, t.ineligible).After("No selected node can run Kata.")
	}
	return noMatch(in.Intent.Selector, in.Snapshot.Nodes)
}

// degradation sums up the faults, or is nil. The first gives the reason, the first
// command is the next step, and all give their message.
func degradation(faults []problem) cause.Cause {
	var all cause.Words
	var messages []string
	for _, fault := range faults {
		words := fault.Words()
		all.Reason, all.Next = cmp.Or(all.Reason, words.Reason), cmp.Or(all.Next, words.Next)
		messages = append(messages, words.Message(maxProblemMessage))
	}
	if messages == nil {
		return nil
	}
	return several{all, slices.Compact(messages)}
}

// several is problems whose messages are finished, each with its own command.
type several struct {
	first    cause.Words
	messages []string
}

func (c several) Words() cause.Words { return c.first }

// message gives each problem a line, so that no command runs into the next problem.
// It leaves out whole problems, and never the end of a command.
func (c several) message() string {
	const more = "more, which status.attention lists."
	message := c.messages[0]
	for _, next := range c.messages[1:] {
		if len(message)+len(next)+len(more)+2*len(katav1.NextProblem) > maxConditionMessage {
			return message + katav1.NextProblem + more
		}
		message += katav1.NextProblem + next
	}
	return message
}

// conditionWriter keeps a condition's transition time while its status stays.
type conditionWriter struct {
	generation int64
	last       *katav1.KataConfigStatus
	now        time.Time
}

func (w conditionWriter) condition(conditionType katav1.ConditionType, holds bool, why cause.Cause) katav1.Condition {
	words := why.Words()
	next := katav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, Reason: words.Reason, NextStep: words.Next,
		Message: words.Message(maxConditionMessage), LastTransitionTime: second(w.now), ObservedGeneration: w.generation,
	}
	problems, isSeveral := why.(several)
	if isSeveral {
		next.Message = problems.message()
	}
	if holds {
		next.Status = metav1.ConditionTrue
	}
	last := w.last.Condition(conditionType)
	if last.Status == next.Status && !last.LastTransitionTime.IsZero() {
		next.LastTransitionTime = last.LastTransitionTime
	}
	return next
}

// OfDuplicate is the status of a KataConfig that is not the active one.
func OfDuplicate(config *katav1.KataConfig, now time.Time) katav1.KataConfigStatus {
	why := cause.Say(katav1.ReasonDuplicate, "An older KataConfig existed when this one was created, so this one does nothing. "+
		"Delete it, and edit the other; or, once the other is gone, create it again without the annotation "+katav1.MemoryAnnotation+".")
	if memory.ReadConfig(config).Successor {
		why = cause.Say(katav1.ReasonDuplicate, "This KataConfig takes over once the one that is being deleted has gone.").
			Then("If that one stays, see why", "kata", "status")
	}
	write := conditionWriter{config.Generation, &config.Status, now}
	return katav1.KataConfigStatus{
		ObservedGeneration: config.Generation,
		Attention:          attention([]problem{{Cause: why}}),
		Conditions: []katav1.Condition{
			write.condition(katav1.ConditionReady, false, why),
			write.condition(katav1.ConditionInProgress, false, why),
			write.condition(katav1.ConditionDegraded, true, why),
			write.condition(katav1.ConditionStalled, true, brief(why, katav1.ConditionDegraded)),
		},
	}
}
