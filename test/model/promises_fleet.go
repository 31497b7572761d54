package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// fleetMemory tells whether a node of each of the histories' stages has ever had
// its turn. After that, the stage may have been passed.
type fleetMemory struct {
	canaryBegun, restBegun bool
	// sawFailure stays when the failed node goes.
	sawFailure bool
}

func (w *World) noteStages() {
	for _, host := range w.hosts {
		begun := host.Installed || host.Has(katav1.EnrolledLabel) || host.namesOurConfig() || host.Record().Phase.Failed()
		w.fleet.sawFailure = w.fleet.sawFailure || host.Record().Phase.Failed() || host.degraded() || host.badConfig || host.Class(TDX).Phase.Failed()
		w.fleet.canaryBegun = w.fleet.canaryBegun || (begun && host.Name == canary)
		w.fleet.restBegun = w.fleet.restBegun || (begun && host.Name != canary)
	}
}

// checkStages judges an enrolment by the histories' stages; the stories check others.
func (w *World) checkStages(next *Host) {
	config := w.Config()
	rollout := config.Spec.Rollout
	if w.noteStages(); len(rollout.Stages) != 2 || rollout.Stages[1].TopologyKey != "rack" || next.Name == canary || w.maySkipTheQueue(next) {
		return
	}
	w.promise(rollout.Stages[1].Approval != katav1.ApprovalManual || len(rollout.ApprovedStages) > 0, "P4: "+next.Name+" starts before its stage is approved")
	if first := w.hosts[canary]; first != nil && first.fit() && w.asksFor(config, first) && first.Record().Phase == katav1.PhaseWaitingToInstall {
		w.promise(w.fleet.canaryBegun || w.fleet.restBegun, "P4: "+next.Name+" starts before the canary")
	}
}

func (w *World) maySkipTheQueue(host *Host) bool {
	return w.Config().Spec.Rollout.NewNodes == katav1.NewNodesImmediately && !host.Has(katav1.EnrolledLabel) &&
		w.now().Sub(host.Node().CreationTimestamp.Time) < time.Hour && len(host.kataPods()) == 0 &&
		w.anyHost(func(other *Host) bool { return w.passed[other.bootID] })
}

// checkRollback judges a write to a Node that starts a rollback, or forgets one.
func (w *World) checkRollback(host *Host, after *corev1.Node) {
	says := func(node *corev1.Node) bool {
		return strings.HasPrefix(node.Annotations[katav1.StartedAnnotation], string(katav1.ActionRollBack))
	}
	switch config := w.Config(); {
	case says(after) && !says(host.Node()):
		w.promise(config.Spec.Rollout.OnFailure == katav1.FailureRollBack, "P3: "+host.Name+" is rolled back unasked")
		w.promise(!host.degraded(), "P3: "+host.Name+" is degraded, and is handed back to worker")
		w.promise(!host.HasRole() && host.provenOn != host.bootID, "P3: "+host.Name+" is proven, and is rolled back")
		host.rolledBack = true
	case !says(after) && host.rolledBack:
		w.promise(!w.asksFor(config, host) || config.DeletionTimestamp != nil || w.isUnusable(config), "P3: the rollback of "+host.Name+" is forgotten")
		host.rolledBack = false
	}
}

// checkGateOpens judges the end of our pause, if the MCO then starts on more nodes.
func (w *World) checkGateOpens(pool *mcfgv1.MachineConfigPool) {
	config, failed, left := w.Config(), 0, false
	var awaited []string
	for _, host := range w.members(pool.Name) {
		annotations := host.Node().Annotations
		switch {
		case !isOurConfig(annotations[currentKey]):
		case annotations[desiredKey] != pool.Spec.Configuration.Name:
			left = true
		case !host.provenBefore || !w.asksFor(config, host) || host.Record().Phase.Leaving() || !isOurConfig(annotations[katav1.ProvenConfigAnnotation]):
		case host.badConfig && host.done():
			failed++
		case host.updating() && !host.degraded():
			awaited = append(awaited, host.Name)
		}
	}
	if left && config.Spec.Rollout.GateUpdates && config.DeletionTimestamp == nil {
		w.checkPermitted("the next wave of kata-oc")
		w.promise(awaited == nil, "P4: the gate opens before the last wave is proven: "+strings.Join(awaited, ", "))
		w.promise(failed <= int(config.Spec.Rollout.MaxFailures), "P4: the gate opens for a config that has broken Kata")
	}
}

// checkGateAtRest requires that our pause is on the pool just while it has to be.
func (w *World) checkGateAtRest() {
	pool := get[*mcfgv1.MachineConfigPool](w.live, katav1.PoolName)
	if pool == nil || w.takingOver() {
		return
	}
	w.promise(w.pausedByAdmin != pool.UID || pool.Spec.Paused, "P4: an admin's pause is lifted")
	left := slices.ContainsFunc(w.members(pool.Name), func(host *Host) bool { return host.Node().Annotations[desiredKey] != pool.Spec.Configuration.Name })
	w.promise(!pool.Spec.Paused || w.pausedByAdmin == pool.UID || left, "P8: the pool stays paused with no node to update")
}

// isKept is true for a KataConfig that goes and leaves the nodes as they are.
func isKept(config *kataConfig) bool {
	return config.DeletionTimestamp != nil && config.Spec.DeletionPolicy == katav1.DeletionKeep
}

// hasLetGo stays true when Keep is taken back, until the operator may note that on the KataConfig.
func (w *World) hasLetGo(config *kataConfig) bool {
	return isKept(config) || (w.refuses(config) && strings.Contains(config.Annotations[katav1.MemoryAnnotation], `"Leaving"`))
}

func (h *Host) isExcluded() bool {
	return metav1.HasAnnotation(h.Node().ObjectMeta, katav1.ExcludeAnnotation)
}

func (h *Host) isSelected(config *kataConfig) bool {
	return matches(config.Spec.KataConfigPoolSelector, h.Node()) && !h.isExcluded()
}

// awaitsProofOfUpdate is also true after an update with no reboot: until the probe has
// had time to look, and while it is mute or the role is gone. The gate also awaits
// a class that was proven before or has settings.
func (h *Host) awaitsProofOfUpdate() bool {
	notes := h.Node().Annotations
	justUpdated := h.w.now().Sub(h.Record().ConfigChangedAt.Time) < time.Minute
	awaitsClass := slices.ContainsFunc(h.w.Config().Spec.AdditionalClasses, func(class katav1.AdditionalClass) bool {
		wasProven := slices.Contains(strings.Split(notes[katav1.ProvenClassesAnnotation], ","), class.Name)
		return h.Class(class.Name).Phase == katav1.PhaseVerifying && (wasProven || h.Settings(cmp.Or(class.Handler, class.Name)) != "")
	})
	return h.provenBefore && (h.provenOn != h.bootID || (notes[katav1.ProvenConfigAnnotation] != notes[currentKey] && (justUpdated || awaitsClass || h.isMute() || !h.HasRole())))
}
