package model

import (
	"slices"
	"strconv"
	"strings"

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
	w.promise(record.ProvenBootID == "" || w.passed[record.ProvenBootID] || w.ignoresChecks(), "P1: "+kataNode.Name+" counts as proven with no passing report on that boot")
	// A role that was inherited, or kept across a reboot, is now as good as one that was given.
	if host := w.hosts[kataNode.Name]; host != nil && host.HasRole() && record.Phase == katav1.PhaseReady && record.ProvenBootID == host.bootID {
		host.roleGivenOn = host.bootID
	}
}

func (w *World) checkRoleGiven(host *Host) {
	w.promise((w.passed[host.bootID] && !host.reportFails()) || w.ignoresChecks(), "P1: "+host.Name+" gets the role with no passing report on this boot")
	w.promise(!host.down && host.Record().ProvenBootID == host.bootID, "P1: "+host.Name+" gets the role before its proof is stored")
	w.promise(!host.Record().Phase.Leaving(), "P1: "+host.Name+" gets the role on its way out")
	w.promise(slices.ContainsFunc(w.configsSeen(), func(config *katav1.KataConfig) bool {
		frozen := isUnusable(config) || config.DeletionTimestamp != nil // the selection is then what it last was
		return matches(config.Spec.KataConfigPoolSelector, host.Node()) || (frozen && host.Has(katav1.SelectedLabel))
	}), "P1: "+host.Name+" gets the role unselected")
	probe := get[*corev1.Pod](w.cached, operands.ProbeName+"-"+host.Name)
	w.promise(probe != nil && probe.Status.Conditions[0].Status == corev1.ConditionTrue, "P1: "+host.Name+" gets the role with no live probe")
	host.roleGivenOn = host.bootID
}

func (w *World) checkRoleWithdrawn(host *Host) {
	removal := host.Record().Phase.Leaving() || slices.ContainsFunc(w.configsSeen(), func(config *katav1.KataConfig) bool {
		return config.DeletionTimestamp != nil || (!isUnusable(config) && !matches(config.Spec.KataConfigPoolSelector, host.Node()))
	})
	evidence := host.roleGivenOn != host.bootID || host.failedOn == host.bootID
	w.promise(evidence || removal, "P2: "+host.Name+" loses the role on silence")
	host.roleGivenOn = ""
}

// checkRolesAtRest requires that an operator with nothing left to do has acted on
// all evidence. The old operator's pool selects on the role, so it stays until the
// switch; a contested one stays for a while, and so does one under Kata pods after a reboot.
func (w *World) checkRolesAtRest() {
	pool := get[*mcfgv1.MachineConfigPool](w.live, katav1.PoolName)
	if w.Config() == nil || (pool != nil && labels.Set(pool.Spec.NodeSelector.MatchLabels).Has(katav1.RoleLabel)) {
		return
	}
	for _, host := range w.Hosts() {
		broke := host.reportFails() && host.Record().ProvenBootID == host.bootID
		unproven := !w.passed[host.bootID] && len(host.kataPods()) == 0
		w.promise(!host.HasRole() || host.contested() || (!broke && !unproven), "P2: "+host.Name+" keeps the role against the evidence")
	}
}

// reportFails reports whether the stored report is of this boot and has a failed check.
func (h *Host) reportFails() bool {
	kataNode := get[*katav1.KataNode](h.w.live, h.Name)
	return kataNode != nil && kataNode.Status.Probe != nil && kataNode.Status.Probe.BootID == h.bootID &&
		slices.ContainsFunc(kataNode.Status.Probe.Checks, func(check katav1.Check) bool { return check.Result == katav1.CheckFail })
}

func (h *Host) contested() bool {
	count, _, _ := strings.Cut(h.Node().Annotations[katav1.RoleRemovedAnnotation], " ")
	removals, _ := strconv.Atoi(count)
	return removals >= 3
}
