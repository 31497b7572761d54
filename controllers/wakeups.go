package controllers

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/observe"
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
	// Nodes are to be reconciled, and with AllNodes so is every other.
	Nodes    []string
	AllNodes bool
	Priority Priority
}

// WakeUpsFor says whom a change concerns, on a cluster of so many nodes.
func WakeUpsFor(change observe.Change, nodes int) WakeUps {
	if change.IsNoise() {
		return WakeUps{}
	}
	w := WakeUps{AllNodes: !change.PerNode}
	if change.Node != "" {
		w.Nodes = []string{change.Node}
	}
	unhurried := gatherTime(nodes, lookPerNode)
	w.Passes = map[Request]time.Duration{StatusPass: unhurried, CachedPass: unhurried}
	if !change.PerNode || hasOutcome(change.Before) || hasOutcome(change.After) {
		w.Passes[StatusPass] = gatherTime(nodes, outcomePerNode)
	}

	switch object := cmp.Or(change.After, change.Before).(type) {
	case *corev1.Node:
		w.forNode(change, object, unhurried)
	case *katav1.KataNode:
		w.forKataNode(change, object, unhurried)
	case *katav1.KataConfig:
		w.forKataConfig(change, unhurried)
	case *corev1.Pod:
		if change.After == nil && object.Spec.RuntimeClassName != nil { // it may have held a class
			w.Passes[OperandsPass] = unhurried
		}
	default:
		if !change.PerNode {
			w.Passes[CachedPass], w.Passes[OperandsPass] = minCoalesce, minCoalesce
		}
	}
	return w
}

func gatherTime(nodes int, perNode time.Duration) time.Duration {
	return max(minCoalesce, time.Duration(nodes)*perNode)
}

func comesOrGoes(change observe.Change) bool { return change.Before == nil || change.After == nil }

func (w *WakeUps) forNode(change observe.Change, node *corev1.Node, unhurried time.Duration) {
	w.Priority = nodePriority(node, comesOrGoes(change))
	if node.Labels[katav1.DistributionLabel] != "" && (comesOrGoes(change) || change.Before.GetLabels()[katav1.DistributionLabel] == "") {
		w.Passes[OperandsPass] = minCoalesce
	}
	if losesAdditionalClass(change) { // the label may have held its RuntimeClass
		w.Passes[OperandsPass] = unhurried
	}
	before, _ := change.Before.(*corev1.Node)
	switch {
	case comesOrGoes(change):
	case startsUpdate(before, node):
		w.Passes[CachedPass] = 0
	case isTamperedWith(before, node):
		w.Passes[CachedPass] = minCoalesce
	}
}

func (w *WakeUps) forKataNode(change observe.Change, kataNode *katav1.KataNode, unhurried time.Duration) {
	w.Priority = recordPriority(kataNode)
	switch {
	case comesOrGoes(change):
		w.Passes[OperandsPass] = unhurried
	case reflect.DeepEqual(change.Before.(*katav1.KataNode).Status.Probe, kataNode.Status.Probe):
		delete(w.Passes, CachedPass) // the rollout reads only the report
	}
}

func (w *WakeUps) forKataConfig(change observe.Change, unhurried time.Duration) {
	before, after, isOnlyStatus := change.OfStatus()
	if !isOnlyStatus {
		w.Passes[CachedPass], w.Passes[OperandsPass] = 0, 0
		return
	}
	// Nodes read little of the status, and the rollout none.
	delete(w.Passes, CachedPass)
	w.Passes[StatusPass] = unhurried
	w.Nodes, w.AllNodes = concernedByHolds(before.Holds, after.Holds)
}

// concernedByHolds finds the nodes whose words may change with the status's holds.
func concernedByHolds(before, after []katav1.Hold) (nodes []string, all bool) {
	for hold := range sets.New(before...).SymmetricDifference(sets.New(after...)) {
		if hold.Node == "" {
			return nil, true
		}
		nodes = append(nodes, hold.Node)
	}
	return nodes, false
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
	switch {
	case hasClassLabel(node):
		return MayWithdrawRole
	case !comesOrGoes && metav1.HasLabel(node.ObjectMeta, katav1.EnrolledLabel):
		return MayGiveRole
	}
	return Routine
}

// hasClassLabel reports whether the node has the role, or the label of an additional class.
func hasClassLabel(node *corev1.Node) bool {
	for key := range node.Labels {
		if key == katav1.RoleLabel || strings.HasPrefix(key, katav1.ClassLabelPrefix) {
			return true
		}
	}
	return false
}

// losesAdditionalClass reports whether a node's change takes away the label of an additional class.
func losesAdditionalClass(change observe.Change) bool {
	if change.Before == nil {
		return false
	}
	var kept map[string]string
	if change.After != nil {
		kept = change.After.GetLabels()
	}
	for key := range change.Before.GetLabels() {
		if _, isKept := kept[key]; !isKept && strings.HasPrefix(key, katav1.ClassLabelPrefix) {
			return true
		}
	}
	return false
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
	return (had != has || was != is) && before.Annotations[katav1.GrantAnnotation] == after.Annotations[katav1.GrantAnnotation]
}

// startsUpdate reports whether the MCO has started on a node that has Kata. The
// gate must shut before that node finishes, which takes seconds if it need not reboot.
func startsUpdate(before, after *corev1.Node) bool {
	return mco.IsRenderedFor(after.Annotations[mcd.CurrentMachineConfigAnnotationKey], katav1.PoolName) &&
		before.Annotations[mcd.DesiredMachineConfigAnnotationKey] != after.Annotations[mcd.DesiredMachineConfigAnnotationKey]
}
