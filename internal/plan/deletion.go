package plan

import (
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
)

// guardDeletion freezes a deletion while Kata pods exist anywhere.
func (p *pass) guardDeletion() {
	if !p.deleting || p.spec.Rollout.KataPods == katav1.KataPodsDrain {
		return
	}
	if len(p.KataPods) > 0 {
		p.freeze = &cause{katav1.ReasonBlockedByExistingKataPods, "The deletion waits for Kata pods to end: " + describePods(p.KataPods)}
		if !p.Asked.Empty() {
			p.recheck(p.now.Add(unwatchedPodsRecheck))
		}
		return
	}
	if p.Asked.Everywhere {
		return
	}
	// The watch may not cover every namespace. Listing all pods is dear, so ask
	// only at the start, while blocked, and in planTeardown at the end.
	if last := p.Config.Status.Condition(katav1.ConditionInProgress); last.Reason == katav1.ReasonBlockedByExistingKataPods {
		p.freeze = &cause{last.Reason, last.Message}
		p.plan.Ask.Everywhere = true
	}
	if slices.ContainsFunc(p.nodes, func(n node) bool { return n.before.Phase != "" && !n.before.Phase.Leaving() }) {
		p.plan.Ask.Everywhere = true
	}
}

// planTeardown removes what is left once no node has anything of ours.
func (p *pass) planTeardown() {
	if !p.deleting || p.freeze != nil || p.takingOver || len(p.plan.Status.ExistingPools) > 0 ||
		slices.ContainsFunc(p.nodes, func(n node) bool { return n.out.Tracked || n.has.Enrolled || n.onOurConfig }) {
		return
	}
	ours, changes := p.pools[katav1.PoolName], &p.plan.Configs
	if !p.external {
		// The pool owns its rendered configs, and a node that names a deleted one is
		// stranded. The MCO may yet point a node at one, from a stale cache.
		if ours.exists && !p.settled("PoolDeletion") {
			p.teardown = &cause{katav1.ReasonSettling, "No node has Kata any more. Waits for the MCO to notice, then deletes the pool."}
			return
		}
		changes.DeleteLogLevel = p.LogLevel != nil && !p.LogLevel.Deleting
		changes.DeletePool = ours.exists && !ours.Deleting
		changes.DeleteConfigs = slices.Clone(p.PoolLeftovers)
		for _, config := range p.Extensions {
			changes.DeleteConfigs = append(changes.DeleteConfigs, config.Name)
		}
		if ours.exists || p.LogLevel != nil || !changes.Empty() {
			p.teardown = &cause{katav1.ReasonUninstalling, "Waits for the pool and its configs to go. If they stay, look at their finalizers: " +
				"oc get machineconfigpool/kata-oc containerruntimeconfig/kata-crio-config -o yaml"}
			return
		}
	}
	p.plan.Release = true
	p.plan.Ask.Everywhere = !p.Asked.Everywhere && p.spec.Rollout.KataPods != katav1.KataPodsDrain
}
