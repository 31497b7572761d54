package model

import (
	"fmt"
	"slices"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
)

func (h *Host) takesPods() bool { return !h.down && !h.Node().Spec.Unschedulable }

// isInMaintenance is true for a cordon that is not the MCO's.
func (h *Host) isInMaintenance() bool {
	return h.Node().Spec.Unschedulable && !h.updating() && !h.degraded()
}

// isKept is true for a node that is to lose Kata, and still has a label for it.
func (h *Host) isKept() bool {
	hasLabel := len(h.Classes()) > 0 || (h.HasRole() && !h.isContested())
	return h.Record().Phase == katav1.PhaseWaitingToUninstall && hasLabel
}

func (w *World) readyIsTrue(h *Host) bool {
	record := h.Record()
	if record.Phase != katav1.PhaseWaitingToUninstall {
		return record.Ready == (record.Phase == katav1.PhaseReady && h.takesPods())
	}
	isUsable := h.HasRole() && h.takesPods() && w.passed[h.bootID]
	if record.Ready {
		return isUsable && (h.isKept() || h.isSelected(w.Config()) || w.isUnusable(w.Config()))
	}
	isProven := h.acceptedOn == h.bootID // a role that only stays for Kata pods makes no node ready
	isRefuted := keptInTakeover.allows(w.takingOver() && h.hasEvidenceAgainstRole())
	return !h.isKept() || !isUsable || !isProven || isRefuted || !h.probeIsLive()
}

// allSelectedAreReady takes no notice of cordons, as long as one node is left.
func (w *World) allSelectedAreReady() bool {
	var proven, usable, kept int32
	for _, host := range w.Hosts() {
		isProven := host.Record().Phase == katav1.PhaseReady && !host.down
		switch {
		case host.isKept() && (!host.isSelected(w.Config()) || selectionStays.allows(w.isUnusable(w.Config()) || isDeleted(w.Config()))):
			kept++
		case isProven && host.takesPods():
			usable++
		case isProven:
			proven++
		}
	}
	return usable > 0 && usable+proven+kept == w.Config().Status.KataNodes.NodeCount
}

// noFaults are the admin's own settings, and the ordinary course of a rollout.
var noFaults = []katav1.Reason{
	katav1.ReasonPaused, katav1.ReasonOutsideWindow, katav1.ReasonFrozen, katav1.ReasonSoaking, katav1.ReasonWaitingForApproval,
	katav1.ReasonWaitingForStage, katav1.ReasonQueued, katav1.ReasonUpdating, katav1.ReasonProven,
}

// checkAttention requires that a person is called when one is needed, and only for what is true.
func (w *World) checkAttention() {
	status := &w.Config().Status
	isIdleInVain := !status.Condition(katav1.ConditionReady).IsTrue() && !status.Condition(katav1.ConditionInProgress).IsTrue()
	isStuck := w.anyHost(func(h *Host) bool {
		reason := h.Record().Reason
		return reason == katav1.ReasonPoolPaused || reason == katav1.ReasonPoolBlocked || (reason == katav1.ReasonNodeDown && !h.updating())
	})
	needsAPerson := status.Condition(katav1.ConditionDegraded).IsTrue() || isIdleInVain || isStuck
	w.promise(len(status.Attention) > 0 || !needsAPerson, "P7: status.attention is empty while a person is needed")

	for _, item := range status.Attention {
		w.promise(strings.HasSuffix(item.Message, item.NextStep), fmt.Sprintf("P7: the attention for %s does not end in its next step", item.Reason))
		for _, host := range w.Hosts() {
			if slices.Contains(item.Nodes, host.Name) {
				w.promise(w.attentionIsTrue(item, host), fmt.Sprintf("P7: a person is called for %s on %s, which is %s", item.Reason, host.Name, host.State()))
			}
		}
		w.promise(len(item.Nodes) > 0 || !slices.Contains(noFaults, item.Reason), fmt.Sprintf("P7: a person is called for %s", item.Reason))
	}
}

func (w *World) attentionIsTrue(item katav1.AttentionItem, h *Host) bool {
	record := h.Record()
	switch item.Reason {
	case katav1.ReasonUpdateFailed:
		return !h.sentAt.IsZero() && (h.reportFails() || h.lacksHandler() || h.failedOn == h.bootID || h.failsAClass())
	case katav1.ReasonNodeCordoned:
		isLeftToMCO := h.Node().Spec.Unschedulable && h.degraded() && !strings.Contains(item.Message, "Uncordon")
		return (h.isInMaintenance() || isLeftToMCO) && w.isLastForAClass(h)
	case katav1.ReasonDeselected:
		if strings.Contains(item.Message, "existingPools") {
			return record.Phase == katav1.PhaseWaitingToUninstall && !h.namesOurConfig() && !w.asksInPlaceFor(w.Config(), w.poolOf(h.Node()))
		}
		return record.Phase == katav1.PhaseWaitingToUninstall && !h.isSelected(w.Config())
	case katav1.ReasonMassRemoval:
		return record.Phase == katav1.PhaseWaitingToUninstall
	case katav1.ReasonNoEligibleNodes:
		return record.Phase == katav1.PhaseIneligible
	case katav1.ReasonRoleContested:
		return h.isContested()
	case katav1.ReasonClassFailed:
		return h.failsAClass()
	case katav1.ReasonClassGone:
		isRelabelled := strings.Contains(item.Message, GPU) && h.wasLastOfClass(w.Config(), GPU) // no other class has a selector
		return h.hasLostAClass() || isRelabelled || record.Phase != katav1.PhaseReady
	}
	isItsOwn := item.Message == record.Message || strings.Contains(item.Message, "with other messages")
	return item.Reason == record.Reason && isItsOwn && (record.Phase.Failed() || !slices.Contains(noFaults, item.Reason))
}

func (h *Host) failsAClass() bool {
	return slices.ContainsFunc(get[*katav1.KataNode](h.w.live, h.Name).Status.Classes.All(), func(class katav1.ClassRecord) bool {
		return class.Phase.Failed() || class.Reason == katav1.ReasonCheckFailed || class.Reason == katav1.ReasonHandlerNotLoaded
	})
}

// isLastForAClass reports whether the host has a class that no host which takes pods has.
func (w *World) isLastForAClass(h *Host) bool {
	return slices.ContainsFunc(strings.Split(h.Record().ReadyClasses, ","), func(class string) bool {
		return !w.anyHost(func(other *Host) bool {
			record := other.Record()
			return record.Phase == katav1.PhaseReady && other.takesPods() && slices.Contains(strings.Split(record.ReadyClasses, ","), class)
		})
	})
}
