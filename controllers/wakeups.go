package controllers

import (
	"cmp"
	"maps"
	"reflect"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/facts"
)

// Events gather before one pass answers them all. A pass costs in proportion to
// the nodes, so on a large cluster they gather for longer. Only a node with an outcome
// hurries the status: the steps towards one are most of a rollout's events.
const (
	minCoalesce    = 200 * time.Millisecond
	outcomePerNode = 500 * time.Microsecond
	lookPerNode    = 2 * time.Millisecond
)

// Priority orders the node controller's queue.
type Priority int

// The priorities.
const (
	// Routine is for changes that only call for new words, or a first KataNode.
	Routine Priority = iota
	// MayGiveRole is for other evidence.
	MayGiveRole
	// MayWithdrawRole is for evidence on a node that has the role.
	MayWithdrawRole
)

// WakeUps is who must hear of a change.
type WakeUps struct {
	// Passes holds the delay of each pass that is due.
	Passes map[Request]time.Duration
	// Node names a node to reconcile, unless AllNodes is set.
	Node     string
	AllNodes bool
	Priority Priority
}

// WakeUpsFor says whom a change concerns, on a cluster of so many nodes.
func WakeUpsFor(change observe.Change, nodes int) WakeUps {
	if isNoise(change) {
		return WakeUps{}
	}
	gather := func(perNode time.Duration) time.Duration { return max(minCoalesce, time.Duration(nodes)*perNode) }
	w := WakeUps{Node: change.Node, AllNodes: !change.PerNode, Passes: map[Request]time.Duration{StatusPass: gather(lookPerNode), CachedPass: gather(lookPerNode)}}
	if !change.PerNode || hasOutcome(change.Before) || hasOutcome(change.After) {
		w.Passes[StatusPass] = gather(outcomePerNode)
	}
	comesOrGoes := change.Before == nil || change.After == nil

	switch object := cmp.Or(change.After, change.Before).(type) {
	case *corev1.Node:
		w.Priority = nodePriority(object, comesOrGoes)
		if object.Labels[katav1.DistributionLabel] != "" && (comesOrGoes || change.Before.GetLabels()[katav1.DistributionLabel] == "") {
			w.Passes[OperandsPass] = minCoalesce
		}
		switch before, _ := change.Before.(*corev1.Node); {
		case comesOrGoes:
		case startsUpdate(before, object):
			w.Passes[CachedPass] = 0
		case isTamperedWith(before, object):
			w.Passes[CachedPass] = minCoalesce
		}
	case *katav1.KataNode:
		w.Priority = recordPriority(object)
		if comesOrGoes {
			w.Passes[OperandsPass] = gather(lookPerNode)
		}
	case *katav1.KataConfig:
		if before, _ := change.Before.(*katav1.KataConfig); !comesOrGoes && before.Generation == object.Generation && sameMetadata(before, object) {
			// Only the status has changed, and nodes read little of it.
			w.Passes[StatusPass] = gather(lookPerNode)
			w.AllNodes = !reflect.DeepEqual(before.Status.Holds, object.Status.Holds) || before.Status.Installer != object.Status.Installer
			break
		}
		w.Passes[CachedPass], w.Passes[OperandsPass] = 0, 0
	case *corev1.Pod:
		if change.After == nil && object.Spec.RuntimeClassName != nil { // it may have held a class
			w.Passes[OperandsPass] = gather(lookPerNode)
		}
	default:
		if !change.PerNode {
			w.Passes[CachedPass], w.Passes[OperandsPass] = minCoalesce, minCoalesce
		}
	}
	return w
}

// hasOutcome reports whether an object is a node that Kata pods can use, or the record of a failure.
func hasOutcome(object client.Object) bool {
	switch object := object.(type) {
	case *corev1.Node:
		return nodePriority(object, false) == MayWithdrawRole
	case *katav1.KataNode:
		return object.Status.Phase.Failed()
	}
	return false
}

func nodePriority(node *corev1.Node, comesOrGoes bool) Priority {
	switch marks := facts.ReadMarks(&node.ObjectMeta); {
	case marks.Role || metav1.HasAnnotation(node.ObjectMeta, katav1.ClassesAnnotation):
		return MayWithdrawRole
	case !comesOrGoes && metav1.HasLabel(node.ObjectMeta, katav1.EnrolledLabel):
		return MayGiveRole
	}
	return Routine
}

func recordPriority(kataNode *katav1.KataNode) Priority {
	switch status := &kataNode.Status; {
	case status.ProvenBootID != "":
		return MayWithdrawRole
	case status.Probe != nil:
		return MayGiveRole
	}
	return Routine
}

// isTamperedWith reports whether a node has joined or left the pool without a grant.
func isTamperedWith(before, after *corev1.Node) bool {
	was, had := before.Labels[katav1.EnrolledLabel]
	is, has := after.Labels[katav1.EnrolledLabel]
	return (had != has || was != is) && before.Annotations[katav1.StartedAnnotation] == after.Annotations[katav1.StartedAnnotation]
}

// startsUpdate reports whether the MCO has started on a node that has Kata. The
// gate must shut before that node finishes, which takes seconds if it need not reboot.
func startsUpdate(before, after *corev1.Node) bool {
	return after.Annotations[katav1.ProvenConfigAnnotation] != "" &&
		before.Annotations[mcd.DesiredMachineConfigAnnotationKey] != after.Annotations[mcd.DesiredMachineConfigAnnotationKey]
}

// isNoise reports whether nothing changed that we read, as with a kubelet's
// heartbeat, or the counts in the status of a pool or a DaemonSet.
func isNoise(change observe.Change) bool {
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
		a.GetDeletionTimestamp().Equal(b.GetDeletionTimestamp()) && len(a.GetFinalizers()) == len(b.GetFinalizers()) &&
		len(a.GetOwnerReferences()) == len(b.GetOwnerReferences())
}
