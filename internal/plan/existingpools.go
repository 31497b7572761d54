package plan

import (
	"cmp"
	"maps"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
)

// wantsInPlace reports whether a pool should have the extension as a whole.
func (p *pass) wantsInPlace(pool *pool) bool {
	switch {
	case pool == nil || pool.Name == workerPool || pool.Name == katav1.PoolName:
		return false
	case p.freeze != nil:
		return p.extensionFor(pool.Name) != nil || (!p.deleting && slices.Contains(p.inPlace, pool.Name))
	}
	return !p.deleting && slices.Contains(p.inPlace, pool.Name)
}

// claims reports whether a pool has, or has had, a MachineConfig of ours.
func (p *pass) claims(pool *pool) bool {
	return pool != nil && pool.Name != katav1.PoolName &&
		(p.extensionFor(pool.Name) != nil || slices.Contains(p.Config.Status.ExistingPools, pool.Name))
}

// givesUpInPlace reports whether the node has the extension through a pool that
// should no longer have it.
func (p *pass) givesUpInPlace(n *node) bool {
	if n.viaOurPool() || p.wantsInPlace(n.home) || !p.claims(n.home) {
		return false
	}
	// On a target without our config, the extension is somebody else's.
	finished := n.Machine.Done() && n.Machine.Current == n.home.Target && n.home.renderedExtensionConfig() == ""
	return !finished && (p.runsExtension(n) || p.hasExtension(n.Machine.Desired))
}

// planExistingPools adds and removes the extension for whole pools. The MCO
// alone paces those reboots.
func (p *pass) planExistingPools() {
	if p.external {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.pools)) {
		pool, claimed := p.pools[name], false
		switch {
		case p.wantsInPlace(pool):
			claimed = p.addToPool(pool)
		case p.claims(pool):
			claimed = p.removeFromPool(pool)
		}
		if claimed {
			p.plan.Status.ExistingPools = append(p.plan.Status.ExistingPools, name)
			p.reportDegraded(pool)
		}
	}
	for _, config := range p.Extensions {
		if p.pools[config.Pool] == nil && p.freeze == nil {
			p.plan.Configs.DeleteConfigs = append(p.plan.Configs.DeleteConfigs, config.Name)
		}
	}
}

// addToPool reports whether the pool has our MachineConfig after this pass.
func (p *pass) addToPool(pool *pool) bool {
	var waiting []*node
	for _, n := range pool.nodes {
		if n.next == installStep {
			waiting = append(waiting, n)
		}
	}
	// Putting the config back while nodes still run it saves them two reboots each.
	repair := p.extensionFor(pool.Name) != nil ||
		(p.claims(pool) && (pool.renderedExtensionConfig() != "" || slices.ContainsFunc(pool.nodes, p.runsExtension)))
	if !repair && len(waiting) == 0 {
		return p.claims(pool)
	}
	if !repair {
		if hold := cmp.Or(p.refusal(pool), p.holdInstalls(), p.renderProblem(pool), pool.paused()); hold != nil {
			for _, n := range waiting {
				n.set(katav1.PhaseWaitingToInstall, hold)
			}
			return p.claims(pool)
		}
	}
	if !p.takingOver {
		p.keepExtension(pool, repair)
	}
	p.awaitPool(pool, func(n *node) bool { return !p.runsExtension(n) }, "the extension")
	for _, n := range waiting {
		n.out.NeedsFreshRead = true
		n.set(katav1.PhaseInstalling, updating)
	}
	return true
}

// refusal objects to a pool with a node that the extension would degrade.
func (p *pass) refusal(pool *pool) *cause {
	for _, n := range pool.nodes {
		if objection := canTakeExtension(p, n); objection != nil {
			refusal := cause{katav1.ReasonPoolRefused, "The pool " + pool.Name + " cannot take the extension because of " + n.Name +
				". Move that node, or drop the pool from spec.existingPools. " + objection.message}
			p.problems = append(p.problems, refusal)
			return &refusal
		}
	}
	return nil
}

// removeFromPool reports whether the pool still has something of ours.
func (p *pass) removeFromPool(pool *pool) bool {
	var leaving, cleared []*node
	for _, n := range pool.nodes {
		if p.givesUpInPlace(n) {
			leaving = append(leaving, n)
		}
		if n.next == removalStep {
			cleared = append(cleared, n)
		}
	}
	config := p.extensionFor(pool.Name)
	if config == nil {
		return len(leaving) > 0 || pool.renderedExtensionConfig() != ""
	}

	var hold *cause
	if len(leaving) > 0 || p.takingOver {
		hold = cmp.Or(p.holdReboots(), pool.paused())
	}
	// The status must name the pool first, as it is then our only memory of it.
	if len(cleared) < len(leaving) || !slices.Contains(p.Config.Status.ExistingPools, pool.Name) {
		hold = cmp.Or(hold, &cause{katav1.ReasonQueued, "The pool " + pool.Name + " loses the extension as a whole. Waits until all its nodes are clear."})
	}
	for _, n := range cleared {
		if hold != nil {
			n.set(katav1.PhaseWaitingToUninstall, hold)
		} else {
			p.takeRuntime(n)
		}
	}
	if hold == nil {
		p.plan.Configs.DeleteConfigs = append(p.plan.Configs.DeleteConfigs, config.Name)
		if p.logLevelPool() == pool {
			p.plan.Configs.WriteLogLevel, p.plan.Configs.DeleteLogLevel = nil, true
		}
	}
	return true
}
