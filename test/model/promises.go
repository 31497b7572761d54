package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// promise fails the test if it was not kept. Inside a pass that waits for the
// pass to end, as the operator writes from other goroutines.
func (w *World) promise(kept bool, broken string) {
	if !kept && w.broken == "" {
		w.broken = broken + "\n" + w.String()
	}
	if w.broken != "" && !w.inPass {
		w.t.Fatalf("%s", w.broken)
	}
}

// checkWrite judges a write of the operator against the truth, before it is
// stored. before is nil for a creation, and after for a deletion.
func (w *World) checkWrite(before, after object) {
	w.checkNothingIsTaken(before, after)
	switch written := cmp.Or(after, before).(type) {
	case *corev1.Node:
		w.checkLabels(w.hosts[written.Name], written)
	case *katav1.KataNode:
		if before != nil && after != nil {
			w.checkRecord(written)
		}
	case *mcfgv1.MachineConfig:
		if written.Name == katav1.SettingsConfigName {
			w.checkSettings(after)
		} else if before == nil || after == nil {
			w.checkWholePool(w.poolOfRole(written.Labels[roleKey]), after != nil)
		}
	case *mcfgv1.ContainerRuntimeConfig:
		if after == nil {
			w.checkLogLevel("")
		} else {
			w.checkLogLevel(written.Spec.ContainerRuntimeConfig.LogLevel)
		}
	case *mcfgv1.MachineConfigPool:
		w.gate.pauseWasLifted = false
		if after == nil {
			w.checkPoolDeletion()
			w.forgetInstall()
		} else if was, ok := before.(*mcfgv1.MachineConfigPool); ok && was.Spec.Paused && !written.Spec.Paused {
			w.checkGateOpens(written)
		}
	case *kataConfig:
		w.pools.noteFirstSight(written)
		if isKept(written) {
			w.pools.kept = written.UID
		}
		if w.ownsItsNames && !isKept(written) && len(written.Finalizers) < len(before.GetFinalizers()) {
			w.checkRelease()
		}
	}
}

func (w *World) checkPoolDeletion() {
	for _, host := range w.Hosts() {
		seen, cached := w.lagging[host.Name].(*corev1.Node)
		seemsEnrolled := cached && metav1.HasLabel(seen.ObjectMeta, katav1.EnrolledLabel)
		w.promise(!host.namesOurConfig() && !seemsEnrolled, "P9: the pool is deleted under "+host.Name)
	}
}

// forgetInstall lets the next install start with a first node, and its stages anew.
func (w *World) forgetInstall() {
	if !w.anyHost(func(host *Host) bool { return host.Installed }) {
		w.fleet = fleetMemory{}
	}
}

// checkRelease leaves out the pods, which follow their deleted DaemonSet by themselves.
func (w *World) checkRelease() {
	left := slices.DeleteFunc(w.Leftovers(), func(name string) bool {
		return strings.HasPrefix(name, "KataConfig ") || strings.HasPrefix(name, "Pod "+probeName)
	})
	w.promise(len(left) == 0, fmt.Sprint("P9: the KataConfig is let go before ", left))
}

func (h *Host) namesOurConfig() bool {
	return isOurConfig(h.Node().Annotations[currentKey]) || isOurConfig(h.Node().Annotations[desiredKey])
}

func (w *World) checkLabels(host *Host, after *corev1.Node) {
	host.noteRemovalMayStart()
	role := metav1.HasLabel(after.ObjectMeta, katav1.RoleLabel)
	switch {
	case role && !host.HasRole():
		w.checkRoleGiven(host)
	case !role && host.HasRole():
		w.checkRoleWithdrawn(host)
	}
	w.checkClassLabels(host, after)
	if !host.deselectedAt.IsZero() {
		host.rolledBack = false // selecting a node again is a way to ask for a retry
	}
	if metav1.HasLabel(after.ObjectMeta, katav1.EnrolledLabel) != host.Has(katav1.EnrolledLabel) {
		w.checkMembership(host, after)
	}
}

