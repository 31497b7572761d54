package model

import (
	"cmp"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
)

// longestContest is how long a role may stay that another controller keeps setting.
const longestContest = 10 * time.Minute

// roleMemory is what the checks remember of one machine's role.
type roleMemory struct {
	// acceptedOn is the last boot on which the operator gave the role, or called the node
	// Ready with it. It is empty once that proof is refuted, or the role is gone.
	acceptedOn string
	// everAccepted stays until the node leaves the pool.
	everAccepted bool
	// bootedWithRoleOn is the last boot that had a role which was not given for it.
	bootedWithRoleOn string
	// rebootedAt is the first boot after acceptedOn, and timeout the shortest verifyTimeout since.
	rebootedAt time.Time
	timeout    time.Duration
	// unprovenSince is when the operator, at rest, first left the role without proof.
	unprovenSince time.Time
	// withdrawals counts how often the role was taken since the operator last gave it.
	withdrawals int
}

func (w *World) ignoresChecks() bool { return len(w.configsSeen()[0].Spec.Probe.IgnoreChecks) > 0 }

func (w *World) testsBoots() bool {
	return !slices.ContainsFunc(w.configsSeen(), func(config *kataConfig) bool { return !bootsSandbox(config) })
}

func (w *World) checkRecord(kataNode *katav1.KataNode) {
	record := kataNode.Status
	w.promise(record.Phase != "" && record.Reason != "" && record.Message != "", "P7: no reason for "+kataNode.Name)
	host, seen := w.hosts[kataNode.Name], get[*corev1.Node](w.cached, kataNode.Name)
	if host == nil || seen == nil || cacheLags.allows(seen.UID != host.Node().UID) {
		return
	}
	boot := seen.Status.NodeInfo.BootID
	w.checkClassRecords(host, boot, record.Classes.All())
	switch {
	case record.Phase == katav1.PhaseReady:
		w.promise(w.passed[boot+record.Class] || w.ignoresChecks(), "P1: "+host.Name+" is called Ready with no passing report on that boot")
		proofIsNotStored := writesAreRefused.allows(w.refuses(&corev1.Node{}))
		host.failedInstall, host.wasCalledFailed = false, host.wasCalledFailed && proofIsNotStored
	case record.Phase == katav1.PhaseFailedToInstall:
		// The time for which a role is kept without proof runs out during an update too.
		timedOut := keptForKataPods.allows(host.bootedWithRoleOn == host.bootID)
		showsOldFailure := cacheLags.allows(seen.ResourceVersion != host.Node().ResourceVersion && host.failedOn != "")
		isExcused := timedOut || showsOldFailure || failureStays.allows(host.hasFailedBefore())
		w.promise(record.Reason != katav1.ReasonUpdating || isExcused, "P7: an update of "+host.Name+" counts as a failed install")
		host.failedInstall, host.wasCalledFailed = true, true
	case record.Phase.Leaving():
		host.failedInstall = false
	}
}

// noteRefused remembers a failure that the operator was kept from recording.
func (w *World) noteRefused(o object) {
	kataNode, isRecord := o.(*katav1.KataNode)
	host := w.hosts[o.GetName()]
	if isRecord && host != nil && writesAreRefused.allows(kataNode.Status.Phase.Failed() && kataNode.Status.Reason != katav1.ReasonUpdating) {
		host.wasCalledFailed = true
	}
}

// hasFailedBefore also takes a failure that the last record had no way to show.
func (h *Host) hasFailedBefore() bool {
	last := h.Record().Phase
	wasHidden := (last == "" || last.Leaving()) && h.failedOn != ""
	return h.wasCalledFailed || last.Failed() || wasHidden
}

func (w *World) checkRoleGiven(host *Host) {
	refuted := host.reportFails() && !evidenceTakesTime.allows(w.raced())
	w.promise((w.passed[host.bootID] && !refuted && !host.down) || w.ignoresChecks(), "P1: "+host.Name+" gets the role with no passing report on this boot")
	w.promise(host.testedOn == host.bootID || !w.testsBoots(), "P1: "+host.Name+" gets the role with no boot test on this boot")
	w.promise(!host.lacksHandler(), "P1: "+host.Name+" gets the role although its kubelet does not list the handler")
	w.promise(!host.released || !host.namesOurConfig() || annotationsLost.allows(host.lostItsPast), "P1: "+host.Name+" gets the role on its way out")
	w.promise(slices.ContainsFunc(w.configsSeen(), func(config *kataConfig) bool {
		return host.isSelected(config) || (w.keepsSelection(config) && host.Has(katav1.SelectedLabel))
	}), "P1: "+host.Name+" gets the role unselected")
	probe := get[*corev1.Pod](w.cached, host.probeName())
	w.promise(probe != nil && probe.Status.Conditions[0].Status == corev1.ConditionTrue, "P1: "+host.Name+" gets the role with no live probe")
	host.accept()
}

