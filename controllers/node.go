package controllers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/metrics"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/status"
)

// keepNode works from the cache, and waits for nothing but its own node. Each
// update is guarded by the version that was read, so a stale cache costs a retry.
func (r *Reconciler) keepNode(ctx context.Context, name string) (due time.Time, err error) {
	view, err := r.Cluster.ReadNode(ctx, name, r.Options)
	if err != nil || view.Shared.Facts == nil {
		return due, err
	}
	setting, begun := plan.Begin(view.Shared.Facts, r.Clock.Now())
	if !begun {
		return due, nil
	}
	var decided status.NodePlan
	if n := view.Node(); n != nil {
		if decided = plan.ForNode(setting, n); decided.AskPods || decided.AskTenants {
			if due, err = r.ask(ctx, view.Objects, decided.Query()); err != nil && decided.AskPods {
				return due, err
			} else if err != nil { // words for a drain must not hold up the role
				r.Log.Error(err, "Could not find out what holds a drain", "node", name)
				due = r.Clock.Now().Add(tenantsRecheck)
			}
			decided = plan.ForNode(setting, view.Node())
		}
	}
	if err := r.applyNode(ctx, view, &decided); err != nil {
		return due, fmt.Errorf("node %s: %w", name, err)
	}
	return sooner(due, decided.RecheckAt), nil
}

func (r *Reconciler) applyNode(ctx context.Context, view observe.NodeView, decided *status.NodePlan) error {
	var kataNode *katav1.KataNode
	if len(view.KataNodes) > 0 {
		kataNode = view.KataNodes[0]
	}
	if decided.Node != nil {
		if err := r.writeNode(ctx, view.Nodes[0], kataNode, decided); err != nil {
			return err
		}
	}
	// After the record, which keeps a test's result once its pod is gone.
	if err := r.applyChanges(ctx, r.Operands.BootTestChanges(bootTests(view.Shared, decided), view.OwnPods)); err != nil || decided.Phase != "" || kataNode == nil {
		return err
	}
	if err := r.Client.Delete(ctx, kataNode, client.Preconditions{UID: &kataNode.UID}); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.announceRelease(kataNode)
	return nil
}

func bootTests(shared *observe.Shared, decided *status.NodePlan) (tests []operands.BootTest) {
	n := decided.Node
	if decided.Verdict.BootTest && decided.Class == "" {
		tests = append(tests, operands.BootTest{Node: n.Name, For: n.BootTestFor(), Class: shared.RuntimeClass(operands.BootTestClassName(decided.MainClass))})
	}
	for _, class := range decided.Additional() {
		if class.Verdict.BootTest {
			tests = append(tests, operands.BootTest{
				Node: n.Name, For: class.View.BootTestFor(), Additional: class.Name, Class: shared.RuntimeClass(operands.BootTestClassName(class.Name)),
			})
		}
	}
	return tests
}

func isRecorded(kataNode *katav1.KataNode, decided *status.NodePlan) bool {
	if kataNode == nil {
		return false
	}
	// The same instant may be in another zone, which == takes for a change.
	record, classes := &kataNode.Status.NodeRecord, kataNode.Status.Classes.All()
	return (*record == decided.Record || equality.Semantic.DeepEqual(record, &decided.Record)) &&
		(slices.Equal(classes, decided.ClassRecords) || equality.Semantic.DeepEqual(classes, decided.ClassRecords))
}

func (r *Reconciler) writeNode(ctx context.Context, node *corev1.Node, kataNode *katav1.KataNode, decided *status.NodePlan) error {
	// To give a label, even an unchanged record is written first: its version guard
	// shows that no failing report has come since the read.
	if decided.GainsALabel() {
		if err := r.writeRecord(ctx, kataNode, decided); err != nil {
			return err
		}
		return r.writeMarks(ctx, node, decided)
	}
	// Otherwise the Node goes first, so that a withdrawal depends on no other write.
	err := r.writeMarks(ctx, node, decided)
	// Only a write shows that a refusal has ended, and the record may already tell of it.
	retry := err == nil && decided.Record.Reason == katav1.ReasonWriteRefused && r.Refusals.Has(nodeWriter(node.Name))
	if (err == nil || refusal(err) != "") && decided.Phase != "" && (retry || !isRecorded(kataNode, decided)) {
		err = errors.Join(err, r.writeRecord(ctx, kataNode, decided))
	}
	return err
}

func (r *Reconciler) writeMarks(ctx context.Context, node *corev1.Node, decided *status.NodePlan) error {
	if !decided.ChangesMarks() {
		return nil
	}
	if err := r.patchNode(ctx, node, decided.WriteMarks); err != nil {
		return err
	}
	if decided.Node.Marks.Role && !decided.Marks.Role {
		metrics.RoleWithdrawn(decided.Phase)
		r.announceWithdrawal(decided)
	}
	r.announceLostLabels(decided)
	return nil
}

// patchNode edits a Node's labels and annotations, if that changes them.
func (r *Reconciler) patchNode(ctx context.Context, node *corev1.Node, edit func(*metav1.ObjectMeta)) error {
	before := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion, Labels: node.Labels, Annotations: node.Annotations}}
	after := &corev1.Node{ObjectMeta: before.ObjectMeta}
	after.Labels, after.Annotations = labels.Merge(node.Labels, nil), labels.Merge(node.Annotations, nil)
	if edit(&after.ObjectMeta); maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations) {
		return nil
	}
	// The cache has only some of the annotations, and a patch to an empty map would remove all.
	before.Annotations, after.Annotations[""] = labels.Merge(node.Annotations, labels.Set{"": ""}), ""
	err := r.Client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if delete(after.Annotations, ""); err != nil {
		return err
	}
	written := *node
	written.ResourceVersion, written.Labels, written.Annotations = after.ResourceVersion, after.Labels, after.Annotations
	r.Cluster.Wrote(&written)
	return nil
}

func (r *Reconciler) writeRecord(ctx context.Context, kataNode *katav1.KataNode, decided *status.NodePlan) error {
	if kataNode == nil {
		kataNode = &katav1.KataNode{ObjectMeta: metav1.ObjectMeta{Name: decided.Node.Name}}
		if err := r.Client.Create(ctx, kataNode); err != nil {
			return err
		}
	}
	// The report is left out of both sides, as it is the probe's.
	meta, before := metav1.ObjectMeta{Name: kataNode.Name, ResourceVersion: kataNode.ResourceVersion}, kataNode.Status.NodeRecord
	from := &katav1.KataNode{ObjectMeta: meta, Status: katav1.KataNodeStatus{NodeRecord: before, Classes: kataNode.Status.Classes, History: kataNode.Status.History}}
	to := &katav1.KataNode{ObjectMeta: meta, Status: katav1.KataNodeStatus{NodeRecord: decided.Record, History: status.History(kataNode.Status.History, before, decided.Record)}}
	if decided.ClassRecords != nil {
		to.Status.Classes = &katav1.NodeClasses{Entries: decided.ClassRecords}
	}
	if err := r.Client.Status().Patch(ctx, to, client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	written := *kataNode
	written.ResourceVersion, written.Status = to.ResourceVersion, to.Status
	written.Status.Probe = kataNode.Status.Probe
	r.Cluster.Wrote(&written)
	metrics.RecordWritten(before, decided.Record)
	r.announcePhase(&written, before)
	return nil
}
