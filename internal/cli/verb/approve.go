package verb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/text"
)

// Approve lets a stage start, or a change that status.approvals names.
func Approve(name string) Verb {
	return Verb{approves: true, decide: func(s subject) (Outcome, error) {
		rollout := &s.config.Spec.Rollout
		name := approvalFor(name, s.waiting)
		for _, stage := range rollout.Stages {
			if stage.Name == name {
				return approveStage(s.config, stage)
			}
		}
		if slices.Contains(rollout.ApprovedChanges, name) {
			return Outcome{Message: "The change " + name + " is already approved."}, nil
		}
		for _, pending := range s.waiting {
			if pending.Name == name {
				return approveChange(s.config, pending, s.waiting), nil
			}
		}
		unknown, waiting := fmt.Sprintf("the KataConfig %s has no stage or waiting change %q", s.config.Name, name), Unapproved(s.config)
		if len(waiting) == 0 {
			return Outcome{}, fmt.Errorf("%s, and nothing awaits approval", unknown)
		}
		return Outcome{}, fmt.Errorf("%s; these await approval: %s", unknown, text.List(waiting, len(waiting)))
	}}
}

// readWaiting goes by the operator's memory, as the status names a stage's new approval only in its turn.
// It does without the pool's memory if the user may not read that.
func readWaiting(ctx context.Context, c client.Reader, config *katav1.KataConfig) ([]katav1.PendingApproval, error) {
	waiting, rollout := slices.Clone(config.Status.Approvals), &config.Spec.Rollout
	if len(rollout.ApprovedStages) == 0 {
		return waiting, nil
	}
	pool := &mcfgv1.MachineConfigPool{}
	err := c.Get(ctx, client.ObjectKey{Name: katav1.PoolName}, pool)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) {
		return nil, err
	}
	onPool, _ := memory.ReadPool(pool, config)
	for _, stored := range []memory.Stages{onPool.Stages, memory.ReadConfig(config).Stages} {
		for _, stage := range rollout.ApprovedStages {
			if name := stored.Reruns[stage].Approval; name != "" && stored.Config == config.UID {
				waiting = append(waiting, katav1.PendingApproval{Name: name, Stage: stage, Message: effectOfApproval(config.Status, stage)})
			}
		}
	}
	return waiting, nil
}

// approvalFor takes a stage's name for that of its approval, if the stage waits to run again.
func approvalFor(name string, waiting []katav1.PendingApproval) string {
	for _, pending := range waiting {
		if pending.Stage == name && name != "" {
			return pending.Name
		}
	}
	return name
}

// approved locks: a merge patch replaces a whole list, and so would drop an approval that came meanwhile.
func approved(what string, effects []string) Outcome {
	return Outcome{Changed: true, locks: true, Message: what + " is approved.", Next: watchStatus, Effects: effects}
}

func approveStage(config *katav1.KataConfig, stage katav1.Stage) (Outcome, error) {
	before := config.Spec.Rollout.ApprovedStages
	switch {
	case stage.Approval != katav1.ApprovalManual:
		return Outcome{}, fmt.Errorf("the stage %s starts by itself, and needs no approval; to hold it, give it approval: Manual", stage.Name)
	case slices.Contains(before, stage.Name):
		return Outcome{Message: "The stage " + stage.Name + " is already approved."}, nil
	}
	o := approved("The stage "+stage.Name, effectsOfStage(config, effectOfApproval(config.Status, stage.Name)))
	o.Patch.Spec.Rollout.ApprovedStages = append(slices.Clone(before), stage.Name)
	return o, nil
}

// approveChange drops the names that no longer wait, or the list would fill up.
func approveChange(config *katav1.KataConfig, pending katav1.PendingApproval, waiting []katav1.PendingApproval) Outcome {
	isOver := func(name string) bool {
		return !slices.ContainsFunc(waiting, func(other katav1.PendingApproval) bool { return other.Name == name })
	}
	o := approvedChange(config, pending)
	o.Patch.Spec.Rollout.ApprovedChanges = append(slices.DeleteFunc(slices.Clone(config.Spec.Rollout.ApprovedChanges), isOver), pending.Name)
	return o
}

func approvedChange(config *katav1.KataConfig, pending katav1.PendingApproval) Outcome {
	effect := text.Line(pending.Message, maxEffect)
	if pending.Stage != "" {
		return approved("The new run of the stage "+pending.Stage, effectsOfStage(config, effect))
	}
	kind, _, _ := strings.Cut(pending.Name, "-")
	return approved("The change "+pending.Name, append([]string{effect}, holds(config, liftedBy[kind])...))
}

const maxEffect = 1024

// liftedBy has the hold that each kind of approval ends. A change's name begins with its kind.
var liftedBy = map[string]katav1.Reason{"removal": katav1.ReasonMassRemoval, "update": katav1.ReasonUpdateHalted}

// effectsOfStage adds the pools that a stage may start. The status does not tell in which stage a pool's turn comes.
func effectsOfStage(config *katav1.KataConfig, onItsNodes string) []string {
	var waiting []string
	for _, pool := range config.Status.InPlacePools {
		if !pool.Leaving && !slices.Contains(config.Status.ExistingPools, pool.Source) {
			waiting = append(waiting, "the pool "+pool.Name)
		}
	}
	effects := []string{onItsNodes}
	if len(waiting) > 0 {
		effects = append(effects, "If this starts the install in "+text.List(waiting, maxNames)+", all nodes there reboot, selected or not, at the pool's own pace.")
	}
	return append(effects, holds(config)...)
}

func effectOfApproval(status katav1.KataConfigStatus, name string) string {
	var stage katav1.StageStatus
	if i := slices.IndexFunc(status.Stages, func(s katav1.StageStatus) bool { return s.Name == name }); i >= 0 {
		stage = status.Stages[i]
	}
	switch stage.State {
	case katav1.StageWaitingForApproval:
		return fmt.Sprintf("It starts now. Its nodes that lack Kata (%d of %d) each reboot once.", stage.NodeCount-stage.ReadyNodeCount, stage.NodeCount)
	case katav1.StageInProgress, katav1.StageSoaking, katav1.StageDone:
		return "None of its nodes was waiting for approval."
	}
	return "It starts once the stages before it are done. Its nodes that lack Kata then each reboot once."
}

// Unapproved names the changes that wait for an approval, and the stages that need one and have none.
func Unapproved(config *katav1.KataConfig) []string {
	var names []string
	for _, stage := range config.Spec.Rollout.Stages {
		if stage.Approval == katav1.ApprovalManual && !slices.Contains(config.Spec.Rollout.ApprovedStages, stage.Name) {
			names = append(names, stage.Name)
		}
	}
	for _, pending := range config.Status.Approvals {
		if !slices.Contains(names, pending.Name) && !slices.Contains(config.Spec.Rollout.ApprovedStages, pending.Name) {
			names = append(names, pending.Name)
		}
	}
	return names
}
