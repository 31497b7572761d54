package forecast

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
)

// Hold is a pause, a closed window, a freeze, an upgrade, a soak or an approval.
type Hold struct {
	Reason  katav1.Reason `json:"reason"`
	Message string        `json:"message"`
	// NextStep is the command that ends Message, if it has one.
	NextStep string `json:"nextStep,omitempty"`
	// BeforeWave counts from 1.
	BeforeWave int `json:"beforeWave"`
	// SoakSeconds is what is left of a soak.
	SoakSeconds int `json:"soakSeconds,omitempty"`
}

// IsAsked reports whether the hold is one that the KataConfig itself asks for.
func (h Hold) IsAsked() bool {
	return h.endsInTime() || h.Reason == katav1.ReasonPaused || h.Reason == katav1.ReasonWaitingForApproval
}

func (h Hold) endsInTime() bool {
	return h.Reason == katav1.ReasonOutsideWindow || h.Reason == katav1.ReasonFrozen || h.Reason == katav1.ReasonSoaking
}

// liftHold notes one hold that ends by itself or by a single command, and ends
// it. It reports whether there was one.
func (w *world) liftHold() bool {
	rollout := &w.Config.Spec.Rollout
	paused := slices.ContainsFunc(w.Pools, func(pool mco.Pool) bool { return pool.Paused })
	switch {
	case rollout.Paused && w.noteHold(katav1.ReasonPaused):
		rollout.Paused = false
	case w.last.Intent.WaitsForSchedule() && (w.noteHold(katav1.ReasonFrozen) || w.noteHold(katav1.ReasonOutsideWindow)):
		rollout.Windows, rollout.Freezes = nil, nil // the timing goes by the schedule as it was
	// A soak ends whether or not the holds below do.
	case w.liftUpdateSoak():
	case len(w.holdsFor(katav1.ReasonSoaking)) > 0 && w.liftStageSoak():
	case w.Upgrading && w.noteHold(katav1.ReasonClusterUpgrading):
		w.Upgrading = false
	case paused && w.noteHold(katav1.ReasonPoolPaused):
		w.noteWhoMayPass()
		for i := range w.Pools {
			w.Pools[i].Paused = false
		}
	case w.last.Removals.Hold != nil && w.noteApproval(katav1.ReasonMassRemoval, w.last.Removals.Approval):
		rollout.MaxRemovals = new(intstr.FromString("100%"))
	default:
		return w.liftApproval() || w.liftStageSoak()
	}
	return true
}

func (w *world) liftApproval() bool {
	update := w.words.Status.Update
	if update != nil && update.State == katav1.UpdateWaitingForApproval && slices.ContainsFunc(w.last.Work.Approvals, w.approve) {
		w.noteWhoMayPass()
		return true
	}
	return slices.ContainsFunc(w.last.Stages.Approvals, w.approve)
}

func (w *world) liftUpdateSoak() bool {
	update := w.words.Status.Update
	if update == nil || update.State != katav1.UpdateSoaking {
		return false
	}
	soak := w.Config.Spec.Rollout.Updates.SoakTime()
	w.noteSoak("The update's first wave", soak, update.SoakEndsAt.Time)
	w.noteWhoMayPass()
	// A later update has a soak of its own, so the spec stays as it is.
	w.OwnPool.Memory.Update.SoakingSince = w.now.Add(-soak - time.Second).UTC().Truncate(time.Second)
	return true
}

func (w *world) liftStageSoak() bool {
	stages := w.Config.Spec.Rollout.Stages
	for i, stage := range w.words.Status.Stages {
		if stage.State == katav1.StageSoaking {
			if len(w.holdsFor(katav1.ReasonSoaking)) > 0 { // the last stage's may hold nothing
				w.noteSoak("The stage "+stage.Name, stages[i].Soak.Duration, stage.SoakEndsAt.Time)
			}
			stages[i].Soak = nil
			return true
		}
	}
	return false
}

// noteSoak has words of its own. Our clock stands still, so the planner's time for the end would be wrong.
func (w *world) noteSoak(subject string, soak time.Duration, endsAt time.Time) {
	left := endsAt.Sub(w.now.Truncate(time.Second))
	message := fmt.Sprintf("%s must stay proven for %s.", subject, duration.HumanDuration(soak))
	if left < soak.Truncate(time.Second) {
		message = fmt.Sprintf("%s must stay proven for another %s.", subject, duration.HumanDuration(left))
	}
	w.out.Holds = append(w.out.Holds, Hold{Reason: katav1.ReasonSoaking, Message: message, BeforeWave: len(w.out.Waves) + 1, SoakSeconds: int(left.Seconds())})
}

// approve reports false for an approval that holds nothing yet.
func (w *world) approve(approval katav1.PendingApproval) bool {
	rollout := &w.Config.Spec.Rollout
	names := &rollout.ApprovedChanges
	if approval.Name == approval.Stage {
		names = &rollout.ApprovedStages
	}
	if slices.Contains(*names, approval.Name) || !w.noteApproval(katav1.ReasonWaitingForApproval, approval) {
		return false
	}
	*names = append(*names, approval.Name)
	return true
}

const nameIsUnknown = "The NAME of each approval. Once it is due, oc kata status gives it."

// noteApproval hides a name that the operator has not given yet, as it depends on when the work is done.
func (w *world) noteApproval(reason katav1.Reason, approval katav1.PendingApproval) bool {
	holds := slices.DeleteFunc(w.holdsFor(reason), func(hold Hold) bool { return !strings.HasSuffix(hold.NextStep, " "+approval.Name) })
	isPending := func(pending katav1.PendingApproval) bool { return pending.Name == approval.Name }
	isKnown := approval.Name == approval.Stage || slices.ContainsFunc(w.startStatus.Config.Approvals, isPending)
	for _, hold := range holds {
		if !isKnown {
			hold.Message, hold.NextStep = strings.ReplaceAll(hold.Message, approval.Name, "NAME"), strings.ReplaceAll(hold.NextStep, approval.Name, "NAME")
		}
		w.out.Holds = append(w.out.Holds, hold)
	}
	if len(holds) > 0 && !isKnown && !slices.Contains(w.out.Assumptions, nameIsUnknown) {
		w.out.Assumptions = append(w.out.Assumptions, nameIsUnknown)
	}
	return len(holds) > 0
}

func (w *world) noteHold(reason katav1.Reason) bool {
	holds := w.holdsFor(reason)
	w.out.Holds = append(w.out.Holds, holds...)
	return len(holds) > 0
}

// holdsFor has each thing that the status says for a reason once.
func (w *world) holdsFor(reason katav1.Reason) (holds []Hold) {
	add := func(message, nextStep string) {
		hold := Hold{Reason: reason, Message: message, NextStep: nextStep, BeforeWave: len(w.out.Waves) + 1}
		if !slices.Contains(holds, hold) {
			holds = append(holds, hold)
		}
	}
	for i := range w.words.Nodes {
		if record := &w.words.Nodes[i].Record; record.Reason == reason {
			add(record.Message, record.NextStep)
		}
	}
	// An update is held with no node to show it.
	if progress := w.words.Status.Condition(katav1.ConditionInProgress); len(holds) == 0 && progress.Reason == reason {
		add(progress.Message, progress.NextStep)
	}
	return holds
}
