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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/metrics"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/lifecycle"
	"github.com/katagate/katagate/internal/plan/status"
)

// keepNode works from the cache, and waits for nothing but its own node. Each
// update is guarded by the version that was read, so a stale cache costs a retry.
// postpone reports whether it has booked a later pass for writes that can wait.
func (r *Reconciler) keepNode(ctx context.Context, name string, postpone func() bool) (due time.Time, err error) {
	view, err := r.Cluster.ReadNode(ctx, name, r.Options)
	if err != nil || view.Shared.Facts == nil {
		return due, err
	}
	decider, begun := view.Shared.Decider(r.Clock.Now())
	if !begun {
		return due, nil
	}
	n := view.Node()
	if n == nil {
		return due, r.cleanUpAfter(ctx, view)
	}
	// What is migrated from the KataNode must be on the Node before that is written again.
	if n.Outdated && !n.NoRoom {
		return due, r.patchNode(ctx, view.Nodes[0], func(node *metav1.ObjectMeta) { n.Write(node.Annotations) })
	}

	decided := r.decideNode(decider, view, n)
	if decided.AskPods || decided.AskDrain {
		due, err = r.askAbout(ctx, view, &decided)
		if err != nil {
			return due, err
		}
		decided = r.decideNode(decider, view, view.Node())
	}
	kataNode := kataNodeOf(view)
	if decided.GainsALabel() {
		if err := r.confirmReport(ctx, name, kataNode); err != nil {
			return due, fmt.Errorf("node %s: %w", name, err)
		}
	}
	// A pass that writes nothing would seem to end a refusal.
	canWait := onlyTellsOfProgress(&decided, kataNode) && !decided.Node.WriteRefused
	if canWait && !isRecorded(kataNode, &decided) && postpone() {
		err = r.prepareForProbe(ctx, view, &decided)
	} else {
		err = r.applyNode(ctx, view, &decided)
	}
	if err != nil {
		return due, fmt.Errorf("node %s: %w", name, err)
	}
	return sooner(due, sooner(decided.RecheckAt, decided.WordsChangeAt)), nil
}

func (r *Reconciler) decideNode(decider lifecycle.Decider, view observe.NodeView, n *facts.Node) status.Node {
	n.WriteRefused = r.Refusals.Has(nodeWriter(n.Name))
	decision, last := decider.Decide(n), status.Last{Nodes: view.NodeStatuses()}
	return status.OfNode(&decision, last.Record(n), view.Shared.Holds, decider.Now)
}

// askAbout adds the API server's word on the node's pods to the view, and returns when to ask again.
func (r *Reconciler) askAbout(ctx context.Context, view observe.NodeView, decided *status.Node) (time.Time, error) {
	query := facts.PodQuery{MayLag: true}
	if decided.AskPods {
		query.Nodes = sets.New(decided.Node.Name)
	}
	if decided.AskDrain {
		query.Drains = sets.New(decided.Node.Name)
	}
	again, err := r.ask(ctx, view.Objects, query)
	if err == nil || decided.AskPods {
		return again, err
	}
	// Words for a drain must not hold up the role.
	r.Log.Error(err, "Could not find out what holds a drain", "node", decided.Node.Name)
	return r.Clock.Now().Add(otherPodsRecheck), nil
}

// confirmReport fails with a conflict if the cached KataNode is outdated, as a failing report may have come since.
func (r *Reconciler) confirmReport(ctx context.Context, name string, cached *katav1.KataNode) error {
	var cachedVersion string
	if cached != nil {
		cachedVersion = cached.ResourceVersion
	}
	version, err := r.Cluster.KataNodeVersion(ctx, name)
	if err != nil || version == cachedVersion {
		return err
	}
	return apierrors.NewConflict(katav1.GroupVersion.WithResource("katanodes").GroupResource(), name, errors.New("the cache is behind"))
}

func kataNodeOf(view observe.NodeView) *katav1.KataNode {
	if len(view.KataNodes) == 0 {
		return nil
	}
	return view.KataNodes[0]
}

// prepareForProbe makes only the writes without which no report can come.
func (r *Reconciler) prepareForProbe(ctx context.Context, view observe.NodeView, decided *status.Node) error {
	if decided.Probed != decided.Node.HasProbeLabel() {
		if err := r.writeLabels(ctx, view.Nodes[0], decided); err != nil {
			return err
		}
	}
	if kataNodeOf(view) != nil {
		return nil
	}
	_, err := r.createKataNode(ctx, decided.Node.Name)
	return err
}

// createKataNode tells the cache at once, so that the next pass does not create it again.
func (r *Reconciler) createKataNode(ctx context.Context, name string) (*katav1.KataNode, error) {
	kataNode := &katav1.KataNode{ObjectMeta: metav1.ObjectMeta{Name: name}}
	err := r.Client.Create(ctx, kataNode)
	if apierrors.IsNotFound(err) {
		return nil, errNoKataNodeCRD
	}
	if err != nil {
		return nil, err
	}
	observe.Trim(kataNode)
	r.Cluster.Wrote(kataNode)
	return kataNode, nil
}

