package model

import (
	"cmp"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
)

// This file checks the order of installs: the first node, stages, soaks and racks.

// fleetMemory is what the checks remember of an install. It ends when no node has Kata.
type fleetMemory struct {
	// anyPassed is set once a probe has passed on some node.
	anyPassed bool
	stages    map[string]stageMemory
	// lastRead is the last usable KataConfig that the operator read, if that had stages. wasEdited is set once two of them selected differently.
	lastRead  *kataConfig
	wasEdited bool
	// editIsUnrecorded is set from an edit until the operator is at rest with all its writes made.
	// The operator may compare the next with an older spec.
	editIsUnrecorded bool
}

type stageMemory struct {
	// soaked is set once the status has said Soaking, and over once the stage may have finished.
	soaked, over bool
	// begun is set once the status has shown a node of it proven. runsAgain is set from when an edit
	// has added a node since, until the stage may have finished again.
	begun, runsAgain bool
	// wasWidened is set once an edit has added a node to the stage.
	wasWidened bool
}

// stageOf is the index of the node's stage. Nodes that match none go last.
func stageOf(config *kataConfig, host *Host) int {
	stages := config.Spec.Rollout.Stages
	if i := slices.IndexFunc(stages, func(stage katav1.Stage) bool { return matches(stage.Selector, host.Node()) }); i >= 0 {
		return i
	}
	return len(stages)
}

func (w *World) hostsOfStage(config *kataConfig, index int) []*Host {
	return slices.DeleteFunc(w.Hosts(), func(host *Host) bool {
		return !host.fit() || !w.asksFor(config, host) || w.asksToLeave(config, host) || host.Record().Phase.Leaving() || stageOf(config, host) != index
	})
}

// hasEmptyStage also takes a stage that has lost the nodes which an edit added.
func (w *World) hasEmptyStage() bool {
	config := w.Config()
	awaitsInstall := func(host *Host) bool { return w.awaitsInstall(config, host) }
	for i, stage := range config.Spec.Rollout.Stages {
		hosts := w.hostsOfStage(config, i)
		if len(hosts) == 0 || (w.fleet.stages[stage.Name].wasWidened && !slices.ContainsFunc(hosts, awaitsInstall)) {
			return true
		}
	}
	return false
}

// noteStages is called whenever the operator could find a stage finished.
func (w *World) noteStages() {
	config := w.Config()
	if config != nil {
		w.noteEdit(config)
	}
	if config == nil || len(config.Spec.Rollout.Stages) == 0 {
		for name, memory := range w.fleet.stages {
			w.fleet.stages[name] = stageMemory{over: memory.over} // a stage that comes back is a new one
		}
		return
	}
	if w.fleet.stages == nil {
		w.fleet.stages = map[string]stageMemory{}
	}
	for i, stage := range config.Spec.Rollout.Stages {
		memory := w.fleet.stages[stage.Name]
		isCurrent := config.Status.Condition(katav1.ConditionReady).ObservedGeneration == config.Generation
		isSoaking := func(shown katav1.StageStatus) bool {
			return shown.Name == stage.Name && shown.State == katav1.StageSoaking
		}
		memory.soaked = memory.soaked || (isCurrent && slices.ContainsFunc(config.Status.Stages, isSoaking))
		hosts := slices.DeleteFunc(w.hostsOfStage(config, i), func(host *Host) bool { return poolGoesAtOnce.allows(w.waitsForLaterStage(config, host)) })
		allSoaked := !slices.ContainsFunc(hosts, func(host *Host) bool { return !host.hasSoaked(config, stage) })
		memory.over = memory.over || (allSoaked && (len(hosts) > 0 || !memory.soaked))
		memory.runsAgain = memory.runsAgain && !allSoaked
		w.fleet.stages[stage.Name] = memory
	}
}

func (w *World) isInLaterStage(config *kataConfig, host *Host) bool {
	return stageOf(config, host) > 0 || poolGoesAtOnce.allows(w.waitsForLaterStage(config, host))
}

// waitsForLaterStage is true for a node without Kata whose existing pool has a selected node in a later stage.
func (w *World) waitsForLaterStage(config *kataConfig, host *Host) bool {
	pool := w.poolOf(host.Node())
	return !host.Installed && w.asksInPlaceFor(config, pool) && w.anyHost(func(other *Host) bool {
		return w.poolOf(other.Node()) == pool && other.isSelected(config) && stageOf(config, other) > stageOf(config, host)
	})
}

