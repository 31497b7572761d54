package lifecycle

import (
	"cmp"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/readiness"
)

// maxEvidence leaves room in a node's message for the way to try again.
const maxEvidence = 600

// considerRollback lets a node that installed and was never proven request its
// rollback. Until that is granted it is still judged, and may yet become ready.
func (d Decider) considerRollback(n subject, next step) step {
	wantsRollback := d.Intent.Spec.Rollout.OnFailure == katav1.FailureRollBack &&
		next.verdict.Outcome == readiness.NeverProven && !n.Memory.WasProven()
	if !wantsRollback || !canRollBack(&n.state) {
		return next
	}
	next.awaitsRollback = !n.NoRoom // such a node gets no reboot
	if n.state.PassedOver != nil {
		return next
	}
	next.rolledBackFor = next.cause.Words().Message(maxEvidence)
	schedulerKnows := readiness.LastWithdrawal(n.Node, d.Now).Add(d.Cluster.Options.SettleTime)
	switch {
	case n.hasLabel() || d.Now.Before(schedulerKnows):
		next.recheckAt = schedulerKnows
	case n.Memory.RolledBackFor == "": // the evidence is stored first
	case !n.HasPodsInTheWay() || d.Intent.Drains():
		next.request, next.queue = true, installer.Queue{Action: katav1.ActionUninstall, Pool: n.state.Returns}
		next.askPods = !n.PodsKnown && !d.Intent.Drains()
	}
	return next
}

// canRollBack is false, among others, for a node that the MCO degraded: it would
// block the pool that it returned to.
func canRollBack(state *installer.State) bool {
	return !state.Inherited && !state.Strayed && cmp.Or(state.Runtime.Degraded, state.Stuck) == nil
}

// stayRolledBack keeps a node failed, with its evidence, until someone asks for a retry.
func stayRolledBack(n subject) step {
	next := step{probed: true, rolledBackFor: n.Memory.RolledBackFor}
	isUnderWay := n.state.Progress == installer.Removing
	if isUnderWay && n.state.Runtime.Degraded != nil {
		return next.in(katav1.PhaseFailedToInstall, n.state.Runtime.Degraded)
	}
	rollback := rolledBack{node: n.Name, evidence: next.rolledBackFor, underWay: isUnderWay}
	awaitsTheMCO := isUnderWay && n.state.Runtime.Updating == nil
	if awaitsTheMCO {
		rollback.passedOver = n.state.PassedOver
	}
	if awaitsTheMCO && n.state.Returns != "" {
		next.queue = installer.Queue{Action: katav1.ActionUpdate, Pool: n.state.Returns}
	}
	return next.in(katav1.PhaseFailedToInstall, rollback)
}

// IsRollingBack reports whether the node's rollback has been granted, and has yet to end.
func (d *Decision) IsRollingBack() bool {
	rollback, _ := d.Cause.(rolledBack)
	return rollback.underWay
}
