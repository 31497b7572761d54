// Package lifecycle answers: where does this node stand, and what does it need?
// It looks at one node at a time.
package lifecycle

import (
	"cmp"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/readiness"
)

// Decider holds what all nodes are decided by.
type Decider struct {
	Cluster   *facts.Cluster
	Intent    *intent.Intent
	Installer installer.Installer
	Now       time.Time
}

// Decision is where one node stands, and what its Node should hold.
type Decision struct {
	installer.Member
	// Cause is why the node is in its phase, unless a hold on its Queue says more.
	Cause cause.Cause
	Queue installer.Queue
	// Classes has the main class first, and ends in those that only the Node still knows.
	Classes []Class
	// AwaitsCount is true for a deselected node that has yet to be held against maxRemovals.
	// IsDue is true when nothing else holds its removal.
	AwaitsCount, IsDue bool
	// Probed is true when the node should have the label that brings the probe.
	Probed bool
	Memory memory.Node
	// AskPods is true when the API server must be asked about the node's Kata pods.
	AskPods   bool
	RecheckAt time.Time

	// followed is the index of the class that the phase follows.
	followed int
	// awaitsRollback is true for a failed node whose rollback has yet to be granted.
	awaitsRollback bool
}

// KataHasWorked is false for a node whose removal takes no capacity away.
func (d *Decision) KataHasWorked() bool {
	// One slip can deselect a node both for the pool and for its only class, whose proof is then forgotten.
	wasNeverProven := func(c Class) bool {
		return c.Name == d.Memory.InstalledFor && c.listed && !d.Memory.Class(c.Label).WasLost
	}
	leavesWithItsClass := d.Phase.Leaving() && d.Memory.InstalledFor != "" && !slices.ContainsFunc(d.Classes, wasNeverProven)
	return d.Memory.WasProven() || d.Node.HasRole() || leavesWithItsClass
}

// Uncounted is the queue of the nodes whose removal has yet to be held against maxRemovals.
var Uncounted = installer.Queue{Action: katav1.ActionUninstall}

// step is the next step on a node's path: its phase, and what follows from that.
type step struct {
	phase katav1.Phase
	cause cause.Cause
	// queue is where the node waits. With request set, it is ready for that queue's reboot.
	queue   installer.Queue
	request bool
	// inPool is true when the node should have the pool's label, and probed when the probe should run there.
	inPool, probed bool
	// verdict is on the followed class. It is NotJudged unless the node has Kata.
	verdict readiness.Verdict
	// hasKata is true when the node's classes can be proven.
	hasKata     bool
	unreadable  bool
	admitted    bool
	removal     removal
	awaitsCount bool
	// rolledBackFor is the evidence for a rollback.
	rolledBackFor  string
	awaitsRollback bool
	askPods        bool
	recheckAt      time.Time
}

func (s step) in(phase katav1.Phase, why cause.Cause) step {
	s.phase, s.cause = phase, why
	return s
}

// subject is the node that a step is decided for.
type subject struct {
	*facts.Node
	state  installer.State
	wanted bool
	// main and followed point into classes. They are the same on most nodes.
	main, followed *Class
	classes        []Class
}

// Decide says where a node stands. Each of its steps owns one fact.
func (d Decider) Decide(node *facts.Node) Decision {
	state := d.Installer.Inspect(d.Intent, node)
	classes := d.classesOn(node)
	if d.Intent.Memory.Deletion == memory.LeavingKata {
		return leaveAsItIs(node, state, classes)
	}
	followed := chooseFollowed(node, classes)
	n := subject{Node: node, state: state, main: &classes[0], followed: &classes[followed], classes: classes}
	n.wanted = d.wants(n)

	next := d.nextStep(n)
	d.judgeClasses(n, &next)
	d.decideLabels(n, &next)
	proofs := d.judgeConfig(n, &next)

	decision := Decision{
		Member: d.member(n, &next, proofs), Cause: next.cause, Queue: next.queue, Classes: classes, followed: followed,
		Probed: next.probed && d.probeCanStart(node), AskPods: next.askPods, RecheckAt: cause.Earliest(d.Now, next.recheckAt),
	}
	if next.awaitsCount {
		decision.Queue = Uncounted
	}
	_, isDue := next.cause.(awaitingCount)
	decision.AwaitsCount, decision.IsDue = next.awaitsCount, isDue
	decision.awaitsRollback = next.awaitsRollback
	decision.Memory = d.remember(n, &next, decision.Probed)
	for i := range classes {
		class := &classes[i]
		decision.AskPods = decision.AskPods || class.Decided.AskPods || (class.Phase.Leaving() && !node.PodsKnown)
		decision.RecheckAt = cause.Earliest(d.Now, decision.RecheckAt, class.Verdict.RecheckAt, class.Decided.RecheckAt)
	}
	return decision
}

