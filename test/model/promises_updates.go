package model

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// This file checks rollout.updates: a gated update stops after its first wave, for a soak and then for an approval.

// trialMemory follows the last config that the MCO has begun to give kata-oc in a gated update.
type trialMemory struct {
	target string
	// isRevert is set if other nodes ran the target already.
	isRevert bool
	// wasProven is set once Kata has worked on a node of the first wave, before the update and after it.
	wasProven bool
	// wasRevised is set once the pool has had a target without one of the changes.
	wasRevised bool
	// steadySince is the earliest moment at which the soak can have begun.
	steadySince time.Time
	// These are set once the operator could have found the soak over, and the update approved or in no need of that.
	soaked, approved bool
}

func (m trialMemory) isOver() bool { return m.target == "" || m.isRevert || (m.soaked && m.approved) }

// noteSent follows the MCO as it starts on a node in a gated update.
func (w *World) noteSent(host *Host, target string) {
	if w.trial.target != target {
		runsTarget := func(other *Host) bool { return other.Node().Annotations[currentKey] == target }
		w.startTrial(trialMemory{target: target, isRevert: w.anyHost(runsTarget) || w.pools.completed == target})
		w.noteTrial()
	}
	host.onTrial = host.inWave && !w.trial.isOver()
}

func (w *World) startTrial(next trialMemory) {
	w.trial = next
	for _, host := range w.hosts {
		host.onTrial = false
	}
}

// isSteadyOn is true while the node is up, and its probe has passed on this boot and that config.
func (h *Host) isSteadyOn(config string) bool {
	return !h.down && h.w.passed[h.bootID] && h.passedOnConfig == config
}

// firstWaveIsSteady leaves out nodes that are on their way out, and failures that the spec tolerates.
func (w *World) firstWaveIsSteady(config *kataConfig) bool {
	isSteady := func(host *Host) bool { return host.isSteadyOn(w.trial.target) }
	unsteady := w.countHosts(func(host *Host) bool { return host.onTrial && host.deselectedAt.IsZero() && !isSteady(host) })
	return w.anyHost(isSteady) && unsteady <= int(config.Spec.Rollout.MaxFailures)
}

// noteTrial is called whenever the operator could let an update go on.
func (w *World) noteTrial() {
	config, trial := w.storedConfig(), &w.trial
	if config == nil || trial.isOver() {
		return
	}
	soak := updateSoak(config)
	if soak > 0 && w.firstWaveIsSteady(config) {
		trial.steadySince = cmp.Or(trial.steadySince, w.now())
	}
	trial.soaked = trial.soaked || soak == 0 || (!trial.steadySince.IsZero() && w.now().Sub(trial.steadySince) >= soak)
	trial.approved = trial.approved || config.Spec.Rollout.Updates.Approval != katav1.ApprovalManual
}

// noteTrialAtRest starts the soak again for what the operator must have seen.
func (w *World) noteTrialAtRest(config *kataConfig) {
	pool, trial := w.ourPool(), &w.trial
	if trial.target == "" {
		return
	}
	if pool == nil || !w.anyHost((*Host).isBehindOurPool) || !w.isGated(w.pools.completed, pool.Spec.Configuration.Name) {
		w.startTrial(trialMemory{})
		return
	}
	if trial.isOver() || writesAreRefused.allows(w.Refuse != nil || len(w.failing) > 0) {
		return
	}
	trial.wasProven = trial.wasProven || w.anyHost(func(host *Host) bool {
		return host.onTrial && host.isSteadyOn(trial.target) && !host.updating() && host.Record().Reason == katav1.ReasonProven
	})
	if !w.firstWaveIsSteady(config) {
		trial.steadySince = time.Time{}
	}
}

// noteUpdateApproved goes by what the status told the admin: that the update is halted, or that its first wave is proven.
func (w *World) noteUpdateApproved(shown *katav1.UpdateStatus) {
	if shown == nil || shown.State == katav1.UpdateHalted {
		w.noteHaltApproved()
		return
	}
	config, _, _ := strings.Cut(shown.Target, " ") // a layered image may follow
	w.trial.approved = w.trial.approved || config == w.trial.target
}