func (r *Reconciler) applyNode(ctx context.Context, view observe.NodeView, decided *status.Node) error {
	if err := r.writeNode(ctx, view.Nodes[0], kataNodeOf(view), decided); err != nil {
		return err
	}
	if decided.Phase == "" {
		return r.cleanUpAfter(ctx, view)
	}
	// After the Node, which keeps a test's result once its pod is gone.
	return r.applyChanges(ctx, r.Operands.BootTestChanges(bootTests(view.Shared, decided), view.OwnPods))
}

// cleanUpAfter deletes the boot tests and the KataNode of a node that is gone, or released.
func (r *Reconciler) cleanUpAfter(ctx context.Context, view observe.NodeView) error {
	kataNode := kataNodeOf(view)
	if err := r.applyChanges(ctx, r.Operands.BootTestChanges(nil, view.OwnPods)); err != nil || kataNode == nil {
		return err
	}
	if err := r.Client.Delete(ctx, kataNode, client.Preconditions{UID: &kataNode.UID}); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.announceRelease(kataNode, view)
	return nil
}

func bootTests(shared *observe.Shared, decided *status.Node) (tests []operands.BootTest) {
	for i := range decided.Classes {
		class := &decided.Classes[i]
		if class.Verdict.BootTest {
			tests = append(tests, operands.BootTest{
				Node: decided.Node.Name, HostBootID: decided.Node.BootID, For: class.BootTestFor(), Tests: class.Class,
				Class: shared.RuntimeClass(operands.BootTestClassName(class.Name)),
			})
		}
	}
	return tests
}

func isRecorded(kataNode *katav1.KataNode, decided *status.Node) bool {
	if kataNode == nil {
		return false
	}
	// The same instant may be in another zone, which == takes for a change.
	record, classes := &kataNode.Status.NodeRecord, kataNode.Status.Classes.All()
	return (*record == decided.Record || equality.Semantic.DeepEqual(record, &decided.Record)) &&
		(slices.Equal(classes, decided.ClassRecords) || equality.Semantic.DeepEqual(classes, decided.ClassRecords))
}

func (r *Reconciler) writeNode(ctx context.Context, node *corev1.Node, kataNode *katav1.KataNode, decided *status.Node) error {
	// The Node goes first, so that a withdrawal depends on no other write, and no record tells of a label that was not given.
	err := r.writeLabels(ctx, node, decided)
	if err != nil && (refusal(err) == "" || decided.GainsALabel()) {
		return err
	}
	// Only a write shows that a refusal has ended, and the record may already tell of it.
	retry := err == nil && decided.Record.Reason == katav1.ReasonWriteRefused && decided.Node.WriteRefused
	if decided.Phase != "" && (retry || !isRecorded(kataNode, decided)) {
		err = errors.Join(err, r.writeRecord(ctx, kataNode, decided))
	}
	return err
}

func (r *Reconciler) writeLabels(ctx context.Context, node *corev1.Node, decided *status.Node) error {
	if !decided.ChangesNode() {
		return nil
	}
	if err := r.patchNode(ctx, node, decided.WriteNode); err != nil {
		return err
	}
	if decided.Main().LosesLabel() {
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
	edit(&after.ObjectMeta)
	if maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations) {
		return nil
	}
	// The cache has only some of the annotations, and a patch to an empty map would remove all.
	before.Annotations, after.Annotations[""] = labels.Merge(node.Annotations, labels.Set{"": ""}), ""
	err := r.Client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	delete(after.Annotations, "")
	if err != nil {
		return err
	}
	written := *node
	written.ResourceVersion, written.Labels, written.Annotations = after.ResourceVersion, after.Labels, after.Annotations
	r.Cluster.Wrote(&written)
	return nil
}

func (r *Reconciler) writeRecord(ctx context.Context, kataNode *katav1.KataNode, decided *status.Node) error {
	if kataNode == nil {
		created, err := r.createKataNode(ctx, decided.Node.Name)
		if err != nil {
			return err
		}
		kataNode = created
	}
	// The report is left out of both sides, as it is the probe's.
	meta, before := metav1.ObjectMeta{Name: kataNode.Name, ResourceVersion: kataNode.ResourceVersion}, kataNode.Status.NodeRecord
	from := &katav1.KataNode{ObjectMeta: meta, Status: katav1.KataNodeStatus{NodeRecord: before, Classes: kataNode.Status.Classes, History: kataNode.Status.History}}
	history := decided.History(kataNode.Status.History, &before, r.Clock.Now())
	to := &katav1.KataNode{ObjectMeta: meta, Status: katav1.KataNodeStatus{NodeRecord: decided.Record, History: history}}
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
