package controllers

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/status"
	"github.com/katagate/katagate/internal/text"
)

const maxEventMessage = 1024

// announcePhase logs a change of phase. Each but the waits of an ordinary install has an Event too.
func (r *Reconciler) announcePhase(kataNode *katav1.KataNode, before katav1.NodeRecord) {
	record := kataNode.Status.NodeRecord
	if record.Phase == before.Phase && (record.Reason != katav1.ReasonRolledBack || before.Reason == record.Reason) {
		return
	}
	details := []any{"node", kataNode.Name, "from", before.Phase, "to", record.Phase, "reason", record.Reason}
	warn := record.Phase.Failed() || record.Phase == katav1.PhaseIneligible
	if warn {
		details = append(details, "message", record.Message)
	}
	r.Log.Info("Node changed phase", details...)
	if record.Phase != katav1.PhaseWaitingToInstall && record.Phase != katav1.PhaseVerifying {
		r.event(reference("KataNode", kataNode), warn, string(record.Phase), record.Message)
	}
}

func (r *Reconciler) announceRelease(kataNode *katav1.KataNode, view observe.NodeView) {
	decider, _ := view.Shared.Decider(r.Clock.Now())
	message := "The node is not selected and has nothing of katagate's left."
	switch {
	case view.Node() == nil:
		message = "The Node was deleted."
	case decider.Intent.KeepsKata():
		message = "The KataConfig is deleted, and leaves Kata as it is. katagate no longer checks the node."
	}
	r.Log.Info("Node released", "node", kataNode.Name, "from", kataNode.Status.Phase)
	r.event(reference("KataNode", kataNode), false, "Released", message)
}

// announceWithdrawal tells it on the Node, where whoever set the role will look.
func (r *Reconciler) announceWithdrawal(decided *status.Node) {
	why := decided.Record.Message
	if decided.Phase == "" {
		why = "The KataConfig does not select the node."
	}
	r.Log.Info("Role withdrawn", "node", decided.Node.Name, "reason", decided.Record.Reason)
	r.event(nodeReference(decided), decided.Phase.Failed() || decided.Main().Decided.Contested, "KataRoleWithdrawn", "Removed the role kata-oc. "+why)
}

func (r *Reconciler) announceLostLabels(decided *status.Node) {
	for _, class := range decided.Additional() {
		if !class.LosesLabel() {
			continue
		}
		message := "Removed the label " + class.Label + "."
		if class.Cause != nil {
			message = class.Cause.Words().After(message).Message(maxEventMessage)
		}
		r.Log.Info("Class label withdrawn", "node", decided.Node.Name, "class", class.Name, "phase", class.Phase)
		r.event(nodeReference(decided), class.Phase.Failed(), "KataClassWithdrawn", message)
	}
}

func nodeReference(decided *status.Node) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: decided.Node.Name, UID: decided.Node.UID}
}

// announceNews repeats what the fleet's history has gained.
func (r *Reconciler) announceNews(config *katav1.KataConfig, news []katav1.FleetEntry) {
	for _, entry := range news {
		r.Log.Info("Rollout changed", "kataConfig", config.Name, "event", entry.Event, "message", entry.Message)
		r.event(reference("KataConfig", config), entry.Event == katav1.EventUpdateHalted, string(entry.Event), entry.Message)
	}
}

// announceConditions tells of a condition that turned, or of a new cause for Degraded.
func (r *Reconciler) announceConditions(config *katav1.KataConfig, status katav1.KataConfigStatus) {
	for _, now := range status.Conditions {
		was := config.Status.Condition(now.Type)
		degraded := now.Type == katav1.ConditionDegraded && now.IsTrue()
		if now.Type.IsForTools() || was.IsTrue() == now.IsTrue() && (!degraded || was.Reason == now.Reason) {
			continue
		}
		reason := string(now.Type)
		if !now.IsTrue() {
			reason = "Not" + reason
		}
		r.Log.Info("Condition changed", "kataConfig", config.Name, "type", now.Type, "status", now.Status, "reason", now.Reason, "message", now.Message)
		r.event(reference("KataConfig", config), degraded, reason, fmt.Sprintf("%s is %s. %s", now.Type, now.Status, now.Message))
	}
}

func reference(kind string, object metav1.Object) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: katav1.GroupVersion.String(), Kind: kind, Name: object.GetName(), UID: object.GetUID()}
}

func (r *Reconciler) event(about *corev1.ObjectReference, warn bool, reason, message string) {
	eventType := corev1.EventTypeNormal
	if warn {
		eventType = corev1.EventTypeWarning
	}
	r.Recorder.Event(about, eventType, reason, text.Line(message, maxEventMessage))
}
