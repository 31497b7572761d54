package lifecycle

import (
	"cmp"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/readiness"
)

// install moves a wanted node along the way in.
func (d Decider) install(n subject) step {
	next := step{probed: true}
	switch {
	case n.isStranded():
		next.inPool, next.hasKata = n.state.Enrolled, true
		return next.in(katav1.PhaseIneligible, stranded{n.main.unfit})
	case n.state.Enrolled && !d.sparesTheReboot(n):
		return d.followInstall(n, next)
	case n.state.Progress == installer.Installed && (n.wasProven() || n.state.Inherited):
		return d.prove(n, next)
	}
	return d.admit(n, next)
}

// sparesTheReboot reports whether the old operator queued a node for a reboot that
// would do no good. Left out of the takeover, it never starts.
func (d Decider) sparesTheReboot(n subject) bool {
	if !n.state.Inherited || n.state.Progress != installer.Granted {
		return false
	}
	return d.objection(n.Node, n.state) != nil || d.judge().Fitness(&n.followed.NodeClass).Unfit != nil
}

// admit takes a node that is not yet ours through eligibility and the probe's
// verdict on its hardware.
func (d Decider) admit(n subject, next step) step {
	kept := d.Intent.SelectionKept
	objection := d.objection(n.Node, n.state)
	if objection != nil {
		next.probed = kept != nil && n.HasProbeLabel()
		return next.in(katav1.PhaseIneligible, objection)
	}
	if kept != nil && !n.HasProbeLabel() {
		next.probed = false
		return next.in(katav1.PhaseWaitingToInstall, kept)
	}

	fitness := d.judge().Fitness(&n.followed.NodeClass)
	switch {
	case fitness.Unfit != nil:
		return next.in(katav1.PhaseIneligible, fitness.Unfit)
	case n.state.Progress == installer.Installed:
		return d.prove(n, next)
	case n.state.Progress == installer.Installing:
		return next.followUpdate(n, n.state.Joins, katav1.PhaseInstalling, katav1.PhaseFailedToInstall)
	case fitness.Unknown != nil || fitness.Unreadable != nil:
		next.unreadable = fitness.Unreadable != nil
		return next.in(katav1.PhaseWaitingToInstall, cmp.Or(fitness.Unknown, fitness.Unreadable))
	}
	next.admitted = true
	return next.waitTurn(n, katav1.PhaseWaitingToInstall, installer.Queue{Action: katav1.ActionInstall, Pool: n.state.Joins})
}

// followInstall watches a node that has been given its turn.
func (d Decider) followInstall(n subject, next step) step {
	next.inPool = true
	if n.state.Progress == installer.Installed {
		next = d.prove(n, next)
	} else {
		next = next.followUpdate(n, n.state.Joins, katav1.PhaseInstalling, katav1.PhaseFailedToInstall)
	}
	if n.state.Conflict != nil {
		next.queue = installer.Queue{}
		return next.in(katav1.PhaseBroken, n.state.Conflict)
	}
	return d.considerRollback(n, next)
}

func (d Decider) prove(n subject, next step) step {
	runtime := n.state.Runtime
	// A role that the old operator set is judged on the boot that the node has, so
	// that an update in progress does not cost a healthy node its role at the takeover.
	if n.state.Inherited && n.HasRole() {
		runtime.Updating, runtime.Degraded, runtime.Drained = nil, nil, false
	}
	runtime.RoleIsInherited = n.state.Inherited || n.state.RoleFromOldOperator || n.state.Foreign != nil
	next.verdict, next.hasKata = d.judge().Verdict(&n.followed.NodeClass, runtime), true
	return next.in(phaseOf[next.verdict.Outcome], next.verdict.Cause)
}

// watchForeign tells how a node of somebody else's install stands, and changes nothing.
func (d Decider) watchForeign(n subject) step {
	if !n.wanted {
		return step{}
	}
	foreign := candidate{node: n.Node, spec: &d.Intent.Spec}
	objection := cmp.Or(isLinux(foreign), isReachedByProbe(foreign))
	if objection != nil {
		return step{phase: katav1.PhaseIneligible, cause: objection}
	}
	n.state.Runtime = readiness.Runtime{}
	next := d.prove(n, step{probed: true})
	if n.HasRole() && next.phase != katav1.PhaseWaitingToInstall {
		return next
	}
	return next.in(katav1.PhaseWaitingToInstall, n.state.Foreign)
}
