package status

import (
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/budget"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/deletion"
	"github.com/katagate/katagate/internal/text"
)

// This file is the one place that decides whether a person is needed.

const (
	// waitPatience outlasts the restart of a probe, and a node's first moments after a boot.
	waitPatience = 30 * time.Second
	// buildPatience outlasts the build of the guest image, during which a check fails after a boot.
	buildPatience = 2 * time.Minute
)

// problem is something that needs a person.
type problem struct {
	cause.Cause
	// nodes are those that the cause is true of.
	nodes []string
	// each is set in their place when the cause only sums up nodes that have their own messages.
	each []*Node
	// deadline is when it takes effect unless a person acts, or zero.
	deadline time.Time
}

// problemsOf leaves out the causes that are nil.
func problemsOf(causes ...cause.Cause) (problems []problem) {
	for _, why := range causes {
		if why != nil {
			problems = append(problems, problem{Cause: why})
		}
	}
	return problems
}

// onNodes is empty if there are no nodes.
func onNodes(reason katav1.Reason, nodes []*Node) []problem {
	if len(nodes) == 0 {
		return nil
	}
	return []problem{{Cause: describe(reason, nodes), each: nodes}}
}

// faults make the KataConfig Degraded. The worst is first.
func faults(in input, t *tally, classes classTally, poolStalled cause.Cause) []problem {
	own := problemsOf(in.Intent.Problem)
	if in.Snapshot.Refusal != "" {
		own = append(own, problem{Cause: budget.Refused(in.Snapshot.Refusal)})
	}
	others := slices.Concat(
		problemsOf(installer.Unaccepted(in.Work.Hazards)...),
		badUpdate(in),
		heldRemoval(in),
		nodeFaults(t),
		problemsOf(in.Work.Problems...),
		problemsOf(in.Stages.Problems...),
		problemsOf(poolStalled),
		problemsOf(classConflicts(in)...),
		classes.broken,
	)
	if in.Intent.Deleting { // which a bad spec does not hold
		return slices.Concat(others, own)
	}
	return slices.Concat(own, others)
}

func heldRemoval(in input) []problem {
	if in.Removals.Hold == nil {
		return nil
	}
	held := in.nodesThat(func(n *Node) bool { return n.AwaitsCount })
	return []problem{{Cause: in.Removals.Hold, nodes: namesOf(held)}}
}

func nodeFaults(t *tally) []problem {
	hasNotFailed := func(n *Node) bool { return !n.Phase.Failed() }
	problems := slices.Concat(
		onNodes(katav1.ReasonNodesFailed, t.failed),
		onNodes(katav1.ReasonStalled, only(t.byReason[katav1.ReasonStalled], hasNotFailed)),
		onNodes(katav1.ReasonProbeUnavailable, only(t.byReason[katav1.ReasonProbeUnavailable], hasNotFailed)),
	)
	for _, nodes := range groupBy(t.contested, func(n *Node) string { return n.Contest().Words().Text }) {
		names := namesOf(nodes)
		problems = append(problems, problem{Cause: nodes[0].Contest().Words().After(text.List(names, 5) + ":"), nodes: names})
	}
	return problems
}

// holdsForAPerson do not end by themselves, and are no setting of the KataConfig.
var holdsForAPerson = []katav1.Reason{katav1.ReasonHalted, katav1.ReasonPoolRefused, katav1.ReasonPoolPaused, katav1.ReasonPoolBlocked}

// obstacles need a person at once, although katagate itself is not Degraded.
func obstacles(in input, t *tally, ready cause.Cause) []problem {
	return slices.Concat(
		onNodes(katav1.ReasonRemovalDelay, only(t.byReason[katav1.ReasonRemovalDelay], leavesUnconfirmed)),
		scheduledRemovals(in, t),
		noNodeToUse(t, ready),
		heldDeletion(in, t),
		heldWork(in, t),
		onNodes(katav1.ReasonNodeDown, only(t.down, isDownUnplanned)),
		duplicates(in),
	)
}

