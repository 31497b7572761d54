package model

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// This file checks that stages run again for the nodes that an edit adds to them.

// rerunMemory is what the checks remember of a node that an edit has added to a stage which had begun.
type rerunMemory struct {
	// addedTo names that stage, until the node starts or leaves it.
	addedTo string
	// lacksApproval is set if the stage's approval was given before the edit, until the admin gives a new one.
	lacksApproval bool
}

// awaitsInstall is true for a selected node that could get Kata, and has not been started.
func (w *World) awaitsInstall(config *kataConfig, host *Host) bool {
	hasStarted := host.Installed || host.Has(katav1.EnrolledLabel) || host.namesOurConfig() || host.wasRolledBack
	return !hasStarted && host.fit() && w.asksFor(config, host) && !w.asksToLeave(config, host)
}

// stageAwaitedBy names the node's stage, if it has one and waits for its install.
func (w *World) stageAwaitedBy(config *kataConfig, host *Host) string {
	stages, index := config.Spec.Rollout.Stages, stageOf(config, host)
	if index == len(stages) || !w.awaitsInstall(config, host) {
		return ""
	}
	return stages[index].Name
}

// selectAlike reports whether two specs put any node into the same stage.
func selectAlike(a, b *katav1.KataConfigSpec) bool {
	sameStage := func(a, b katav1.Stage) bool { return a.Name == b.Name && reflect.DeepEqual(a.Selector, b.Selector) }
	return reflect.DeepEqual(a.KataConfigPoolSelector, b.KataConfigPoolSelector) && reflect.DeepEqual(a.ExistingPools, b.ExistingPools) &&
		slices.EqualFunc(a.Rollout.Stages, b.Rollout.Stages, sameStage)
}

// stagedSpecOf keeps no more than a later edit is compared with, or the search would tell more states apart.
func stagedSpecOf(config *kataConfig) *kataConfig {
	if len(config.Spec.Rollout.Stages) == 0 {
		return nil
	}
	return &kataConfig{ObjectMeta: metav1.ObjectMeta{UID: config.UID}, Spec: config.Spec}
}

// noteEdit is called whenever the operator could compare the spec with the last one that it read.
func (w *World) noteEdit(config *kataConfig) {
	if w.isUnusable(config) {
		return
	}
	last := w.fleet.lastRead
	w.fleet.lastRead = stagedSpecOf(config)
	isSameConfig := last != nil && last.UID == config.UID
	if last != nil && !isSameConfig {
		w.forgetStagesBegun()
	}
	isEdited := isSameConfig && !selectAlike(&last.Spec, &config.Spec)
	w.fleet.wasEdited = w.fleet.wasEdited || isEdited
	for _, host := range w.hosts {
		stage := w.stageAwaitedBy(config, host)
		if stage != host.addedTo || !isSameConfig {
			host.rerunMemory = rerunMemory{}
		}
		if isEdited && stage != "" && w.stageAwaitedBy(last, host) != stage {
			w.noteAdded(host, stage, last)
		}
		if host.addedTo != "" {
			memory := w.fleet.stages[stage]
			memory.runsAgain = true
			w.fleet.stages[stage] = memory
			host.lacksApproval = host.lacksApproval && lacksOnlyNewApproval(config, config.Spec.Rollout.Stages[stageOf(config, host)])
		}
	}
	w.fleet.editIsUnrecorded = isEdited || w.fleet.editIsUnrecorded
}

// noteAdded follows an edit of the spec last that has added a node to a stage.
func (w *World) noteAdded(host *Host, stage string, last *kataConfig) {
	memory := w.fleet.stages[stage]
	memory.wasWidened = true
	w.fleet.stages[stage] = memory
	if memory.begun && !writesAreRefused.allows(w.fleet.editIsUnrecorded) {
		host.rerunMemory = rerunMemory{addedTo: stage, lacksApproval: slices.Contains(last.Spec.Rollout.ApprovedStages, stage)}
	}
}

// forgetStagesBegun is for another KataConfig, whose soaks and approvals are its own.
func (w *World) forgetStagesBegun() {
	for name, memory := range w.fleet.stages {
		memory.begun, memory.soaked = false, false
		w.fleet.stages[name] = memory
	}
}

func lacksOnlyNewApproval(config *kataConfig, stage katav1.Stage) bool {
	return stage.Approval == katav1.ApprovalManual && slices.Contains(config.Spec.Rollout.ApprovedStages, stage.Name)
}

// noteStagesAtRest finds the stages that the operator must know to have begun.
func (w *World) noteStagesAtRest(config *kataConfig) {
	if config == nil || w.fleet.stages == nil || w.isUnusable(config) || writesAreRefused.allows(w.Refuse != nil || len(w.failing) > 0) {
		return
	}
	w.fleet.editIsUnrecorded = false
	for i, shown := range config.Status.Stages {
		memory, isKnown := w.fleet.stages[shown.Name]
		hasProvenNode := shown.ReadyNodeCount > 0 && slices.ContainsFunc(w.hostsOfStage(config, i), (*Host).HasRole) // the count has deselected nodes too
		if isKnown && hasProvenNode && (shown.State == katav1.StageDone || shown.State == katav1.StageSoaking) {
			memory.begun = true
			w.fleet.stages[shown.Name] = memory
		}
	}
}

// noteRerunApproved follows the admin's approval of a stage under a new name.
func (w *World) noteRerunApproved(stage string) {
	for _, host := range w.hosts {
		host.lacksApproval = host.lacksApproval && host.addedTo != stage
	}
}

// checkRerun judges the install of a node that an edit may have added.
func (w *World) checkRerun(next *Host, subject string) {
	if next.addedTo == "" {
		return
	}
	config := w.Config()
	for _, earlier := range config.Spec.Rollout.Stages[:stageOf(config, next)] {
		w.promise(!w.fleet.stages[earlier.Name].runsAgain, "P4: "+subject+" starts before the stage "+earlier.Name+" has run again")
	}
	w.promise(!next.lacksApproval, "P4: "+subject+" starts on an approval from before the edit that added it")
}

// stageMayAwaitApproval is false if each Manual stage is approved, and no edit can have outdated that.
func (w *World) stageMayAwaitApproval() bool {
	rollout := w.Config().Spec.Rollout
	return slices.ContainsFunc(rollout.Stages, func(stage katav1.Stage) bool {
		return stage.Approval == katav1.ApprovalManual && (w.fleet.wasEdited || !slices.Contains(rollout.ApprovedStages, stage.Name))
	})
}
