package mcobjects

import (
	"cmp"
	"maps"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	mcfgapply "github.com/openshift/client-go/machineconfiguration/applyconfigurations/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
)

var (
	poolLabels       = map[string]string{managed.ManagedByLabel: managed.Manager, PoolLabelPrefix + katav1.PoolName: ""}
	poolNodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{katav1.EnrolledLabel: ""}}
	poolConfigRoles  = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: ConfigRoleLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{katav1.PoolName, mco.Worker}},
	}}
)

// pausedBy is for whoever finds the pool paused, perhaps long after katagate has gone.
const pausedBy = "katagate, so that an update reaches one wave of nodes at a time. It resumes the pool by itself, " +
	"and `oc kata status` says what it waits for. If katagate no longer runs, resume the pool with: " + ResumeCommand

// OwnPoolLabels are the labels that kata-oc has at the least.
func OwnPoolLabels() map[string]string { return maps.Clone(poolLabels) }

// EditedPool is the live pool with our part as wanted. had is what it remembers now.
// It is meant for a patch, which unlike an apply lifts our pause whoever owns that field.
func EditedPool(live *mcfgv1.MachineConfigPool, had, want memory.Pool) *mcfgv1.MachineConfigPool {
	pool := live.DeepCopy()
	pool.Labels, pool.Annotations = labels.Merge(pool.Labels, poolLabels), labels.Merge(pool.Annotations, nil)
	pool.Spec.NodeSelector = poolNodeSelector
	// A selector that takes further roles stays: its nodes would lose their configs.
	if !takesOurRoles(live) {
		pool.Spec.MachineConfigSelector = poolConfigRoles
	}
	pool.Spec.MaxUnavailable = cmp.Or(want.Pace.Written, want.Pace.Admins)

	delete(pool.Annotations, katav1.PausedByAnnotation)
	switch {
	case !want.PausedSince.IsZero():
		pool.Spec.Paused, pool.Annotations[katav1.PausedByAnnotation] = true, pausedBy
	case !had.PausedSince.IsZero():
		pool.Spec.Paused = false
	}
	want.Write(pool.Annotations)
	return pool
}

// NewPool is meant for an apply, as only that can create an object under a role that names it.
func NewPool(want memory.Pool) *mcfgapply.MachineConfigPoolApplyConfiguration {
	pool := EditedPool(&mcfgv1.MachineConfigPool{}, memory.Pool{}, want)
	spec := mcfgapply.MachineConfigPoolSpec()
	managed.Convert(pool.Spec, spec)
	spec.Configuration = nil // it is the MCO's
	return mcfgapply.MachineConfigPool(katav1.PoolName).WithLabels(pool.Labels).WithAnnotations(pool.Annotations).WithSpec(spec)
}

func takesOurRoles(live *mcfgv1.MachineConfigPool) bool {
	pool := mco.ReadPool(live)
	return pool.Takes(katav1.PoolName) && pool.Takes(mco.Worker)
}

// SelectsOurNodes reports whether the pool selects on our label, and not on the role as the old operator's does.
func SelectsOurNodes(live *mcfgv1.MachineConfigPool) bool {
	return equality.Semantic.DeepEqual(live.Spec.NodeSelector, poolNodeSelector)
}

// IsPoolIntact reports whether the pool's labels and selectors are as we write them.
func IsPoolIntact(live *mcfgv1.MachineConfigPool) bool {
	return SelectsOurNodes(live) && labels.SelectorFromSet(poolLabels).Matches(labels.Set(live.Labels)) && takesOurRoles(live)
}