// leavesUnconfirmed is true for a node that loses Kata through a selector, which may be
// a slip. An exclusion names its node, and so does an approval.
func leavesUnconfirmed(n *Node) bool {
	isApproved := n.Node.Grant.RemovalOf.Equal(n.Memory.DeselectedAt)
	return n.KataHasWorked() && !n.Node.Excluded && !isApproved
}

// scheduledRemovals go on after removalDelay, or a slip would read as harmless until the next window opens.
func scheduledRemovals(in input, t *tally) (problems []problem) {
	held := slices.Concat(t.byReason[katav1.ReasonPaused], t.byReason[katav1.ReasonOutsideWindow], t.byReason[katav1.ReasonFrozen])
	nodes := only(held, func(n *Node) bool { return n.Phase == katav1.PhaseWaitingToUninstall && leavesUnconfirmed(n) })
	if len(nodes) == 0 || in.Intent.Deleting {
		return nil
	}
	when, deadline := removalTime(in, nodes)
	deselected := namesOf(only(nodes, func(n *Node) bool { return !n.State.Evicted }))
	if len(deselected) > 0 {
		words := cause.Say(katav1.ReasonDeselected, "The KataConfig no longer selects "+text.List(deselected, 3)+", so Kata is removed "+when+
			". If this is a mistake, correct the selector or the nodes' labels.").Then("To confirm it for a node", "kata", "exclude", deselected[0])
		problems = append(problems, problem{Cause: words, nodes: deselected, deadline: deadline})
	}
	withTheirPool := namesOf(only(nodes, func(n *Node) bool { return n.State.Evicted }))
	if len(withTheirPool) > 0 {
		words := cause.Say(katav1.ReasonDeselected, "The pool of "+text.List(withTheirPool, 3)+" is no longer in spec.existingPools, so Kata is removed "+when+
			". If this is a mistake, list the pool again.").Then("See", "kata", "explain", withTheirPool[0])
		problems = append(problems, problem{Cause: words, nodes: withTheirPool, deadline: deadline})
	}
	return problems
}

// removalTime says when the first of some held removals can start. While paused, there is no deadline.
func removalTime(in input, nodes []*Node) (when string, deadline time.Time) {
	if in.Intent.WaitsForSchedule() {
		return "from " + cause.Stamp(in.Intent.NextStart), in.Intent.NextStart
	}
	var firstDeselected time.Time
	for _, n := range nodes {
		firstDeselected = cause.Earliest(time.Time{}, firstDeselected, n.Memory.DeselectedAt)
	}
	delayEnd := firstDeselected.Add(in.Intent.Spec.Rollout.RemovalDelay.Duration)
	if in.Now.Before(delayEnd) {
		return "when the rollout is resumed, but not before " + cause.Stamp(delayEnd), time.Time{}
	}
	return "when the rollout is resumed", time.Time{}
}

func isDownUnplanned(n *Node) bool { return !isWithMCO(n) }

func noNodeToUse(t *tally, ready cause.Cause) []problem {
	switch ready.Words().Reason {
	case katav1.ReasonNoMatchingNodes:
		return problemsOf(ready)
	case katav1.ReasonNoEligibleNodes:
		none := cause.Say(katav1.ReasonNoEligibleNodes, "No selected node can run Kata.").Then("To see why", "get", "katanodes")
		return []problem{{Cause: none, nodes: namesOf(t.ineligible)}}
	case katav1.ReasonNodeCordoned:
		if t.counts.ReadyNodeCount == 0 { // a deselected node may still take pods
			return []problem{allCordoned(t.cordoned)}
		}
	}
	return nil
}

// allCordoned does not advise lifting a cordon that may be the MCO's.
func allCordoned(nodes []*Node) problem {
	const trouble = "Every node that has Kata is cordoned, so no Kata pod can start. "
	sound := slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return n.Node.Machine.Degraded })
	if len(sound) == 0 {
		words := cause.Say(katav1.ReasonNodeCordoned, trouble+"The MCO has degraded those nodes, so fix that first.")
		return problem{Cause: words.Then("See", "describe", "machineconfigpools"), nodes: namesOf(nodes)}
	}
	return problem{Cause: cause.Say(katav1.ReasonNodeCordoned, trouble+"Uncordon one.").Then("See", "get", "nodes"), nodes: namesOf(sound)}
}

