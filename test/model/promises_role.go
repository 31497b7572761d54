package model

import (
	"slices"
	"strconv"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/operands"
)

func (w *World) ignoresChecks() bool { return len(w.configsSeen()[0].Spec.Probe.IgnoreChecks) > 0 }

func (w *World) checkRecord(kataNode *katav1.KataNode) {
	record := kataNode.Status
	w.promise(record.Phase != "" && record.Reason != "" && record.Message != "", "P7: no reason for "+kataNode.Name)
	w.promise(record.ProvenBootID == "" || w.passed[record.ProvenBootID+record.Class] || w.ignoresChecks(), "P1: "+kataNode.Name+" counts as proven with no passing report on that boot")
	w.fleet.sawFailure = w.fleet.sawFailure || record.Phase.Failed()
	host := w.hosts[kataNode.Name]
	if host == nil || record.NodeUID != host.Node().UID {
		return
	}
	w.checkClassRecords(host, record.Classes.All())
	if record.Class == "" && record.ProvenBootID == host.bootID && host.provenOn != host.bootID {
		w.promise(host.testedOn == host.bootID || !w.testsBoots(), "P1: "+host.Name+" counts as proven with no boot test on this boot")
		host.provenOn, host.unprovenSince = host.bootID, time.Time{}
	}
	// A role that was inherited, or kept across a reboot, is now as good as one that was given.
	if host.HasRole() && record.Phase == katav1.PhaseReady && record.ProvenBootID == host.bootID {
		host.roleGivenOn = host.bootID
	}
	switch before := host.Record().Phase; {
	case record.Phase == katav1.PhaseFailedToInstall:
		// The time for which a role is kept without proof runs out during an update too.
		w.promise(record.Reason != katav1.ReasonUpdating || before == "" || before.Failed() || host.sparedOn == host.bootID, "P7: an update of "+host.Name+" counts as a failed install")
		host.failedInstall = true
	case record.Phase.Leaving() || record.Phase == katav1.PhaseReady:
		host.failedInstall = false
	}
}

func (w *World) testsBoots() bool {
	return !slices.ContainsFunc(w.configsSeen(), func(config *kataConfig) bool { return !config.Spec.Probe.BootSandbox })
}

func (w *World) checkRoleGiven(host *Host) {
	w.promise((w.passed[host.bootID] && !host.reportFails()) || w.ignoresChecks(), "P1: "+host.Name+" gets the role with no passing report on this boot")
	w.promise(!host.down && host.provenOn == host.bootID, "P1: "+host.Name+" gets the role before its proof is stored")
	w.promise(!host.lacksHandler(), "P1: "+host.Name+" gets the role although its kubelet does not list the handler")
	w.promise(!host.Record().Phase.Leaving(), "P1: "+host.Name+" gets the role on its way out")
	w.promise(slices.ContainsFunc(w.configsSeen(), func(config *katav1.KataConfig) bool {
		// The selection is then what it last was.
		frozen := w.isUnusable(config) || config.DeletionTimestamp != nil || w.Refuse != nil
		return host.isSelected(config) || (frozen && host.Has(katav1.SelectedLabel))
	}), "P1: "+host.Name+" gets the role unselected")
	probe := get[*corev1.Pod](w.cached, operands.ProbeName+"-"+host.Name)
	w.promise(probe != nil && probe.Status.Conditions[0].Status == corev1.ConditionTrue, "P1: "+host.Name+" gets the role with no live probe")
	host.roleGivenOn = host.bootID
}

func (w *World) checkRoleWithdrawn(host *Host) {
	removal := host.Record().Phase.Leaving() || slices.ContainsFunc(w.configsSeen(), func(config *katav1.KataConfig) bool {
		return config.DeletionTimestamp != nil || (!w.isUnusable(config) && (!w.asksFor(config, host) || w.leavesWithWorker(config, host)))
	})
	// If writes to the Node were refused, the proof of this boot was in the record alone, and went with it.
	lost := host.namedOn != host.bootID && host.Record().ProvenBootID != host.bootID
	evidence := host.roleGivenOn != host.bootID || lost || host.failedOn == host.bootID || host.hasStuckTest("")
	w.promise(evidence || removal, "P2: "+host.Name+" loses the role on silence")
	host.roleGivenOn, host.unprovenSince = "", time.Time{}
}