func (d Decider) nextStep(n subject) step {
	switch {
	case n.state.Foreign != nil:
		return d.watchForeign(n)
	case n.wanted && n.RolledBack() && !n.state.Enrolled:
		return stayRolledBack(n)
	case n.state.Progress == installer.Removing || (n.state.Strayed && !n.wanted):
		return d.followRemoval(n)
	case !n.wanted || n.state.Evicted:
		return d.remove(n)
	}
	return d.install(n)
}

// leaveAsItIs is for a deletion with deletionPolicy: Keep.
func leaveAsItIs(node *facts.Node, state installer.State, classes []Class) Decision {
	for i := range classes {
		classes[i].Decided.Present = classes[i].HasLabel
	}
	return Decision{
		Member:  installer.Member{Node: node, State: state, Enrolled: node.HasPoolLabel()},
		Classes: classes, Probed: node.HasProbeLabel(), Memory: node.Memory,
	}
}

func (d Decider) matches(n subject) bool {
	if n.Excluded {
		return false
	}
	if d.Intent.Selector.Empty() { // which means the workers, not every node
		return n.state.Default
	}
	return d.Intent.Selector.Matches(n.Labels)
}

// wants reports whether the node should have Kata. While the selector is not to
// be followed, the selection is what it last was.
func (d Decider) wants(n subject) bool {
	switch {
	case d.Intent.Installs():
		return d.matches(n)
	case d.Intent.Uninstalls():
		return false
	case d.Intent.Deleting && !d.Intent.KeepsKata() && n.state.Progress == installer.Granted:
		return false
	case n.Memory.Selection != "":
		return n.Memory.Selection == memory.Selected
	}
	isMember := n.state.Enrolled && !n.state.Strayed
	return isMember || n.RolledBack() || n.state.Inherited || n.state.RoleFromOldOperator || n.HasProvenLabel()
}

// counts reports whether the node is one of those that the status counts.
func counts(n subject, next *step) bool { return n.wanted && next.phase != katav1.PhaseIneligible }

func (d Decider) member(n subject, next *step, proofs []installer.ClassProof) installer.Member {
	member := installer.Member{
		Node: n.Node, State: n.state, Wanted: n.wanted, Phase: next.phase, Enrolled: next.inPool, Unreadable: next.unreadable,
		Verdict: n.followed.Verdict, FollowsMain: n.followed.IsMain(), HasLabel: n.followed.HasLabel,
		Proofs: proofs, Counts: counts(n, next), Admitted: next.admitted,
	}
	if next.request {
		member.Request = next.queue.Action
	}
	if member.Counts && !next.phase.Leaving() {
		member.Stage = d.Intent.StageOf(n.Labels)
	}
	// A deletion goes by the selector, or its pace would dwindle with the nodes that are left.
	if d.Intent.Deleting && d.Intent.Problem == nil && d.matches(n) && d.objection(n.Node, n.state) == nil {
		member.Counts = true
	}
	return member
}

// probeCanStart waits for the pod of an earlier selection to go. The DaemonSet
// controller takes that pod for the new one's if the names agree, and is not woken
// when it ends.
func (d Decider) probeCanStart(n *facts.Node) bool {
	return n.HasProbeLabel() || (d.Cluster.HasProbes && n.ProbePod == nil && n.OldProbePod == "")
}

func (d Decider) judge() readiness.Judge {
	return readiness.Judge{
		Spec: &d.Intent.Spec, SpecIsUnusable: d.Intent.Problem != nil, Settings: d.Intent.Settings.Files, Cluster: d.Cluster, Now: d.Now,
	}
}

// waitTurn requests a reboot, unless the installer would pass the node over.
func (s step) waitTurn(n subject, phase katav1.Phase, queue installer.Queue) step {
	if n.state.PassedOver != nil {
		return s.in(phase, passedOver(phase, n.state.PassedOver))
	}
	s.request, s.queue = true, queue
	return s.in(phase, queued(queue.Action))
}

// followUpdate reports on a reboot that the installer has been given.
func (s step) followUpdate(n subject, pool string, phase, failed katav1.Phase) step {
	runtime := &n.state.Runtime
	switch {
	case runtime.Degraded != nil:
		return s.in(failed, runtime.Degraded)
	case runtime.Updating != nil:
		return s.in(phase, runtime.Updating)
	}
	s.queue = installer.Queue{Action: katav1.ActionUpdate, Pool: pool}
	return s.in(phase, cmp.Or(passedOver(phase, n.state.PassedOver), cause.Cause(aboutToUpdate)))
}

// passedOver lets a node that is unavailable wait for its install without a deadline.
// Where that holds up other nodes, their wait has one.
func passedOver(phase katav1.Phase, why cause.Cause) cause.Cause {
	_, isTimed := why.(cause.Timed)
	if isTimed || why == nil || phase == katav1.PhaseWaitingToInstall {
		return why
	}
	return cause.MayStall("Node", why, why)
}