// noteRevision follows the MCO as it renders a new config for kata-oc.
func (w *World) noteRevision(next *mcfgv1.MachineConfig) {
	if tried := w.renderedConfig(w.trial.target); tried != nil && revises(next, tried) {
		w.trial.wasRevised = true
	}
}

// checkTrial judges a write that lets the pool's target reach further nodes.
func (w *World) checkTrial(subject string, pool *mcfgv1.MachineConfigPool) {
	trial := w.trial
	if trial.isOver() || !trial.wasProven || !w.keepsChange(pool.Spec.Configuration.Name, trial.target) {
		return
	}
	if fixIsTried.allows(trial.wasRevised && pool.Spec.Configuration.Name != trial.target) {
		return
	}
	isSpared := func(host *Host) bool {
		return host.isBehindOurPool() && !host.released && host.Node().Annotations[desiredKey] != trial.target
	}
	hasWitness := w.anyHost(func(host *Host) bool { return host.onTrial && host.deselectedAt.IsZero() && !host.mayHaveFailed() })
	triesAnother := !hasWitness && w.Config().Spec.Rollout.MaxFailures > 0
	if !w.anyHost(isSpared) || triesAnother {
		return
	}
	w.promise(trial.soaked, "P4: "+subject+" starts before the update's first wave has soaked")
	w.promise(trial.approved, "P4: "+subject+" starts before the update is approved")
}

// keepsChange reports whether a rendered config is the tried one, or that and some unrelated MachineConfigs.
func (w *World) keepsChange(newer, tried string) bool {
	a, b := w.renderedConfig(tried), w.renderedConfig(newer)
	if a == nil || b == nil {
		return false
	}
	onlyAdds := !revises(b, a) && len(b.Spec.KernelArguments) > len(a.Spec.KernelArguments) && breaksKata(a) == breaksKata(b)
	return newer == tried || onlyAdds
}

// revises reports whether a rendered config lacks a MachineConfig of an older one, or has other files.
func revises(newer, older *mcfgv1.MachineConfig) bool {
	isGone := func(argument string) bool { return !slices.Contains(newer.Spec.KernelArguments, argument) }
	return slices.ContainsFunc(older.Spec.KernelArguments, isGone) || !bytes.Equal(older.Spec.Config.Raw, newer.Spec.Config.Raw)
}

// mayStopUpdate is false unless the pool has an update that rollout.updates applies to.
func (w *World) mayStopUpdate() bool {
	pool := w.ourPool()
	if pool == nil || !w.anyHost((*Host).isBehindOurPool) {
		return false
	}
	target := pool.Spec.Configuration.Name
	neverLeftIt := func(host *Host) bool { return host.Node().Annotations[currentKey] == target && host.updatedAt.IsZero() }
	isRevert := w.pools.completed == target && w.anyHost(neverLeftIt)
	return !isRevert
}

func (w *World) updateMaySoak() bool { return updateSoak(w.Config()) > 0 && w.mayStopUpdate() }

func (w *World) updateMayAwaitApproval() bool {
	return w.Config().Spec.Rollout.Updates.Approval == katav1.ApprovalManual && w.mayStopUpdate()
}

// checkApprovalsAtRest requires that nothing waits which has been approved, and that a wait for an approval names one.
func (w *World) checkApprovalsAtRest() {
	config := w.Config()
	if w.isUnusable(config) {
		return
	}
	given := slices.Concat(config.Spec.Rollout.ApprovedChanges, config.Spec.Rollout.ApprovedStages)
	for _, approval := range config.Status.Approvals {
		w.promise(!slices.Contains(given, approval.Name), "P7: status.approvals lists a name that is approved")
	}
	waits := config.Status.Condition(katav1.ConditionInProgress).Reason == katav1.ReasonWaitingForApproval
	w.promise(!waits || len(config.Status.Approvals) > 0, "P7: InProgress waits for an approval that status.approvals does not name")
}