func (w *World) keepsSelection(config *kataConfig) bool {
	return selectionStays.allows(w.isUnusable(config) || isDeleted(config)) || writesAreRefused.allows(w.Refuse != nil)
}

func (h *Host) accept() {
	h.lostItsPast = h.lostItsPast && h.released // until the node is back in the pool
	h.roleMemory = roleMemory{acceptedOn: h.bootID, everAccepted: true, bootedWithRoleOn: h.bootedWithRoleOn}
}

func (w *World) checkRoleWithdrawn(host *Host) {
	isOfThisBoot := host.acceptedOn == host.bootID
	switch {
	case host.acceptedOn == "":
	case isOfThisBoot && host.hasEvidenceAgainstRole():
	case host.isDrained() && !host.hasKnownRunningPods():
	case host.mayLoseLabels() && isOfThisBoot:
		w.checkRemovalIsCleared(host)
	case host.mayLoseLabels():
	case isOfThisBoot:
		w.promise(host.deselectedAt.IsZero(), "P2: "+host.Name+" loses the role before removalDelay has passed")
		w.promise(false, "P2: "+host.Name+" loses the role on silence")
	case w.passed[host.bootID] && host.hasEvidenceAgainstRole(), host.hardFailureOn == host.bootID:
	case host.hasKnownRunningPods() && !annotationsFull.allows(host.wasFull):
		w.promise(w.now().Sub(host.rebootedAt) >= host.timeout, "P2: "+host.Name+" loses the role under its Kata pods, before verifyTimeout has passed")
	}
	host.acceptedOn, host.unprovenSince = "", time.Time{}
	host.withdrawals++
}

// isDraining is true from the start of the MCO's drain to its end, even if somebody lifts the cordon.
func (h *Host) isDraining() bool {
	annotations := h.Node().Annotations
	return h.updating() && annotations[mcd.DesiredDrainerAnnotationKey] != annotations[mcd.LastAppliedDrainerAnnotationKey]
}

// isDrained is true from the end of the MCO's drain until the end of that update.
func (h *Host) isDrained() bool { return h.drained && h.updating() }

func (h *Host) hasEvidenceAgainstRole() bool { return h.failedOn == h.bootID || h.hasStuckTest("") }

func (w *World) isKnown(pod *corev1.Pod) bool {
	seen := get[*corev1.Pod](w.cached, pod.Name)
	return !decisionsRace.allows(seen == nil || seen.Spec.NodeName == "" || w.raced())
}

// hasKnownRunningPods leaves out a pod that has only just started.
func (h *Host) hasKnownRunningPods() bool {
	return slices.ContainsFunc(h.kataPods(), func(pod *corev1.Pod) bool {
		return h.w.isKnown(pod) && isRunning(get[*corev1.Pod](h.w.cached, pod.Name))
	})
}

// noteBoot is called as one boot ends, and before the next has its ID.
func (h *Host) noteBoot(next string) {
	if h.w.passed[h.bootID] {
		h.unprovenSince = time.Time{}
		if h.hasEvidenceAgainstRole() {
			h.acceptedOn = ""
		}
	}
	for i, class := range classNames {
		if h.w.passed[h.bootID+class] {
			h.labels[i].unprovenSince = time.Time{}
		}
	}
	if h.HasRole() {
		h.bootedWithRoleOn = next
	}
	if h.acceptedOn == h.bootID {
		h.rebootedAt, h.timeout = h.w.now(), 0
	}
}

func (h *Host) noteTimeout(config *kataConfig) {
	if !h.rebootedAt.IsZero() {
		h.timeout = min(cmp.Or(h.timeout, verifyTimeout(config)), verifyTimeout(config))
	}
}

// takingOver is true while the old operator's pool selects on the role, which so has to stay.
func (w *World) takingOver() bool {
	pool := w.ourPool()
	return pool != nil && labels.Set(pool.Spec.NodeSelector.MatchLabels).Has(katav1.RoleLabel)
}

