package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

var takingOver = &cause{katav1.ReasonTakingOver, "Waits for the takeover from the old operator, which needs a report from each node that has Kata."}

// findsOldOperator reports whether the old operator's pool, or its config for
// master, is still to be adopted.
func (p *pass) findsOldOperator() bool {
	ours := p.pools[katav1.PoolName]
	return !p.external && (ours.exists && !ours.Ours ||
		slices.ContainsFunc(p.Extensions, func(c ExtensionConfig) bool { return !c.Ours && c.Pool != katav1.PoolName }))
}

// inherit leaves the old operator's node its role. The old pool selects on it,
// so taking it away before the switch would remove the runtime.
func (p *pass) inherit(n *node) {
	n.out.Marks.Role = n.out.Marks.Role || n.has.Role
}

// sparesInherited reports whether the old operator queued a node for a reboot
// that would do no good. Left out of the switch, it never starts.
func (p *pass) sparesInherited(n *node) bool {
	return n.inherited && !n.onOurConfig &&
		(p.objection(n) != nil || p.read(n, katav1.StageHardware).result == katav1.CheckFail)
}

// finishTakeover adopts the old objects once that can cost no node a reboot,
// and no healthy node its role.
func (p *pass) finishTakeover() {
	if !p.takingOver {
		return
	}
	var awaited []string
	for i := range p.nodes {
		if n := &p.nodes[i]; n.inherited && !p.readyForSwitch(n) {
			awaited = append(awaited, n.Name)
		}
	}
	p.takeover = &cause{katav1.ReasonTakingOver, "Taking over from the old operator. No node reboots for it."}
	if len(awaited) > 0 {
		p.takeover.message += " Waits for proof from " + text.List(awaited, 5) + "; see: oc get katanodes"
		return
	}
	if (p.freeze != nil && !p.deleting) || !p.settled("PoolSwitch") {
		return
	}
	for _, config := range p.Extensions {
		if !config.Ours {
			config.Ours, config.Intact = true, true
			p.plan.Configs.WriteExtensions = append(p.plan.Configs.WriteExtensions, config)
		}
	}
	if ours := p.pools[katav1.PoolName]; ours.exists && !ours.Ours {
		p.plan.Configs.WritePool = &PoolWrite{}
	}
}

func (p *pass) readyForSwitch(n *node) bool {
	if n.out.Marks.Enrolled != n.has.Enrolled {
		return false
	}
	// The proof must be stored, not just planned: the role depends on it from the
	// switch on. A node that is down or failing has no role to protect.
	proven := n.BootID != "" && n.before.ProvenBootID == n.BootID
	unfit := n.out.Record.Reason == katav1.ReasonHandlerNotLoaded || n.out.Record.Reason == katav1.ReasonBootTestFailed ||
		p.read(n, katav1.StageRuntime).result == katav1.CheckFail
	leaving := p.deleting && p.freeze == nil
	return proven || unfit || leaving || !n.has.Role || !n.Ready || !p.runsExtension(n)
}

// settled reports whether the conditions for a step that the MCO's caches could
// race have held for the settle time. Call it only while they hold.
func (p *pass) settled(step string) bool {
	since := p.Config.Status.SettlingSince
	if since == nil || p.Config.Status.SettlingFor != step {
		since = new(metav1.NewMicroTime(p.now))
	}
	p.plan.Status.SettlingSince, p.plan.Status.SettlingFor = since, step
	return p.passed(since.Add(p.Options.SettleTime))
}
