package model

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// This file checks which pods may hold a node, and that the nodes which can finish start first.

// budgetLag is how long the operator may take to notice that a PodDisruptionBudget has changed.
const budgetLag = time.Minute

// unwatchedPodLag is the same for a Kata pod that it does not watch, and that ends or turns idle.
const unwatchedPodLag = 30 * time.Second

// holdsRemoval leaves out an idle pod, and one that was idle until a moment ago.
func (w *World) holdsRemoval(pod *corev1.Pod) bool {
	seen := get[*corev1.Pod](w.cached, pod.Name)
	return !isIdle(pod) && !decisionsRace.allows(seen != nil && isIdle(seen))
}

func (h *Host) hasBusyPods() bool { return slices.ContainsFunc(h.kataPods(), h.w.holdsRemoval) }

func (w *World) hasBusyPods() bool { return slices.ContainsFunc(w.userPods(), w.holdsRemoval) }

// notePodChange takes nil for a pod that has ended.
func (w *World) notePodChange(before, after *corev1.Pod) {
	isUnwatched := !observer{w}.watches(before)
	if isUnwatched && !isIdle(before) && (after == nil || isIdle(after)) {
		w.unwatchedPodFreedAt = w.now()
	}
}

func (w *World) mayHaveBusyPods() bool {
	return w.hasBusyPods() || unwatchedPodsLag.allows(w.now().Sub(w.unwatchedPodFreedAt) <= unwatchedPodLag)
}

func (h *Host) mayBeGuardedByBudget() bool {
	return h.isGuardedByBudget || budgetsLag.allows(h.w.now().Sub(h.budgetChangedAt) <= budgetLag)
}

// checkDrainOrder judges a node that is given its reboot.
func (w *World) checkDrainOrder(next *Host) {
	config := w.Config()
	hasOwnOrder := len(config.Spec.Rollout.Stages) > 0 || w.maySkipTheQueue(next)
	if !next.isGuardedByBudget || hasOwnOrder || decisionsRace.allows(w.raced()) || writesAreRefused.allows(w.Refuse != nil || w.fault.hasStruck()) {
		return
	}
	for _, other := range w.Hosts() {
		isInSameQueue := other.Has(katav1.EnrolledLabel) == next.Has(katav1.EnrolledLabel) && w.poolOf(other.Node()) == w.poolOf(next.Node())
		w.promise(other.isGuardedByBudget || !isInSameQueue || !other.onlyAwaitsItsTurn(config),
			"P4: "+next.Name+", whose drain a budget would hold, starts before "+other.Name)
	}
}

// onlyAwaitsItsTurn is true for a node that is queued for its install or its removal, and still could start.
func (h *Host) onlyAwaitsItsTurn(config *kataConfig) bool {
	record := h.Record()
	if record.Reason != katav1.ReasonQueued || !h.available() || h.isFull() || h.lostItsPast {
		return false
	}
	if record.Phase == katav1.PhaseWaitingToUninstall {
		return h.Has(katav1.EnrolledLabel) && h.w.asksToLeave(config, h) && !h.HasRole() && len(h.kataPods()) == 0
	}
	isFit := !h.isMute() && h.reports(katav1.CheckPass) && !h.reports(katav1.CheckUnknown)
	return record.Phase == katav1.PhaseWaitingToInstall && h.w.awaitsInstall(config, h) && isFit
}