func (w *World) ourPool() *mcfgv1.MachineConfigPool {
	return get[*mcfgv1.MachineConfigPool](w.live, katav1.PoolName)
}

// movesNoLabels is true while the operator cannot, or must not, take a label away.
func (w *World) movesNoLabels() bool {
	config := w.Config()
	if config == nil || keptUnchecked.allows(isKept(config)) || keptInTakeover.allows(w.takingOver()) {
		return true
	}
	// To begin, or to go on after Keep was taken back, the operator must write to the KataConfig.
	awaitsConfig := w.pools.seen != config.UID || (w.pools.kept == config.UID && w.refuses(config))
	return writesAreRefused.allows(awaitsConfig || w.refuses(&corev1.Node{}))
}

// checkRolesAtRest requires that an operator with nothing left to do has acted on
// all evidence, whichever other writes are refused.
func (w *World) checkRolesAtRest() {
	powerless := w.movesNoLabels()
	for _, host := range w.Hosts() {
		if powerless {
			for i := range host.labels {
				host.labels[i].unprovenSince = time.Time{}
			}
		} else {
			w.checkClassesAtRest(host)
		}
		if powerless || !host.HasRole() {
			host.unprovenSince, host.overstaysSince = time.Time{}, time.Time{}
			continue
		}
		w.checkRoleHasProof(host)
		w.checkRoleIsAskedFor(host)
	}
}

func (w *World) checkRoleHasProof(host *Host) {
	if host.acceptedOn == host.bootID {
		w.promise(!host.reportFails(), "P2: "+host.Name+" keeps the role against a failing report")
		w.promise(!host.lacksHandler(), "P2: "+host.Name+" keeps the role although its handler has vanished")
		needsIt := slices.ContainsFunc(host.kataPods(), isRunning) || host.isContested()
		w.promise(!host.isDrained() || !host.down || needsIt, "P1: "+host.Name+" is drained for a reboot, and keeps the role")
		return
	}
	// The phase does not show this proof if the record is refused, or tells of the node's removal.
	hidden := writesAreRefused.allows(w.hinders(host)) || host.Record().Phase.Leaving()
	if hidden && host.hasEarnedProof() {
		host.unprovenSince = time.Time{}
		return
	}
	host.unprovenSince = cmp.Or(host.unprovenSince, w.now())
	kept := w.now().Sub(host.unprovenSince)
	if keptWhenContested.allows(host.isContested()) {
		w.promise(kept <= longestContest, "P2: "+host.Name+" keeps a contested role for more than ten minutes")
		return
	}
	w.promise(keptForKataPods.allows(slices.ContainsFunc(host.kataPods(), isRunning)), "P2: "+host.Name+" keeps the role with no proof of this boot")
	w.promise(!host.lacksHandler(), "P2: "+host.Name+" keeps the role for its Kata pods, although its handler is gone")
	w.promise(kept <= verifyTimeout(w.Config()), "P2: "+host.Name+" keeps the role for its Kata pods beyond verifyTimeout")
}

func (w *World) checkRoleIsAskedFor(host *Host) {
	config := w.Config()
	isHeld := w.forbidsReboots(config) || host.Record().Reason == katav1.ReasonMassRemoval
	if !w.asksToLeave(config, host) || w.keepsSelection(config) || isHeld || writesAreRefused.allows(w.hinders(host) || w.failing[rolloutQueue]) || keptWhenContested.allows(host.isContested()) {
		host.overstaysSince = time.Time{}
		return
	}
	host.overstaysSince = cmp.Or(host.overstaysSince, w.now())
	w.promise(w.now().Sub(host.overstaysSince) <= removalDelay(config), "P1: "+host.Name+" is deselected, and keeps the role beyond removalDelay")
}

// isContested is true for a role that came back although it was taken three times.
func (h *Host) isContested() bool { return h.withdrawals >= 3 }

func (h *Host) hasEarnedProof() bool {
	return h.w.passed[h.bootID] && !h.lacksHandler()
}

// reports tells whether the stored report is of this boot and has a check with that result.
func (h *Host) reports(result katav1.CheckResult) bool {
	kataNode := get[*katav1.KataNode](h.w.live, h.Name)
	return kataNode != nil && kataNode.Status.Probe != nil && kataNode.Status.Probe.BootID == h.bootID &&
		slices.ContainsFunc(kataNode.Status.Probe.Checks, func(check katav1.Check) bool { return check.Result == result })
}

func (h *Host) reportFails() bool { return h.reports(katav1.CheckFail) }