// checkMembership judges a write that adds a node to the pool, or removes it.
func (w *World) checkMembership(host *Host, after *corev1.Node) {
	joins := !host.Has(katav1.EnrolledLabel)
	host.enrolledAt = time.Time{}
	switch {
	case joins && host.released && annotationsLost.allows(host.lostItsPast):
		host.rebootsAsked += 2 // the MCO may have started on it already
	case joins && host.released && host.namesOurConfig():
		w.checkPermitted(host.Name + ", which had left the pool,")
		w.promise(false, "P3: "+host.Name+" is called back after its removal has started")
	case joins && !isOurConfig(after.Annotations[desiredKey]) && !w.inOldPool(host):
		w.checkEnrolment(host)
		host.enrolledAt, host.everAccepted, host.wasRolledBack = w.now(), false, false
	case !joins && host.namesOurConfig():
		w.promise(!host.hasBusyPods() || w.drainsKataPods(), "P5: "+host.Name+" is un-enrolled under a Kata pod")
		w.checkLeaving(host)
		w.checkBudget(host)
		w.checkRoom(host, w.poolOf(after))
	}
	host.released, host.failedInstall = !joins && host.namesOurConfig(), false
	host.wasCalledFailed = host.wasCalledFailed && joins
	host.guarded = host.released && !w.drainsKataPods()
}

// noteRest is called when the operator has seen everything, and has nothing more to do for now.
func (w *World) noteRest() {
	config := w.Config()
	w.noteFailures()
	w.noteGateAtRest(config)
	w.noteTrialAtRest(config)
	w.noteStagesAtRest(config)
	if config == nil || isKept(config) {
		return
	}
	for _, host := range w.hosts {
		record := host.Record()
		if w.hinders(host) {
			continue
		}
		host.wasFull = host.isFull()
		host.noteSelectionAtRest(config)
		host.noteClassesAtRest()
		// A role that was inherited, or kept across a reboot, is now as good as one that was given.
		if (record.Phase == katav1.PhaseReady || record.Ready) && host.HasRole() && w.passed[host.bootID] {
			host.accept()
		}
	}
}

// hinders reports whether a write for the node is failing, or may be.
func (w *World) hinders(host *Host) bool { return w.Refuse != nil || w.failing[host.Name] }

func (w *World) inOldPool(host *Host) bool {
	pool := w.poolOf(host.Node())
	return pool != nil && pool.Name == katav1.PoolName
}

// configsSeen is the KataConfig as it is, and then as the operator's cache has it.
func (w *World) configsSeen() []*kataConfig {
	seen := []*kataConfig{w.Config(), get[*kataConfig](w.cached, ConfigName), get[*kataConfig](w.cached, otherConfigName)}
	return slices.DeleteFunc(seen, func(config *kataConfig) bool { return config == nil })
}

func (w *World) isUnusable(config *kataConfig) bool {
	rollout := config.Spec.Rollout
	namesWorkerTwice := slices.Contains(config.Spec.ExistingPools, "worker") && w.ourPool() != nil
	approvesNoStage := len(rollout.ApprovedStages) > 0 && len(rollout.Stages) == 0
	hasNoSuchZone := slices.ContainsFunc(rollout.Windows, func(window katav1.Window) bool { return window.TimeZone == misspeltZone })
	hasBadSchedule := hasNoSuchZone || slices.ContainsFunc(rollout.Freezes, isMalformed)
	return namesWorkerTwice || approvesNoStage || hasBadSchedule || config.Spec.EnablePeerPods || !isValid(config.Spec.KataConfigPoolSelector)
}

func isValid(selector *metav1.LabelSelector) bool {
	if selector == nil || (len(selector.MatchExpressions) == 0 && len(selector.MatchLabels) == 1 && selector.MatchLabels["kata"] == "true") {
		return true // the usual ones, which are not worth a parse
	}
	_, err := metav1.LabelSelectorAsSelector(selector)
	_, selectsOnRole := selector.MatchLabels[katav1.RoleLabel]
	return err == nil && !selectsOnRole
}
