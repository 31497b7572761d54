package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
)

// planConfigs keeps the pool kata-oc and what goes into it. A repair restores
// what the pool has already rendered and so prevents reboots: nothing holds it.
func (p *pass) planConfigs() {
	if p.external || !p.APIs.MachineConfig {
		return
	}
	ours := p.pools[katav1.PoolName]
	inUse := slices.ContainsFunc(p.nodes, func(n node) bool { return n.out.Marks.Enrolled || n.onOurConfig })
	awaited := slices.ContainsFunc(p.nodes, func(n node) bool {
		waiting := n.next == installStep || (n.out.Tracked && n.out.Record.Phase == katav1.PhaseWaitingToInstall)
		return waiting && n.home == p.pools[workerPool]
	})
	if !p.takingOver && (inUse || (p.freeze == nil && !p.deleting && (awaited || ours.exists))) {
		p.keepExtension(ours, inUse)
		p.keepPool(ours)
		// The MCO may yet start on a node whose cancellation is not stored.
		p.keepLogLevel(inUse || slices.ContainsFunc(p.nodes, func(n node) bool { return n.has.Enrolled }))
	} else if !p.takingOver && p.logLevelPool() != ours {
		p.keepLogLevel(true)
	}
	p.reportDegraded(ours)
}

func (p *pass) keepPool(ours *pool) {
	var pace int
	switch limit := p.spec.Rollout.MaxUnavailable; {
	case p.freeze != nil && ours.PacedByUs:
		pace = ours.limit()
	case p.freeze == nil && limit != nil:
		// The pool would take a percentage of its members, not of the selected nodes.
		pace = scale(limit, p.selectedCount())
	}
	samePace := ours.PacedByUs == (pace > 0) && (pace == 0 || ours.MaxUnavailable != nil && *ours.MaxUnavailable == intstr.FromInt(pace))
	if !ours.Deleting && (!ours.Ours || !ours.Intact || !samePace) {
		p.plan.Configs.WritePool = &PoolWrite{MaxUnavailable: pace}
	}
	if pace > 0 {
		ours.MaxUnavailable = new(intstr.FromInt(pace))
	} else if ours.PacedByUs {
		ours.MaxUnavailable = nil
	}
}

// selectedCount is what a percentage is taken of: the nodes that can run Kata,
// or while more are leaving than staying, those that have it. A deletion goes by
// the selector, or its pace would dwindle with the nodes that are left.
func (p *pass) selectedCount() int {
	count := 0
	for i := range p.nodes {
		n := &p.nodes[i]
		wanted := n.out.Wanted && (n.next == installStep || n.out.Record.Phase != katav1.PhaseIneligible)
		if wanted || (p.deleting && p.usable && n.matched && p.objection(n) == nil) {
			count++
		}
	}
	return max(count, len(p.pools[katav1.PoolName].nodes))
}

// awaitRender holds enrolment until the pool's target has all our configs. One
// that came after a node had started would cost it a second reboot.
func (p *pass) awaitRender() *cause {
	ours, changes := p.pools[katav1.PoolName], p.plan.Configs
	if problem := p.renderProblem(ours); problem != nil {
		return problem
	}
	config := p.extensionFor(ours.Name)
	settled := len(changes.WriteExtensions) == 0 && changes.WriteLogLevel == nil && !changes.DeleteLogLevel && !ours.Deleting
	if settled && config != nil && ours.renderedExtensionConfig() != "" &&
		slices.Contains(p.Rendered[ours.Target].Extensions, config.Extension) &&
		(p.logLevelPool() != ours || p.renderedLogLevel(ours) == p.spec.LogLevel) {
		return nil
	}
	return &cause{katav1.ReasonWaitingForRender, "Waits for the MCO to render the pool kata-oc with all its configs. See: oc get machineconfigpool kata-oc"}
}

func (p *pass) renderProblem(pool *pool) *cause {
	for _, other := range p.Pools {
		if other.Selector == nil {
			return &cause{katav1.ReasonPoolDegraded, "The node selector of the pool " + other.Name + " is invalid, so the MCO manages no node. Correct it."}
		}
	}
	if pool.RenderError == "" {
		return nil
	}
	return &cause{katav1.ReasonRenderFailed, "The MCO cannot render the pool " + pool.Name + ": " + pool.RenderError +
		". If the extension has another name here, set SANDBOXED_CONTAINERS_EXTENSION on the operator."}
}

func (p *pass) reportDegraded(pool *pool) {
	if problem := p.renderProblem(pool); problem != nil {
		p.problems = append(p.problems, *problem)
	} else if pool.NodeError != "" {
		p.problems = append(p.problems, cause{katav1.ReasonPoolDegraded, "The pool " + pool.Name + " is degraded, which blocks cluster upgrades: " + pool.NodeError})
	}
}