func heldDeletion(in input, t *tally) []problem {
	blocked, isBlocked := stoppage(in).(deletion.Blocked)
	switch {
	case isBlocked && len(blocked.Pods) > 0: // every deletion starts here, until the pods have been counted
		return problemsOf(blocked)
	case in.Intent.Deleting:
		return onNodes(katav1.ReasonKataPodsRunning, t.byReason[katav1.ReasonKataPodsRunning])
	}
	return nil
}

func heldWork(in input, t *tally) (problems []problem) {
	for _, reason := range holdsForAPerson {
		problems = append(problems, onNodes(reason, t.byReason[reason])...)
	}
	// An update is held on nodes that are Ready, whose records do not tell of it.
	update := in.Work.Background
	if update != nil && slices.Contains(holdsForAPerson, update.Words().Reason) {
		problems = append(problems, problem{Cause: update})
	}
	return problems
}

func duplicates(in input) (problems []problem) {
	if in.Intent.KeepsKata() { // the other is its successor
		return nil
	}
	for _, name := range in.Snapshot.OtherConfigs {
		problems = append(problems, problem{
			Cause: cause.Say(katav1.ReasonDuplicate, "The KataConfig "+name+" is a duplicate, and does nothing.").Then("To delete it", "delete", "kataconfig", name),
		})
	}
	return problems
}

// lastingWaits often end by themselves within seconds, and need a person if they do not.
// It also says when the next wait will have lasted.
func lastingWaits(in input) (problems []problem, next time.Time) {
	var lasting []*Node
	for _, n := range in.nodesThat(in.mayWaitForAPerson) {
		end := n.Record.LastTransitionTime.Add(waitPatience)
		if cameBackWithoutKata(n) {
			end = n.Record.LastTransitionTime.Add(buildPatience)
		}
		next = cause.Earliest(in.Now, next, end)
		if !in.Now.Before(end) {
			lasting = append(lasting, n)
		}
	}
	return onNodes("", lasting), next
}

func (in input) mayWaitForAPerson(n *Node) bool {
	if n.Phase.Failed() || isWithMCO(n) {
		return false
	}
	switch n.Record.Reason {
	case katav1.ReasonProbeSilent, katav1.ReasonBootTestBlocked, katav1.ReasonBootTestNoRoom, katav1.ReasonAnnotationsFull:
		return true
	case katav1.ReasonNodeUnavailable:
		return !n.Node.Cordoned() || in.holdsOthers(n)
	}
	return cameBackWithoutKata(n)
}

// cameBackWithoutKata is no failure until verifyTimeout. But where no gate holds an update, more nodes break meanwhile.
func cameBackWithoutKata(n *Node) bool {
	return n.Phase == katav1.PhaseVerifying && n.Verdict.Refuted && n.Verdict.Proof.WasProven()
}

// holdsOthers reports whether other nodes wait for this one: it has a place in the budget,
// or is among the last of its stage.
func (in input) holdsOthers(n *Node) bool {
	isItsStage := func(stage katav1.StageStatus) bool {
		return stage.Name == n.Stage && stage.State == katav1.StageInProgress
	}
	isStuckBehindStage := func(hold katav1.Hold) bool {
		return hold.Reason == katav1.ReasonWaitingForStage && hold.WaitingFor != ""
	}
	return n.IsRebooting() || (slices.ContainsFunc(in.Stages.Status, isItsStage) && slices.ContainsFunc(in.holds, isStuckBehindStage))
}

func (in input) nodesThat(test func(*Node) bool) (nodes []*Node) {
	for i := range in.nodes {
		if test(&in.nodes[i]) {
			nodes = append(nodes, &in.nodes[i])
		}
	}
	return nodes
}
