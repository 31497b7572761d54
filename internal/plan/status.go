package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

const maxConditionMessage = 4096

// holds are the reasons of nodes that InProgress takes for its own, most
// telling first.
var holds = []katav1.Reason{
	katav1.ReasonStalled, katav1.ReasonInvalidSpec, katav1.ReasonPaused, katav1.ReasonOutsideWindow, katav1.ReasonHalted,
	katav1.ReasonRenderFailed, katav1.ReasonPoolRefused, katav1.ReasonClusterUpgrading, katav1.ReasonPoolPaused,
	katav1.ReasonPoolBlocked,
}

// nodeHolds hold up single nodes, and so speak for the whole only when no other
// node is moving.
var nodeHolds = []katav1.Reason{katav1.ReasonProbeUnavailable, katav1.ReasonKataPodsRunning, katav1.ReasonNodeUnavailable}

// tally is the nodes, grouped for the status.
type tally struct {
	byPhase   map[katav1.Phase][]string
	byReason  map[katav1.Reason][]*node
	failed    []*node
	contested []string
	// wanted counts ineligible nodes too.
	wanted, unfinished, leaving int
}

func (p *pass) summarize() {
	status := &p.plan.Status
	status.ObservedGeneration = p.Config.Generation
	if p.RuntimeClassOwner == "" {
		status.RuntimeClasses = p.Config.Status.RuntimeClasses
		if p.plan.Workloads.Action == KeepWorkloads {
			status.RuntimeClasses = []string{p.spec.RuntimeClass.Name}
		}
	}
	t := p.tallyNodes()
	p.warn()
	p.followPoolWork()

	work := p.remainingWork(t)
	ready, degraded := p.readiness(t, work), p.degradation(t)
	allReady := ready.reason == katav1.ReasonAllNodesReady
	if allReady && p.deleting {
		ready = cmp.Or(p.freeze, ready) // "oc get" shows this reason, to someone whose "oc delete" hangs
	}
	progress := cmp.Or(work, ready)
	if work == nil && allReady {
		progress = &cause{}
	}
	status.Conditions = []katav1.Condition{
		p.condition(katav1.ConditionReady, allReady, ready),
		p.condition(katav1.ConditionInProgress, work != nil, progress),
		p.condition(katav1.ConditionDegraded, degraded != nil, cmp.Or(degraded, &cause{reason: katav1.ReasonAsExpected})),
	}
}

func (p *pass) tallyNodes() *tally {
	t := &tally{byPhase: map[katav1.Phase][]string{}, byReason: map[katav1.Reason][]*node{}}
	counts := &p.plan.Status.KataNodes
	for i := range p.nodes {
		n := &p.nodes[i]
		if n.out.Contested {
			t.contested = append(t.contested, n.Name)
		}
		if !n.out.Tracked {
			if (n.out.Marks != n.has && !n.out.Contested) || n.Record != nil {
				t.unfinished++
			}
			continue
		}
		phase := n.out.Record.Phase
		// Scripts act on the status, so it counts a role only once it is there.
		if phase == katav1.PhaseReady && !n.has.Role {
			phase = katav1.PhaseVerifying
		}
		t.byPhase[phase] = append(t.byPhase[phase], n.Name)
		if n.out.Wanted {
			t.wanted++
		}
		if n.out.Wanted && phase != katav1.PhaseIneligible {
			counts.NodeCount++
		}
		if phase == katav1.PhaseReady {
			counts.ReadyNodeCount++
			continue
		}
		t.byReason[n.out.Record.Reason] = append(t.byReason[n.out.Record.Reason], n)
		if phase != katav1.PhaseIneligible {
			t.unfinished++
		}
		if phase.Leaving() {
			t.leaving++
		}
		if phase.Failed() {
			t.failed = append(t.failed, n)
		}
	}

	counts.Installed = t.list(katav1.PhaseReady)
	counts.Installing = t.list(katav1.PhaseInstalling, katav1.PhaseVerifying)
	counts.WaitingToInstall = t.list(katav1.PhaseWaitingToInstall)
	counts.FailedToInstall = t.list(katav1.PhaseFailedToInstall, katav1.PhaseBroken)
	counts.Uninstalling = t.list(katav1.PhaseUninstalling)
	counts.WaitingToUninstall = t.list(katav1.PhaseWaitingToUninstall)
	counts.FailedToUninstall = t.list(katav1.PhaseFailedToUninstall)
	counts.Ineligible = t.list(katav1.PhaseIneligible)
	return t
}

func (t *tally) list(phases ...katav1.Phase) []string {
	var names []string
	for _, phase := range phases {
		names = append(names, t.byPhase[phase]...)
	}
	slices.Sort(names)
	return names[:min(len(names), katav1.MaxListedNodes)]
}

