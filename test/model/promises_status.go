package model

import (
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// checkStatusAtRest requires that all that people read is true, once nothing moves.
func (w *World) checkStatusAtRest() {
	config := w.Config()
	for _, host := range w.Hosts() {
		record := host.Record()
		if record.Phase == "" {
			w.promise(!w.asksFor(config, host) || w.isUnusable(config) || config.DeletionTimestamp != nil, "P7: nothing is said of the selected node "+host.Name)
			continue
		}
		w.promise(w.phaseIsTrue(host), fmt.Sprintf("P7: %s is not in the phase of %s", host.Name, host.State()))
		w.promise(w.reasonIsTrue(host), fmt.Sprintf("P7: %s does not have the reason of %s", host.Name, host.State()))
		w.promise(strings.HasSuffix(record.Message, record.NextStep), "P7: the message of "+host.Name+" does not end in its next step")
	}
	w.checkGateAtRest()
	w.checkApprovalsAtRest()
	w.checkCounts()
	w.checkClassCounts()
	w.checkConditions()
	w.checkAttention()
	w.forgetSpareReboots()
}

func (w *World) phaseIsTrue(h *Host) bool {
	config := w.Config()
	provable := h.available() && h.runsKata() && h.probeIsLive() && !h.Unreadable && !h.lacksHandler() &&
		(!bootsSandbox(config) || (!h.failsBootTest() && !h.Full && h.guestFailedOn != h.bootID))
	switch h.Record().Phase {
	case katav1.PhaseReady:
		return h.HasRole() && w.passed[h.bootID] && !h.reportFails() && !h.lacksHandler()
	case katav1.PhaseVerifying, katav1.PhaseFailedToInstall, katav1.PhaseBroken:
		return !provable || h.wasRolledBack || annotationsFull.allows(h.isFull())
	case katav1.PhaseIneligible, katav1.PhaseWaitingToInstall:
		return !h.Has(katav1.EnrolledLabel) || w.takingOver()
	case katav1.PhaseInstalling:
		pool := w.poolOf(h.Node())
		return pool != nil && (pool.Name != "worker" || w.hasExtension(pool.Spec.Configuration.Name))
	case katav1.PhaseWaitingToUninstall:
		return !w.asksFor(config, h) || w.isUnusable(config) || config.DeletionTimestamp != nil || w.leavesWithWorker(config, h)
	case katav1.PhaseUninstalling:
		return !h.Has(katav1.EnrolledLabel)
	case katav1.PhaseFailedToUninstall:
		return h.degraded() || annotationsFull.allows(h.isFull()) || w.poolOf(h.Node()) == nil
	}
	return false
}

// reasonIsTrue is false for the reasons that no history should bring about.
func (w *World) reasonIsTrue(h *Host) bool {
	config, record := w.Config(), h.Record()
	rollout := config.Spec.Rollout
	switch record.Reason {
	case katav1.ReasonProven:
		return !h.down && h.probeIsLive() && !h.Unreadable && !h.isInMaintenance()
	case katav1.ReasonNodeCordoned:
		return !h.down && h.probeIsLive() && !h.Unreadable && h.isInMaintenance()
	case katav1.ReasonNodeDown:
		return h.down
	case katav1.ReasonProbeSilent:
		return !h.down && !h.probeIsLive()
	case katav1.ReasonWaitingForProbe, katav1.ReasonProbeUnavailable:
		return !h.probeIsLive()
	case katav1.ReasonCheckFailed, katav1.ReasonWaitingForRuntime:
		return h.reportFails()
	case katav1.ReasonCheckInconclusive:
		return h.reports(katav1.CheckUnknown)
	case katav1.ReasonHandlerNotLoaded:
		return h.lacksHandler()
	case katav1.ReasonBootTestNoRoom:
		return h.Full
	case katav1.ReasonBootTestRunning:
		return bootsSandbox(config) && (h.failsBootTest() || h.Full)
	case katav1.ReasonBootTestFailed:
		return h.failedOn == h.bootID
	case katav1.ReasonNoVirtualization:
		return h.NoKVM
	case katav1.ReasonUnsupportedArchitecture:
		return h.Node().Status.NodeInfo.Architecture != "amd64"
	case katav1.ReasonInOtherPool:
		return !w.asksFor(config, h) || w.isUnusable(config)
	case katav1.ReasonInvalidSpec:
		return w.isUnusable(config)
	case katav1.ReasonUnsupported:
		wish := w.wishOf(config, h)
		return w.isUnusable(config) || (wish.inPlace && wish.settings != "")
	case katav1.ReasonHazard:
		isWorkerSpecial := get[*mcfgv1.MachineConfig](w.live, TuningName) != nil || get[*mcfgv1.KubeletConfig](w.live, "worker") != nil || w.hasLatencyProfile()
		return len(config.Spec.AcceptHazards) == 0 && isWorkerSpecial
	case katav1.ReasonPaused:
		return rollout.Paused
	case katav1.ReasonOutsideWindow:
		return len(rollout.Windows) > 0 && w.now().Hour() != 13
	case katav1.ReasonFrozen:
		return w.isFrozen(config)
	case katav1.ReasonHalted:
		return len(w.inPhase(katav1.PhaseFailedToInstall)) > int(rollout.MaxFailures)
	case katav1.ReasonRolledBack:
		return h.wasRolledBack
	case katav1.ReasonWaitingForApproval:
		return w.stageMayAwaitApproval() || w.updateMayAwaitApproval()
	case katav1.ReasonWaitingForStage:
		return w.isInLaterStage(config, h)
	case katav1.ReasonSoaking:
		return w.isInLaterStage(config, h) || w.updateMaySoak()
	case katav1.ReasonUpdateHalted:
		return w.mayBeHalted()
	case katav1.ReasonTakingOver:
		return w.takingOver()
	case katav1.ReasonPoolPaused:
		return slices.ContainsFunc(all[*mcfgv1.MachineConfigPool](w.live), func(pool *mcfgv1.MachineConfigPool) bool {
			return pool.Spec.Paused && strings.Contains(record.Message, pool.Name)
		})
	case katav1.ReasonPoolBlocked:
		return w.anyHost(func(other *Host) bool { return !other.available() && strings.Contains(record.Message, other.Name) })
	case katav1.ReasonStalled:
		awaitsProbes := strings.Contains(record.Message, "Waits for the probes")
		return h.Full || h.Unreadable || w.anyHost(func(other *Host) bool {
			isNamed := strings.Contains(record.Message, "held up by "+other.Name)
			return !other.available() || other.isFull() || (other.isMute() && (awaitsProbes || isNamed)) || (other.Full && isNamed)
		})
	case katav1.ReasonOtherUpdate:
		isAwaited := func(other *Host) bool { // it may have joined the pool with the update
			lacksProof := other.Record().Phase == katav1.PhaseVerifying || other.lacksLiveProof() || annotationsFull.allows(other.isFull())
			return lacksProof && strings.Contains(record.Message, "proven on "+other.Name)
		}
		return !h.done() || w.anyHost((*Host).updating) || w.anyHost((*Host).awaitsProofOfUpdate) || w.anyHost(isAwaited)
	case katav1.ReasonQueued:
		return w.anyHost((*Host).isAhead)
	case katav1.ReasonNodeUnavailable:
		return h.down || (!w.isExternal(config) && !h.available())
	case katav1.ReasonUpdating:
		return h.updating()
	case katav1.ReasonUpdateDegraded:
		return h.degraded()
	case katav1.ReasonKataPodsRunning:
		return h.hasBusyPods()
	case katav1.ReasonDrainWouldBlock:
		return h.mayBeGuardedByBudget()
	case katav1.ReasonBlockedByExistingKataPods:
		return config.DeletionTimestamp != nil && w.mayHaveBusyPods()
	case katav1.ReasonRemovalDelay:
		return w.asksToLeave(config, h) && removalDelay(config) > 0
	case katav1.ReasonSettling:
		return !h.deselectedAt.IsZero()
	case katav1.ReasonPoolRefused:
		return w.sharesEveryRole(w.poolOf(h.Node())) || w.anyHost(func(other *Host) bool {
			return (!other.fit() || other.reportFails()) && strings.Contains(record.Message, other.Name)
		})
	case katav1.ReasonWaitingForSettings:
		hasSettings := w.wishOf(config, h).settings != ""
		return hasSettings && w.anyHost(func(other *Host) bool { return other.namesOurConfig() && (other.isMute() || !other.Installed) })
	case katav1.ReasonUninstalling:
		return w.anyHost(func(other *Host) bool { return other.Record().Phase.Leaving() && !other.namesOurConfig() })
	case katav1.ReasonAnnotationsFull:
		return h.isFull()
	case katav1.ReasonWaitingForUpdate:
		isInOurUpdate := func(other *Host) bool { return other.isBehindOurPool() || (other.namesOurConfig() && other.updating()) }
		return isKept(config) && (w.anyHost(isInOurUpdate) || w.anyHost((*Host).awaitsProofOfUpdate))
	case katav1.ReasonDrainBlocked:
		return h.isDraining()
	case katav1.ReasonStageEmpty:
		return len(rollout.Stages) > 0 && w.hasEmptyStage()
	case katav1.ReasonMassRemoval:
		return w.mayBeMassRemoval(config) && (w.isDeselected(config, h) || w.waitsForOurPool(h))
	case katav1.ReasonRoleContested:
		return h.isContested()
	}
	return false
}

// isAhead reports whether others may be queued behind the node.
func (h *Host) isAhead() bool {
	record := h.Record()
	started := record.Phase == katav1.PhaseInstalling || record.Phase == katav1.PhaseVerifying || record.Phase == katav1.PhaseUninstalling
	// An existing pool loses the extension as a whole.
	holdsItsPool := record.Phase.Leaving() && !h.namesOurConfig()
	isRollingBack := h.wasRolledBack && h.namesOurConfig()
	return h.updating() || ((started || holdsItsPool || isRollingBack) && record.Reason != katav1.ReasonQueued)
}

func (w *World) anyHost(test func(*Host) bool) bool { return slices.ContainsFunc(w.Hosts(), test) }

func (w *World) countHosts(test func(*Host) bool) (count int) {
	for _, host := range w.hosts {
		if test(host) {
			count++
		}
	}
	return count
}

func (w *World) inPhase(phases ...katav1.Phase) []string {
	var names []string
	for _, host := range w.Hosts() {
		if slices.Contains(phases, host.Record().Phase) {
			names = append(names, host.Name)
		}
	}
	return names
}

func (w *World) checkCounts() {
	config := w.Config()
	counts := config.Status.KataNodes
	// A node that is selected again on its way out may count already.
	var ready, least, most int32
	for _, host := range w.Hosts() {
		phase := host.Record().Phase
		w.promise(w.readyIsTrue(host), fmt.Sprintf("P7: %s has ready: %t in %s", host.Name, host.Record().Ready, host.State()))
		if host.Record().Ready {
			ready++
		}
		switch {
		case phase == "" || phase == katav1.PhaseIneligible:
		case !phase.Leaving(), host.isKept():
			least, most = least+1, most+1
		case w.isUnusable(config) || host.isSelected(config):
			most++
		}
	}
	w.promise(counts.ReadyNodeCount == ready, fmt.Sprintf("P7: readyNodeCount is %d, and %d nodes are ready", counts.ReadyNodeCount, ready))
	w.promise(least <= counts.NodeCount && counts.NodeCount <= most, fmt.Sprintf("P7: nodeCount is %d, and not %d to %d", counts.NodeCount, least, most))
	for _, list := range [][2][]string{
		{counts.WaitingToInstall, w.inPhase(katav1.PhaseWaitingToInstall)},
		{counts.Installing, w.inPhase(katav1.PhaseInstalling, katav1.PhaseVerifying)},
		{counts.FailedToInstall, w.inPhase(katav1.PhaseFailedToInstall, katav1.PhaseBroken)},
		{counts.WaitingToUninstall, w.inPhase(katav1.PhaseWaitingToUninstall)},
		{counts.Uninstalling, w.inPhase(katav1.PhaseUninstalling)},
		{counts.FailedToUninstall, w.inPhase(katav1.PhaseFailedToUninstall)},
	} {
		w.promise(slices.Equal(list[0], list[1]), fmt.Sprintf("P7: the status lists %v in place of %v", list[0], list[1]))
	}
}

func (w *World) checkConditions() {
	status := &w.Config().Status
	progress, degraded := status.Condition(katav1.ConditionInProgress), status.Condition(katav1.ConditionDegraded)
	w.promise(status.Condition(katav1.ConditionReady).IsTrue() == w.allSelectedAreReady(), "P7: the condition Ready contradicts the counts")

	unfinished := w.anyHost(func(h *Host) bool {
		return !slices.Contains([]katav1.Phase{"", katav1.PhaseReady, katav1.PhaseIneligible}, h.Record().Phase)
	})
	w.promise(progress.IsTrue() || !unfinished, "P7: InProgress is False while nodes are unfinished")
	w.promise(!progress.IsTrue() || progress.Reason != katav1.ReasonNodeDown, "P7: a node that is down counts as work in progress")
	hasStages := len(w.Config().Spec.Rollout.Stages) > 0
	w.promise(progress.Reason != katav1.ReasonSoaking || hasStages || w.updateMaySoak(), "P7: InProgress says Soaking, and nothing has a soak")
	mayAwaitApproval := w.stageMayAwaitApproval() || w.updateMayAwaitApproval()
	w.promise(progress.Reason != katav1.ReasonWaitingForApproval || mayAwaitApproval, "P7: InProgress waits for an approval that nothing needs")
	w.promise(progress.Reason != katav1.ReasonInstalling || w.Config().DeletionTimestamp == nil, "P7: InProgress says Installing during a deletion")

	failed := w.anyHost(func(h *Host) bool { return h.Record().Phase.Failed() })
	needsAPerson := w.anyHost(func(h *Host) bool {
		return h.Record().Reason == katav1.ReasonStalled || h.Record().Reason == katav1.ReasonMassRemoval
	})
	w.promise(degraded.IsTrue() || (!failed && !needsAPerson && !w.isUnusable(w.Config())), "P7: Degraded is False while a person is needed")
	w.promise(degraded.IsTrue() || !w.anyHost((*Host).hasLostAClass), "P7: Degraded is False while a class that was proven is gone")
	w.promise(degraded.Reason != katav1.ReasonNodesFailed || failed, "P7: Degraded speaks of failed nodes, and there are none")
	w.promise(degraded.Reason != katav1.ReasonUpdateHalted || w.mayBeHalted(), "P7: Degraded blames an update on which no node has failed")
	isWrongToCall := !progress.IsTrue() || w.anyHost((*Host).hasJustMoved)
	w.promise(degraded.Reason != katav1.ReasonNoProgress || !isWrongToCall, "P7: Degraded speaks of a standstill, and there is none")
	w.promise(degraded.Reason != katav1.ReasonWriteRefused, "P7: Degraded speaks of a refusal that has ended")
}

// checkNothingIsOverdue takes the nodes' states and progress of over an hour ago. Nothing has
// befallen the cluster since.
func (w *World) checkNothingIsOverdue(before, progressBefore []string) {
	progress := w.progress()
	for i, host := range w.Hosts() {
		record := host.Record()
		if host.State() != before[i] {
			continue
		}
		stuck := record.Reason == katav1.ReasonPoolBlocked || (record.Reason == katav1.ReasonUpdating && record.Phase != katav1.PhaseVerifying)
		hasMoved := progress[i] != progressBefore[i] // as through another update, after which its wait is a new one
		w.promise(!stuck || hasMoved || record.Phase.Failed(), "P7: nobody is called for "+host.Name+" after an hour in "+host.State())
		w.promise(record.Reason != katav1.ReasonBootTestRunning || record.Phase == katav1.PhaseReady, "P7: the boot test of "+host.Name+" runs beyond verifyTimeout")
		outdated := host.testedOn == host.bootID && host.testedEdits != host.ConfigEdits && w.testsBoots() && !annotationsFull.allows(host.isFull())
		w.promise(record.Phase != katav1.PhaseReady || !outdated || !host.probeIsLive() || host.Unreadable || host.Full || !host.available(),
			"P2: "+host.Name+" stays ready on a boot test of another configuration")
	}
}
