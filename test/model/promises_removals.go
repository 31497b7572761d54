package model

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// This file checks P12: no slip takes Kata from many nodes.

// slipMemory is what the checks remember of a node's part in a mass removal.
type slipMemory struct {
	// isCleared is set once the deselected node was one of only a few, or an admin approved its removal.
	// It stays until the operator has seen the node selected again.
	isCleared bool
}

// removalMemory is what they remember of the fleet.
type removalMemory struct {
	// isCounted is set while a node is deselected, and withKata is the fewest that had Kata meanwhile.
	// Later installs do not make a slip a small one.
	isCounted bool
	withKata  int
}

// isMassRemoval is true when too many nodes are deselected, however one counts those that are in between.
func (w *World) isMassRemoval(config *kataConfig) bool {
	mayHaveKata, leaving := 0, 0
	for _, host := range w.hosts {
		if (host.Installed || host.namesOurConfig() || host.HasRole() || host.everAccepted) && !host.isExcluded() {
			mayHaveKata++
		}
		if host.HasRole() && host.everAccepted && !host.isExcluded() && !w.asksFor(config, host) {
			leaving++
		}
	}
	written := maxRemovals(config)
	limit, _ := intstr.GetScaledValueFromIntOrPercent(&written, mayHaveKata, true)
	return written.StrVal != "100%" && leaving > 0 && (leaving > limit || leaving == mayHaveKata)
}

// isDeselected leaves out the nodes that are excluded by name.
func (w *World) isDeselected(config *kataConfig, host *Host) bool {
	return w.asksToLeave(config, host) && !host.isExcluded()
}

// mayBeMassRemoval is false when few enough nodes are deselected, however one counts those that are in between.
func (w *World) mayBeMassRemoval(config *kataConfig) bool {
	leaving := w.countHosts(func(host *Host) bool { return host.Record().Phase.Leaving() && !host.isExcluded() })
	withKata := w.fewestWithKata()
	written := maxRemovals(config)
	limit, _ := intstr.GetScaledValueFromIntOrPercent(&written, withKata, true)
	isLimited := !isDeleted(config) && written.StrVal != "100%"
	isAnyDeselected := w.anyHost(func(host *Host) bool { return w.isDeselected(config, host) })
	return isLimited && isAnyDeselected && (leaving > limit || leaving >= withKata)
}

func (h *Host) surelyHasKata() bool { return h.HasRole() && h.everAccepted }

// noteRemovals is called whenever the operator could count the deselected nodes.
func (w *World) noteRemovals() {
	config := w.storedConfig()
	if config != nil && !w.isMassRemoval(config) {
		w.clearRemovals()
	}
	isAnyDeselected := w.anyHost(func(host *Host) bool { return !host.deselectedAt.IsZero() })
	if isAnyDeselected && config != nil && !isDeleted(config) {
		w.removals = removalMemory{isCounted: true, withKata: w.fewestWithKata()}
	} else {
		w.removals = removalMemory{}
	}
}

// noteFewestWithKata follows each change to a deselected node, as the operator's count leaves out a node that it is about to let go.
func (w *World) noteFewestWithKata(changed *Host) {
	if w.removals.isCounted && !changed.deselectedAt.IsZero() {
		w.removals.withKata = w.fewestWithKata()
	}
}

func (w *World) fewestWithKata() int {
	withKata := w.countHosts(func(host *Host) bool { return host.surelyHasKata() && !host.isExcluded() })
	if heldRemovalStays.allows(w.removals.isCounted) {
		return min(withKata, w.removals.withKata)
	}
	return withKata
}

func (w *World) clearRemovals() {
	for _, host := range w.hosts {
		host.isCleared = host.isCleared || !host.deselectedAt.IsZero()
	}
}

// noteRemovalByHand follows a person who deletes the MachineConfig of a pool that is no longer listed.
func (w *World) noteRemovalByHand(role string) {
	for _, host := range w.hosts {
		if !host.deselectedAt.IsZero() && !host.namesOurConfig() && slices.Contains(w.poolsTaking(role), w.poolOf(host.Node())) {
			host.isCleared = true
			host.mayLeaveAfter(0)
		}
	}
}

// checkRemovalIsCleared judges a write that takes Kata, or its role, from a node for being deselected.
func (w *World) checkRemovalIsCleared(host *Host) {
	isExempt := func(config *kataConfig) bool { return isDeleted(config) || maxRemovals(config).StrVal == "100%" }
	switch {
	case host.isCleared || host.isExcluded() || slices.ContainsFunc(w.configsSeen(), isExempt):
	case annotationsFull.allows(host.wasFull), annotationsLost.allows(host.lostItsPast):
	default:
		w.promise(!w.isMassRemoval(w.Config()), "P12: "+host.Name+" loses Kata in a mass removal that nobody approved")
	}
}