// remainingWork says what is still to do, or nil.
func (p *pass) remainingWork(t *tally) *cause {
	if work := cmp.Or(p.freeze, p.takeover, p.teardown); work != nil {
		return work
	}
	telling := holds
	if len(t.byReason[katav1.ReasonUpdating]) == 0 {
		telling = slices.Concat(holds, nodeHolds)
	}
	for _, reason := range telling {
		if held := t.byReason[reason]; len(held) > 0 {
			return &cause{reason, p.progress(t) + " " + describeNodes(held)}
		}
	}
	givingUpPool := slices.ContainsFunc(p.plan.Status.ExistingPools, func(name string) bool { return !p.wantsInPlace(p.pools[name]) })
	switch {
	case t.unfinished > 0 && t.unfinished == len(t.failed):
		return &cause{katav1.ReasonNodesFailed, p.progress(t) + " " + describeNodes(t.failed)}
	case p.deleting || givingUpPool || (t.leaving > 0 && t.leaving == t.unfinished):
		return &cause{katav1.ReasonUninstalling, p.progress(t)}
	case t.unfinished > 0:
		return &cause{katav1.ReasonInstalling, p.progress(t)}
	}
	return p.poolWork.why
}

func (p *pass) progress(t *tally) string {
	counts := p.plan.Status.KataNodes
	parts := []string{fmt.Sprintf("%d of %d nodes ready", counts.ReadyNodeCount, counts.NodeCount)}
	if p.deleting {
		parts = []string{"Deleting"}
	}
	for _, phase := range katav1.Phases() {
		if count := len(t.byPhase[phase]); count > 0 && phase != katav1.PhaseReady {
			parts = append(parts, fmt.Sprintf("%d %s", count, phase))
		}
	}
	return strings.Join(append([]string{strings.Join(parts, ", ") + "."}, p.plan.Warnings...), " ")
}

// describeNodes names nodes, and quotes the message of the first.
func describeNodes(nodes []*node) string {
	message := nodes[0].Name + ": " + nodes[0].out.Record.Message
	if len(nodes) > 1 {
		return fmt.Sprintf("%s (For the other %d, see: oc get katanodes)", message, len(nodes)-1)
	}
	return message
}

func (p *pass) readiness(t *tally, work *cause) *cause {
	counts := p.plan.Status.KataNodes
	switch {
	case counts.NodeCount > 0 && counts.ReadyNodeCount == counts.NodeCount:
		return &cause{katav1.ReasonAllNodesReady, p.progress(t)}
	case counts.NodeCount > 0 || p.freeze != nil || p.deleting:
		return work
	case t.wanted > 0:
		first := &p.nodes[slices.IndexFunc(p.nodes, func(n node) bool { return n.out.Wanted })]
		return &cause{katav1.ReasonNoEligibleNodes, "No selected node can run Kata. " + describeNodes([]*node{first}) + " See: oc get katanodes"}
	}
	return &cause{katav1.ReasonNoMatchingNodes, p.explainNoMatch()}
}

// degradation says what a person must do, or nil. The first problem gives the
// reason, and all give their message.
func (p *pass) degradation(t *tally) *cause {
	var problems []cause
	if len(t.failed) > 0 {
		problems = append(problems, cause{katav1.ReasonNodesFailed, describeNodes(t.failed)})
	}
	for _, reason := range []katav1.Reason{katav1.ReasonStalled, katav1.ReasonProbeUnavailable} {
		if nodes := t.byReason[reason]; len(nodes) > 0 && !nodes[0].out.Record.Phase.Failed() {
			problems = append(problems, cause{reason, describeNodes(nodes)})
		}
	}
	if len(t.contested) > 0 {
		problems = append(problems, cause{katav1.ReasonRoleContested, text.List(t.contested, 5) + ": " + contestAdvice})
	}
	if p.freeze != nil && !p.deleting {
		problems = append(slices.Clone(p.problems), problems...)
	} else {
		problems = append(problems, p.problems...)
	}
	if len(problems) == 0 {
		return nil
	}
	messages := make([]string, len(problems))
	for i, problem := range problems {
		messages[i] = text.Line(problem.message, 1500)
	}
	return &cause{problems[0].reason, strings.Join(slices.Compact(messages), " ")}
}

func (p *pass) condition(conditionType katav1.ConditionType, holds bool, why *cause) katav1.Condition {
	return nextCondition(p.Config, conditionType, holds, why, p.second())
}

func nextCondition(config *katav1.KataConfig, conditionType katav1.ConditionType, holds bool, why *cause, now metav1.Time) katav1.Condition {
	condition := katav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, Reason: why.reason, Message: text.Line(why.message, maxConditionMessage),
		LastTransitionTime: now, ObservedGeneration: config.Generation,
	}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	if last := config.Status.Condition(conditionType); last.Status == condition.Status && !last.LastTransitionTime.IsZero() {
		condition.LastTransitionTime = last.LastTransitionTime
	}
	return condition
}
