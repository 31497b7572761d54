package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/text"
)

const maxEventMessage = 1024

// announcePhase gives a change of phase its Event and its log line.
func (r *Reconciler) announcePhase(ctx context.Context, kataNode *katav1.KataNode, before katav1.NodeRecord) {
	record := kataNode.Status.NodeRecord
	if record.Phase == before.Phase {
		return
	}
	details := []any{"node", kataNode.Name, "from", before.Phase, "to", record.Phase, "reason", record.Reason}
	warn := record.Phase.Failed() || record.Phase == katav1.PhaseIneligible
	if warn {
		details = append(details, "message", record.Message)
	}
	log.FromContext(ctx).Info("Node changed phase", details...)
	r.event(ctx, reference("KataNode", kataNode), warn, string(record.Phase), record.Message)
}

func (r *Reconciler) announceRelease(ctx context.Context, kataNode *katav1.KataNode) {
	log.FromContext(ctx).Info("Node released", "node", kataNode.Name, "from", kataNode.Status.Phase)
	r.event(ctx, reference("KataNode", kataNode), false, "Released", "The node is not selected and has nothing of katagate's left.")
}

// announceWithdrawal tells it on the Node, where whoever set the role will look.
func (r *Reconciler) announceWithdrawal(ctx context.Context, step *nodeStep) {
	why := step.Record.Message
	if !step.Tracked {
		why = "The KataConfig does not select the node."
	}
	log.FromContext(ctx).Info("Role withdrawn", "node", step.name, "reason", step.Record.Reason)
	node := corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: step.name, UID: step.node.UID}
	r.event(ctx, node, step.Record.Phase.Failed() || step.Contested, "KataRoleWithdrawn", "Removed the role kata-oc. "+why)
}

// announceConditions tells of a condition that turned, or of a new cause for Degraded.
func (r *Reconciler) announceConditions(ctx context.Context, config *katav1.KataConfig, status katav1.KataConfigStatus) {
	for _, now := range status.Conditions {
		was := config.Status.Condition(now.Type)
		degraded := now.Type == katav1.ConditionDegraded && now.IsTrue()
		if was.IsTrue() == now.IsTrue() && (!degraded || was.Reason == now.Reason) {
			continue
		}
		reason := string(now.Type)
		if !now.IsTrue() {
			reason = "Not" + reason
		}
		log.FromContext(ctx).Info("Condition changed", "kataConfig", config.Name, "type", now.Type, "status", now.Status, "reason", now.Reason, "message", now.Message)
		r.event(ctx, reference("KataConfig", config), degraded, reason, fmt.Sprintf("%s is %s. %s", now.Type, now.Status, now.Message))
	}
}

func reference(kind string, object metav1.Object) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: katav1.GroupVersion.String(), Kind: kind, Name: object.GetName(), UID: object.GetUID()}
}

// event writes directly: client-go's recorder drops Events when many nodes move
// at once, and each of ours follows a write that happens only once anyway.
func (r *Reconciler) event(ctx context.Context, about corev1.ObjectReference, warn bool, reason, message string) {
	now := metav1.NewTime(r.Clock.Now())
	event := &corev1.Event{
		// The API server wants Events about cluster-scoped objects in "default".
		ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: operands.Manager + "-" + now.UTC().Format("060102150405.000") + "-"},
		InvolvedObject: about,
		Type:           corev1.EventTypeNormal,
		Reason:         reason,
		Message:        text.Line(message, maxEventMessage),
		Source:         corev1.EventSource{Component: operands.Manager},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}
	if warn {
		event.Type = corev1.EventTypeWarning
	}
	if err := r.Client.Create(ctx, event); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Could not write an Event", "about", about.Name, "reason", reason)
	}
}