func (w *World) isExternal(config *kataConfig) bool {
	return !w.APIs.MachineConfig || config.Spec.Installer == katav1.InstallerExternal
}

// asksFor reports whether the spec selects the node, and the pool that it is in.
func (w *World) asksFor(config *kataConfig, host *Host) bool {
	pool := w.poolOf(host.Node())
	return host.isSelected(config) &&
		(w.isExternal(config) || pool == nil || pool.Name == "worker" || pool.Name == katav1.PoolName || w.asksInPlace(config, pool.Name) ||
			(pool.Name != "master" && w.asksInPlace(config, "worker")))
}

// takingOver is true while the old operator's pool selects on the role, which so has to stay.
func (w *World) takingOver() bool {
	pool := get[*mcfgv1.MachineConfigPool](w.live, katav1.PoolName)
	return pool != nil && labels.Set(pool.Spec.NodeSelector.MatchLabels).Has(katav1.RoleLabel)
}

// checkRolesAtRest requires that an operator with nothing left to do has acted on
// all evidence, whichever other writes are refused. A contested role stays for a
// while, and one under Kata pods after a reboot until verifyTimeout.
func (w *World) checkRolesAtRest() {
	config := w.Config()
	powerless := config == nil || w.hasLetGo(config) || w.pools.seen != config.UID || w.takingOver() || w.refuses(&corev1.Node{})
	for _, host := range w.Hosts() {
		if powerless {
			for i := range host.labels {
				host.labels[i].unprovenSince = time.Time{}
			}
		} else {
			w.checkClassesAtRest(host)
		}
		if powerless || !host.HasRole() || host.contested() {
			host.unprovenSince = time.Time{}
			continue
		}
		// If its record is then lost, nothing tells such a node from one that has just rebooted.
		forgotten := host.refutedInTakeoverOn == host.bootID && !host.namesThisBoot() && host.Record().ProvenBootID != host.bootID
		if host.provenOn == host.bootID && !forgotten {
			w.promise(!host.reportFails(), "P2: "+host.Name+" keeps the role against a failing report")
			w.promise(!host.lacksHandler(), "P2: "+host.Name+" keeps the role although its handler has vanished")
			w.promise(host.namedOn == host.bootID, "P2: the proof of "+host.Name+" is in its record alone, and would go with it")
			continue
		}
		if host.hasEarnedProof() && w.Refuse != nil {
			continue // the proof is there, and cannot be stored
		}
		w.promise(len(host.kataPods()) > 0, "P2: "+host.Name+" keeps the role with no proof of this boot")
		if host.unprovenSince.IsZero() {
			host.unprovenSince = w.now()
		}
		w.promise(w.now().Sub(host.unprovenSince) <= config.Spec.WithDefaults().Rollout.VerifyTimeout.Duration,
			"P2: "+host.Name+" keeps the role for its Kata pods beyond verifyTimeout")
	}
}

func (h *Host) namesThisBoot() bool {
	return h.Node().Annotations[katav1.ProvenBootAnnotation] == h.bootID
}

func (h *Host) hasEarnedProof() bool {
	return h.w.passed[h.bootID] && !h.lacksHandler() && (h.testedOn == h.bootID || !h.w.testsBoots())
}

// reports tells whether the stored report is of this boot and has a check with that result.
func (h *Host) reports(result katav1.CheckResult) bool {
	kataNode := get[*katav1.KataNode](h.w.live, h.Name)
	return kataNode != nil && kataNode.Status.Probe != nil && kataNode.Status.Probe.BootID == h.bootID &&
		slices.ContainsFunc(kataNode.Status.Probe.Checks, func(check katav1.Check) bool { return check.Result == result })
}

func (h *Host) reportFails() bool { return h.reports(katav1.CheckFail) }

func (h *Host) contested() bool {
	count, _, _ := strings.Cut(h.Node().Annotations[katav1.RoleRemovedAnnotation], " ")
	removals, _ := strconv.Atoi(count)
	return removals >= 3
}