// hasSoaked reports whether the node's probe first passed a soak ago. A node that
// may count as a tolerated failure need only have started by then.
func (h *Host) hasSoaked(config *kataConfig, stage katav1.Stage) bool {
	since := h.firstPassedAt
	if config.Spec.Rollout.MaxFailures > 0 {
		since = cmp.Or(h.enrolledAt, since)
		if since.IsZero() && (h.Installed || h.degraded() || h.namesOurConfig()) {
			since = h.Node().CreationTimestamp.Time
		}
	}
	return !since.IsZero() && (stage.Soak == nil || h.w.now().Sub(since) >= stage.Soak.Duration)
}

// checkOrder judges an install that starts now.
func (w *World) checkOrder(next *Host) {
	config := w.Config()
	for _, other := range w.Hosts() {
		w.promise(w.fleet.anyPassed || !other.isInstalling(), "P4: "+next.Name+" starts beside "+other.Name+", before a first node is proven")
	}
	stages, index := config.Spec.Rollout.Stages, stageOf(config, next)
	if len(stages) == 0 || w.maySkipTheQueue(next) {
		return
	}
	for _, earlier := range stages[:index] {
		w.promise(w.fleet.stages[earlier.Name].over, "P4: "+next.Name+" starts before the stage "+earlier.Name+" is proven and has soaked")
	}
	w.checkApproval(next, next.Name)
	w.checkRerun(next, next.Name)
	if index < len(stages) && stages[index].TopologyKey != "" {
		w.checkRack(next, stages[index].TopologyKey, w.hostsOfStage(config, index))
	}
}

func (w *World) checkApproval(host *Host, subject string) {
	rollout, index := w.Config().Spec.Rollout, stageOf(w.Config(), host)
	if index == len(rollout.Stages) {
		return
	}
	stage := rollout.Stages[index]
	approved := stage.Approval != katav1.ApprovalManual || slices.Contains(rollout.ApprovedStages, stage.Name)
	w.promise(approved, "P4: "+subject+" starts before its stage is approved")
}

// checkRack requires that no rack starts while another is under way.
func (w *World) checkRack(next *Host, key string, stage []*Host) {
	inItsRack := func(host *Host) bool { return host.Node().Labels[key] == next.Node().Labels[key] }
	hasStarted := func(host *Host) bool { return host.Has(katav1.EnrolledLabel) && !host.HasRole() }
	if slices.ContainsFunc(stage, func(host *Host) bool { return inItsRack(host) && hasStarted(host) }) {
		return
	}
	for _, other := range stage {
		w.promise(inItsRack(other) || !other.isInstalling(), "P4: "+next.Name+" starts while "+other.Name+" of another rack is under way")
	}
}

// isInstalling is true from the operator's word until the MCO has finished or given up.
func (h *Host) isInstalling() bool {
	return h.Has(katav1.EnrolledLabel) && !h.enrolledAt.IsZero() && !isOurConfig(h.Node().Annotations[currentKey]) &&
		!h.degraded() && h.isSelected(h.w.Config())
}

func (w *World) maySkipTheQueue(host *Host) bool {
	return w.Config().Spec.Rollout.NewNodes == katav1.NewNodesImmediately && !host.Has(katav1.EnrolledLabel) &&
		w.now().Sub(host.Node().CreationTimestamp.Time) < time.Hour && len(host.kataPods()) == 0 && w.fleet.anyPassed
}

// checkLeaving judges a node that is taken out of the pool, which reboots it.
func (w *World) checkLeaving(host *Host) {
	config := w.Config()
	phase := host.Record().Phase
	hasFailed := phase == katav1.PhaseFailedToInstall || (phase == "" && host.wasCalledFailed) // a Keep deletion takes the record
	hasFailedAndIsAskedFor := hasFailed && w.asksFor(config, host) && !isDeleted(config)
	if host.mayLeave() && !hasFailedAndIsAskedFor {
		w.checkRemovalIsCleared(host)
		return
	}
	w.promise(!w.asksToLeave(config, host), "P3: "+host.Name+" leaves the pool before removalDelay has passed")
	w.promise(config.Spec.Rollout.OnFailure == katav1.FailureRollBack, "P3: "+host.Name+" is rolled back unasked")
	w.promise(!host.degraded(), "P3: "+host.Name+" is degraded, and is handed back to worker")
	w.promise(!host.HasRole() && !host.everAccepted, "P3: "+host.Name+" was proven, and is rolled back")
	host.rolledBack, host.wasRolledBack = true, true
	host.rebootsAsked += 2 // onFailure asks for this one, and a retry or a new selection for the way back in
}
