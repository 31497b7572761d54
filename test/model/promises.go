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
	"github.com/katagate/katagate/internal/operands"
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
			w.checkWholePool(written.Labels[roleKey], after != nil)
		}
	case *mcfgv1.ContainerRuntimeConfig:
		if after == nil {
			w.checkLogLevel("")
		} else {
			w.checkLogLevel(written.Spec.ContainerRuntimeConfig.LogLevel)
		}
	case *mcfgv1.MachineConfigPool:
		if after == nil {
			w.checkPoolDeletion()
		} else if was, ok := before.(*mcfgv1.MachineConfigPool); ok && was.Spec.Paused && !written.Spec.Paused {
			w.checkGateOpens(written)
		}
	case *kataConfig:
		w.pools.noteFirstSight(written)
		w.noteStages()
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

// checkRelease leaves out the pods, which follow their deleted DaemonSet by themselves.
func (w *World) checkRelease() {
	left := slices.DeleteFunc(w.Leftovers(), func(name string) bool {
		return strings.HasPrefix(name, "KataConfig ") || strings.HasPrefix(name, "Pod "+operands.ProbeName)
	})
	w.promise(len(left) == 0, fmt.Sprint("P9: the KataConfig is let go before ", left))
}

func (h *Host) namesOurConfig() bool {
	return isOurConfig(h.Node().Annotations[currentKey]) || isOurConfig(h.Node().Annotations[desiredKey])
}

func (w *World) checkLabels(host *Host, after *corev1.Node) {
	role, enrolled := metav1.HasLabel(after.ObjectMeta, katav1.RoleLabel), metav1.HasLabel(after.ObjectMeta, katav1.EnrolledLabel)
	if after.Annotations[katav1.ProvenBootAnnotation] == host.bootID {
		host.namedOn = host.bootID
	}
	switch {
	case role && !host.HasRole():
		w.checkRoleGiven(host)
	case !role && host.HasRole():
		w.checkRoleWithdrawn(host)
	}
	switch {
	case enrolled == host.Has(katav1.EnrolledLabel):
	case enrolled && host.released && host.namesOurConfig():
		w.checkPermitted(host.Name + ", which had left the pool,")
		w.promise(false, "P3: "+host.Name+" is called back after its removal has started")
	case enrolled && !isOurConfig(after.Annotations[desiredKey]) && !w.inOldPool(host):
		w.checkEnrolment(host)
	case !enrolled && host.namesOurConfig():
		w.promise(len(host.kataPods()) == 0 || w.drainsKataPods(), "P5: "+host.Name+" is un-enrolled under a Kata pod")
		w.checkBudget(host)
		w.checkRoom(host, w.poolOf(after))
	}
	if role && metav1.HasAnnotation(after.ObjectMeta, katav1.UnprovenSinceAnnotation) {
		host.sparedOn = host.bootID
	}
	w.checkRollback(host, after)
	w.checkClassLabels(host, after)
	if enrolled != host.Has(katav1.EnrolledLabel) {
		host.released, host.failedInstall = !enrolled && host.namesOurConfig(), false
		host.guarded = host.released && !w.drainsKataPods()
	}
	if !role || after.Annotations[katav1.ProvenBootAnnotation] != host.bootID {
		if role && w.takingOver() && host.namesThisBoot() && (host.reportFails() || host.lacksHandler()) {
			host.refutedInTakeoverOn = host.bootID
		}
		return
	}
	// While records are refused, the Node alone has the proof of a role that was kept across a reboot.
	if w.refuses(&katav1.KataNode{}) && host.hasEarnedProof() {
		host.provenOn, host.unprovenSince = host.bootID, time.Time{}
	}
	if host.provenOn == host.bootID {
		host.roleGivenOn = host.bootID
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

func (w *World) isUnusable(config *katav1.KataConfig) bool {
	_, err := metav1.LabelSelectorAsSelector(config.Spec.KataConfigPoolSelector)
	rollout := config.Spec.Rollout
	twice := slices.Contains(config.Spec.ExistingPools, "worker") && get[*mcfgv1.MachineConfigPool](w.live, katav1.PoolName) != nil
	return err != nil || twice || config.Spec.EnablePeerPods || (len(rollout.ApprovedStages) > 0 && len(rollout.Stages) == 0)
}
