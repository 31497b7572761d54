package model

import (
	"fmt"
	"maps"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// standstill is how long work may stand still before a person must be called.
const standstill = 2 * time.Hour

// progress sums up how far each node is. It stays the same while work stands still.
func (w *World) progress() []string {
	var nodes []string
	for _, host := range w.Hosts() {
		node := host.Node()
		nodes = append(nodes, fmt.Sprint(host.Record().Phase, node.Labels, node.Annotations[currentKey], node.Annotations[desiredKey], host.bootID))
	}
	return nodes
}

// hasJustMoved is true for a node of katagate's that has finished an update within the hour.
func (h *Host) hasJustMoved() bool {
	return h.namesOurConfig() && !h.updatedAt.IsZero() && h.w.now().Sub(h.updatedAt) < time.Hour
}

// checkStandstill judges a cluster in which nothing has moved for two hours.
func (w *World) checkStandstill() {
	if w.Config().Status.Condition(katav1.ConditionDegraded).IsTrue() {
		return
	}
	for _, host := range w.Hosts() {
		work := w.workLeftOn(host)
		w.promise(work == "" || w.isHeldByAdmin(host), fmt.Sprintf("P7: %s of %s (%s) stands still for two hours, and Degraded is False", work, host.Name, host.State()))
	}
}

// workLeftOn says what katagate has yet to bring about on the node, if anything.
func (w *World) workLeftOn(host *Host) string {
	config, pool, current := w.Config(), w.poolOf(host.Node()), host.Node().Annotations[currentKey]
	switch {
	case w.isExternal(config):
		return "" // the other tool takes its own time
	case uninstalls(config) || w.asksToLeave(config, host):
		if host.namesOurConfig() || host.HasRole() {
			return "the removal"
		}
	case pool != nil && isOurConfig(current) && current != pool.Spec.Configuration.Name && w.isGated(current, pool.Spec.Configuration.Name):
		return "the gated update"
	case isDeleted(config) || !host.fit() || host.Installed:
	case !unavailableWaits.allows(!host.available() && !host.Has(katav1.EnrolledLabel)):
		return "the install"
	}
	return ""
}

// isHeldByAdmin reports whether a setting of the admin's accounts for the node's wait.
func (w *World) isHeldByAdmin(host *Host) bool {
	config := w.Config()
	rollout := config.Spec.Rollout
	poolIsPaused := slices.ContainsFunc(all[*mcfgv1.MachineConfigPool](w.live), func(pool *mcfgv1.MachineConfigPool) bool {
		return pool.Spec.Paused && (pool.Name != katav1.PoolName || w.pausedByAdmin == pool.UID)
	})
	awaitsApproval := len(config.Status.Approvals) > 0 && (w.updateMayAwaitApproval() || (w.stageMayAwaitApproval() && !host.Installed))
	isLeaving := isDeleted(config) || w.asksToLeave(config, host)
	awaitsARemoval := host.Record().Reason == katav1.ReasonUninstalling // worker loses the extension before a node can join kata-oc
	awaitsPods := (isLeaving || awaitsARemoval) && !w.drainsKataPods() && w.hasBusyPods()
	isScheduled := len(rollout.Windows) > 0 || w.wasFrozenSince(config, w.now().Add(-standstill))
	return rollout.Paused || isScheduled || poolIsPaused || awaitsApproval || awaitsPods
}

// outcome is what the loss of a status must not change on a node.
type outcome struct {
	labels  map[string]string
	phase   katav1.Phase
	desired string
}

func (w *World) outcomes() map[string]outcome {
	outcomes := map[string]outcome{}
	for name, host := range w.hosts {
		outcomes[name] = outcome{host.Node().Labels, host.Record().Phase, host.Node().Annotations[desiredKey]}
	}
	return outcomes
}

// checkLossChangedNothing compares a cluster at rest with how it was before a status was lost. No time has passed.
func (w *World) checkLossChangedNothing(before map[string]outcome) {
	after := w.outcomes()
	for _, host := range w.Hosts() {
		was, is := before[host.Name], after[host.Name]
		w.promise(maps.Equal(was.labels, is.labels), fmt.Sprint("P8: a lost status changes the labels of ", host.Name, ", which were [", was.labels))
		w.promise(was.desired == is.desired, "P8: a lost status starts an update of "+host.Name)
		restedOnReport := was.phase == katav1.PhaseIneligible || was.phase == katav1.PhaseWaitingToInstall
		awaitsReport := reportIsLost.allows(restedOnReport && !host.probeIsLive())
		w.promise(was.phase == is.phase || awaitsReport || annotationsFull.allows(host.isFull()),
			fmt.Sprintf("P8: a lost status changes the phase of %s from %s to %s", host.Name, was.phase, is.phase))
	}
}
