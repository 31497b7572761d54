package observe

import (
	"maps"
	"reflect"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
)

// Change is one event of a watch. Before is nil for a creation, and After for a deletion.
type Change struct {
	Before, After client.Object
	// PerNode is true for an object that concerns one node at most, which Node then names.
	PerNode bool
	Node    string
}

// OutdatesShared reports whether the change bears on what all nodes are decided and described by.
func (change Change) OutdatesShared() bool {
	before, after, isOnlyStatus := change.OfStatus()
	if isOnlyStatus {
		return !slices.Equal(before.Holds, after.Holds)
	}
	return !change.PerNode && !change.IsNoise()
}

// OfStatus gives both statuses of a KataConfig, if nothing has changed that a decision reads.
func (change Change) OfStatus() (before, after *katav1.KataConfigStatus, isOnlyStatus bool) {
	was, existed := change.Before.(*katav1.KataConfig)
	is, exists := change.After.(*katav1.KataConfig)
	if !existed || !exists || was.Generation != is.Generation || !sameMetadata(was, is) {
		return nil, nil, false
	}
	if !slices.Equal(was.Status.RuntimeClasses, is.Status.RuntimeClasses) { // see Objects.Cluster
		return nil, nil, false
	}
	return &was.Status, &is.Status, true
}

// IsNoise reports whether nothing changed that we read, as with a kubelet's
// heartbeat, or the counts in the status of a pool or a DaemonSet.
func (change Change) IsNoise() bool {
	if change.Before == nil || change.After == nil {
		return false
	}
	switch before := change.Before.(type) {
	case *corev1.Node:
		after := change.After.(*corev1.Node)
		return sameMetadata(before, after) && before.Spec.Unschedulable == after.Spec.Unschedulable && reflect.DeepEqual(&before.Status, &after.Status)
	case *appsv1.DaemonSet:
		return sameMetadata(before, change.After) && reflect.DeepEqual(&before.Spec, &change.After.(*appsv1.DaemonSet).Spec)
	case *mcfgv1.MachineConfigPool:
		after := change.After.(*mcfgv1.MachineConfigPool)
		return sameMetadata(before, after) && reflect.DeepEqual(&before.Spec, &after.Spec) && reflect.DeepEqual(&before.Status, &after.Status)
	}
	return false
}

func sameMetadata(a, b metav1.Object) bool {
	return a.GetUID() == b.GetUID() && maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		a.GetDeletionTimestamp().Equal(b.GetDeletionTimestamp()) && slices.Equal(a.GetFinalizers(), b.GetFinalizers()) &&
		len(a.GetOwnerReferences()) == len(b.GetOwnerReferences())
}
