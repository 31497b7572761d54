package model

import (
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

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
	switch after := after.(type) {
	case *corev1.Node:
		w.checkLabels(w.hosts[after.Name], after)
	case *katav1.KataNode:
		record := after.Status
		w.promise(before == nil || (record.Phase != "" && record.Reason != "" && record.Message != ""), "P7: no reason for "+after.Name)
		w.promise(record.ProvenBootID == "" || w.passed[record.ProvenBootID] || w.ignoresChecks(), "P1: "+after.Name+" counts as proven with no passing report on that boot")
	case nil:
		if _, isPool := before.(*mcfgv1.MachineConfigPool); isPool {
			for _, host := range w.Hosts() {
				seen, cached := w.lagging[host.Name].(*corev1.Node)
				seemsEnrolled := cached && metav1.HasLabel(seen.ObjectMeta, katav1.EnrolledLabel)
				w.promise(!host.namesOurConfig() && !seemsEnrolled, "P9: the pool is deleted under "+host.Name)
			}
		}
	}
}

func (h *Host) namesOurConfig() bool {
	return isOurConfig(h.Node().Annotations[currentKey]) || isOurConfig(h.Node().Annotations[desiredKey])
}

func (w *World) checkLabels(host *Host, after *corev1.Node) {
	role, enrolled := metav1.HasLabel(after.ObjectMeta, katav1.RoleLabel), metav1.HasLabel(after.ObjectMeta, katav1.EnrolledLabel)
	switch {
	case role && !host.HasRole():
		w.checkRoleGiven(host)
	case !role && host.HasRole():
		w.checkRoleWithdrawn(host)
	}
	switch {
	case enrolled == host.Has(katav1.EnrolledLabel):
	case enrolled && !isOurConfig(after.Annotations[desiredKey]) && !w.inOldPool(host):
		w.checkEnrolment(host)
	case !enrolled && host.namesOurConfig():
		w.promise(len(host.kataPods()) == 0 || w.drainsKataPods(), "P5: "+host.Name+" is un-enrolled under a Kata pod")
		w.checkBudget(host)
	}
	if enrolled != host.Has(katav1.EnrolledLabel) {
		host.guarded = !enrolled && host.namesOurConfig() && !w.drainsKataPods()
	}
}

func (w *World) inOldPool(host *Host) bool {
	pool := w.poolOf(host.Node())
	return pool != nil && pool.Name == katav1.PoolName
}

// configsSeen is the KataConfig as it is, and as the operator's cache has it.
func (w *World) configsSeen() []*katav1.KataConfig {
	return slices.DeleteFunc([]*katav1.KataConfig{w.Config(), get[*kataConfig](w.cached, ConfigName)}, func(c *katav1.KataConfig) bool { return c == nil })
}

func (w *World) ignoresChecks() bool { return len(w.configsSeen()[0].Spec.Probe.IgnoreChecks) > 0 }

func (w *World) checkRoleGiven(host *Host) {
	w.promise(w.passed[host.bootID] || w.ignoresChecks(), "P1: "+host.Name+" gets the role with no passing report on this boot")
	w.promise(!host.down && host.Record().ProvenBootID == host.bootID, "P1: "+host.Name+" gets the role before its proof is stored")
	w.promise(!host.Record().Phase.Leaving(), "P1: "+host.Name+" gets the role on its way out")
	host.roleGivenOn = host.bootID
}

func (w *World) checkRoleWithdrawn(host *Host) {
	record := host.Record()
	removal := record.Phase.Leaving() || slices.ContainsFunc(w.configsSeen(), func(config *katav1.KataConfig) bool {
		return config.DeletionTimestamp != nil || !matches(config.Spec.KataConfigPoolSelector, host.Node())
	})
	evidence := host.roleGivenOn != host.bootID || host.failedOn == host.bootID
	w.promise(evidence || removal, "P2: "+host.Name+" loses the role on silence")
	host.roleGivenOn = ""
}

func (w *World) checkEnrolment(host *Host) {
	config, pool := w.Config(), get[*mcfgv1.MachineConfigPool](w.live, katav1.PoolName)
	w.promise(host.fit(), "P3: "+host.Name+" cannot run Kata and is enrolled")
	w.promise(config.DeletionTimestamp == nil && matches(config.Spec.KataConfigPoolSelector, host.Node()), "P6: "+host.Name+" is enrolled unselected")
	w.promise(!config.Spec.EnablePeerPods, "P6: "+host.Name+" is enrolled on an unusable spec")
	rendered := get[*mcfgv1.MachineConfig](w.live, pool.Spec.Configuration.Name)
	w.promise(rendered != nil && len(rendered.Spec.Extensions) > 0, "P3: "+host.Name+" is enrolled before the pool has the extension")
	w.promise(!pool.Spec.Paused, "P4: "+host.Name+" is enrolled into a paused pool")
	w.checkBudget(host)
}

// checkBudget counts the reboots that the MCO has been handed and not finished.
func (w *World) checkBudget(next *Host) {
	rollout := w.Config().Spec.Rollout
	w.promise(!rollout.Paused, "P4: "+next.Name+" is handed over while paused")
	// The histories' one window is from 13:00 to 14:00; the stories check others.
	w.promise(len(rollout.Windows) == 0 || rollout.Windows[0].Start != "13:00" || w.now().Hour() == 13, "P4: "+next.Name+" is handed over outside the window")
	w.promise(next.available(), "P4: "+next.Name+" is handed over although the MCO would not pick it")

	limit := rollout.MaxUnavailable
	if limit == nil {
		limit = get[*mcfgv1.MachineConfigPool](w.live, katav1.PoolName).Spec.MaxUnavailable
	}
	budget, _ := intstr.GetScaledValueFromIntOrPercent(limit, len(w.hosts), false)
	handed := 1
	for _, host := range w.Hosts() {
		annotations, pool := host.Node().Annotations, w.poolOf(host.Node())
		if host == next || pool == nil || (pool.Name != "worker" && pool.Name != katav1.PoolName) ||
			annotations[stateKey] == mcd.MachineConfigDaemonStateDegraded {
			continue
		}
		moving := host.Has(katav1.EnrolledLabel) != isOurConfig(annotations[currentKey])
		if moving || annotations[currentKey] != annotations[desiredKey] {
			handed++
		}
	}
	w.promise(handed <= max(budget, 1), "P4: "+next.Name+" is handed over beyond the budget")
}

// checkDrain catches the Kata pod that came between the operator's look and the drain.
func (w *World) checkDrain(host *Host) {
	annotations := host.Node().Annotations
	if isOurConfig(annotations[currentKey]) && !isOurConfig(annotations[desiredKey]) && host.guarded {
		w.promise(len(host.kataPods()) == 0, "P5: the removal from "+host.Name+" evicts a Kata pod")
	}
	host.guarded = false
}

func (w *World) drainsKataPods() bool {
	return w.Config().Spec.Rollout.KataPods == katav1.KataPodsDrain
}
