package plan

import (
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
)

// planWorkloads decides how far to keep the probe, the RuntimeClass and kata-monitor.
func (p *pass) planWorkloads() {
	hasRuntime := slices.ContainsFunc(p.nodes, func(n node) bool {
		return n.out.Tracked && (n.viaOurPool() || n.inherited || n.out.Record.ProvenBootID != "")
	})
	p.plan.Workloads.Spec = p.spec
	switch {
	case p.plan.Release:
		p.plan.Workloads.Action = RemoveWorkloads
	case p.freeze == nil && !p.deleting:
		p.plan.Workloads.Action = KeepWorkloads
	case hasRuntime:
		p.plan.Workloads.Action = CreateMissingWorkloads
	}
	if p.RuntimeClassOwner != "" && !p.deleting {
		p.problems = append(p.problems, cause{katav1.ReasonRuntimeClassConflict, "The RuntimeClass " + p.spec.RuntimeClass.Name + " belongs to " +
			p.RuntimeClassOwner + " and is left alone, so its pods may land on unproven nodes. Delete it, or use another spec.runtimeClass.name."})
	}
}
