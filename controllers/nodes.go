package controllers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/metrics"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan"
)

// maxNodeSteps keeps a pass short, so that evidence never waits long for the next.
const maxNodeSteps = 300

// urgency orders the steps of a pass.
type urgency int

const (
	// repairsMarks takes a role away or puts an enrolment back.
	repairsMarks urgency = iota
	movesMarks
	recordsOnly
)

// nodeStep is the writes for one node.
type nodeStep struct {
	plan.NodePlan
	name string
	// node is nil for a KataNode that outlived it, and kataNode if there is none yet.
	node     *corev1.Node
	kataNode *katav1.KataNode
	// labels holds those to set, and nil for those to remove.
	labels         map[string]*string
	urgency        urgency
	needsFreshRead bool
}

// nodeSteps lists the nodes that differ from the plan, most urgent first.
func (p *pass) nodeSteps() []nodeStep {
	var steps []nodeStep
	for i := range p.plan.Nodes {
		planned := &p.plan.Nodes[i]
		n, labels := planned.Node, labelChanges(planned)
		sameRecord := planned.Tracked == (n.Record != nil) && (n.Record == nil || *n.Record == planned.Record)
		if sameRecord && labels == nil && planned.RoleRemovals == n.RoleRemovals.Count {
			continue
		}
		step := nodeStep{NodePlan: *planned, name: n.Name, labels: labels, urgency: recordsOnly, needsFreshRead: planned.NeedsFreshRead}
		switch has := n.Marks(); {
		case has.Role && !planned.Marks.Role, !has.Enrolled && planned.Marks.Enrolled && plan.IsRenderedFor(n.Machine.Desired, katav1.PoolName):
			step.urgency = repairsMarks
		case has.Role != planned.Marks.Role || has.Enrolled != planned.Marks.Enrolled:
			step.urgency = movesMarks
		}
		steps = append(steps, step)
	}
	for _, name := range p.snapshot.OrphanedRecords {
		steps = append(steps, nodeStep{name: name, urgency: recordsOnly, needsFreshRead: true})
	}
	if len(steps) == 0 {
		return nil
	}

	nodes, kataNodes := indexByName(p.objects.Nodes), indexByName(p.objects.KataNodes)
	for i := range steps {
		steps[i].node, steps[i].kataNode = nodes[steps[i].name], kataNodes[steps[i].name]
	}
	slices.SortStableFunc(steps, func(a, b nodeStep) int { return cmp.Compare(a.urgency, b.urgency) })
	return steps
}

func indexByName[T metav1.Object](objects []T) map[string]T {
	index := make(map[string]T, len(objects))
	for _, object := range objects {
		index[object.GetName()] = object
	}
	return index
}

// labelChanges also puts right a label of ours that has been given a value.
func labelChanges(planned *plan.NodePlan) (changes map[string]*string) {
	for _, label := range []struct {
		key    string
		wanted bool
	}{
		{katav1.SelectedLabel, planned.Marks.Selected},
		{katav1.EnrolledLabel, planned.Marks.Enrolled},
		{katav1.RoleLabel, planned.Marks.Role},
	} {
		value, has := planned.Node.Labels[label.key]
		if has == label.wanted && (value == "" || planned.Contested) {
			continue
		}
		if changes == nil {
			changes = map[string]*string{}
		}
		if changes[label.key] = nil; label.wanted {
			changes[label.key] = new("")
		}
	}
	return changes
}

// applyNodeSteps reports whether it got to all steps. The writes that it makes
// bring on the next pass, which takes the rest.
func (p *pass) applyNodeSteps(ctx context.Context, steps []nodeStep) (finished bool, err error) {
	errs := make([]error, min(len(steps), maxNodeSteps))
	workqueue.ParallelizeUntil(ctx, p.NodeWriters, len(errs), func(i int) {
		if err := client.IgnoreNotFound(p.applyNodeStep(ctx, &steps[i])); err != nil {
			errs[i] = fmt.Errorf("node %s: %w", steps[i].name, err)
		}
	})
	return len(errs) == len(steps), errors.Join(append(errs, ctx.Err())...)
}

// applyNodeStep writes the record before the labels that depend on it, and
// deletes it after them. Every update is guarded by the version that was read.
func (p *pass) applyNodeStep(ctx context.Context, step *nodeStep) error {
	movesRole := step.node != nil && step.Node.Marks().Role != step.Marks.Role
	withdraws := movesRole && !step.Marks.Role
	// A move of the role writes even an unchanged record: the version guard then
	// shows that no proof, failure or removal has come since the read.
	if step.Tracked && (step.kataNode == nil || step.kataNode.Status.NodeRecord != step.Record || movesRole) {
		written, before, err := p.writeRecord(ctx, step)
		if err != nil {
			return err
		}
		defer p.announcePhase(ctx, written, before) // so that the labels do not wait for the Event
	}
	if step.labels != nil || (step.node != nil && step.RoleRemovals != step.Node.RoleRemovals.Count) {
		if err := p.patchNode(ctx, step); err != nil {
			return err
		}
	}
	if withdraws {
		metrics.RoleWithdrawn(step.Record.Phase)
		p.announceWithdrawal(ctx, step)
	}
	if step.Tracked || step.kataNode == nil {
		return nil
	}
	if err := p.Client.Delete(ctx, step.kataNode, client.Preconditions{UID: &step.kataNode.UID}); err != nil {
		return err
	}
	p.announceRelease(ctx, step.kataNode)
	return nil
}

func (p *pass) writeRecord(ctx context.Context, step *nodeStep) (written *katav1.KataNode, before katav1.NodeRecord, err error) {
	if written = step.kataNode.DeepCopy(); written == nil {
		written = &katav1.KataNode{ObjectMeta: metav1.ObjectMeta{Name: step.name}}
		if err := p.Client.Create(ctx, written); err != nil {
			return nil, before, err
		}
	}
	before, written.Status.NodeRecord = written.Status.NodeRecord, step.Record
	if err := p.Client.Status().Update(ctx, written); err != nil {
		return nil, before, err
	}
	metrics.RecordWritten(before, step.Record)
	return written, before, nil
}

// metadataPatch is a JSON merge patch, in which null removes a key.
type metadataPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
}

func (p *pass) patchNode(ctx context.Context, step *nodeStep) error {
	var patch metadataPatch
	patch.Metadata.ResourceVersion, patch.Metadata.Labels = step.node.ResourceVersion, step.labels
	if has := step.Node.RoleRemovals.Count; step.RoleRemovals == 0 && has > 0 {
		patch.Metadata.Annotations = map[string]*string{katav1.RoleRemovedAnnotation: nil}
	} else if step.RoleRemovals > 0 && step.Node.Marks().Role && !step.Marks.Role {
		// The time of the write and not of the plan, as the settle time runs from it.
		removals := observe.FormatRoleRemovals(plan.RoleRemovals{Count: step.RoleRemovals, Last: p.Clock.Now()})
		patch.Metadata.Annotations = map[string]*string{katav1.RoleRemovedAnnotation: &removals}
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	node := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: step.name}}
	return p.Client.Patch(ctx, node, client.RawPatch(types.MergePatchType, body))
}
