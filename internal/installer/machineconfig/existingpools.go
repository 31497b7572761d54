package machineconfig

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
)

// provider is the pool whose MachineConfig gives, or would give, the extension to
// the nodes of another: that pool itself, or one that it inherits from.
func (c cluster) provider(want *intent.Intent, pool string) string {
	home := c.Pools.Get(pool)
	if home == nil || c.claims(want, pool) {
		return pool
	}
	named := pool
	for i := range c.Pools {
		switch other := c.Pools[i].Name; {
		case !c.claims(want, other) && !want.NamesPool(other), !c.Inherits(home, other):
		case c.claims(want, other):
			return other
		case c.HasOwnRole(other):
			named = other
		}
	}
	return named
}

// reached is the pools that a MachineConfig for p reboots: p, and those that inherit from it.
func (f fleet) reached(p *pool) (pools []*pool, members []*installer.Member) {
	for _, other := range f.Pools {
		if other.Name == p.Name || (f.Inherits(&other, p.Name) && other.Name != katav1.PoolName) {
			pools, members = append(pools, f.pools[other.Name]), append(members, f.pools[other.Name].members...)
		}
	}
	return pools, members
}

// wantsInPlace reports whether a pool should have the extension as a whole.
func (c cluster) wantsInPlace(want *intent.Intent, pool string) bool {
	if pool == "" || pool == katav1.PoolName {
		return false
	}
	switch {
	case want.SelectionKept != nil && c.claims(want, pool) && !c.isLeaving(want, pool):
		return true
	case c.holdOnReturn(want, pool) != nil:
		return false
	}
	return !want.Deleting && want.NamesPool(pool)
}

func (c cluster) isLeaving(want *intent.Intent, pool string) bool {
	return c.ExtensionFor(pool) == nil && slices.Contains(want.Memory.LeavingPools, pool)
}

// holdOnReturn is why a pool that is losing Kata cannot get it back now, or nil.
// Putting the config back would reboot the nodes that have lost it.
func (c cluster) holdOnReturn(want *intent.Intent, pool string) cause.Cause {
	if !c.isLeaving(want, pool) {
		return nil
	}
	return cmp.Or(want.NotNow, want.SelectionKept)
}

// claims reports whether a pool has, or has had, a MachineConfig of ours.
func (c cluster) claims(want *intent.Intent, pool string) bool {
	return pool != "" && pool != katav1.PoolName && (c.ExtensionFor(pool) != nil || slices.Contains(want.Memory.Pools, pool))
}

// selectsExtension reports whether the pool has a MachineConfig of ours, with a role that it takes.
func (c cluster) selectsExtension(name string) bool {
	config, pool := c.ExtensionFor(name), c.Pools.Get(name)
	return config != nil && pool != nil && pool.Takes(config.Role)
}

// targetsExtension reports whether the pool's target has Kata, from anybody's MachineConfig.
func (c cluster) targetsExtension(name string) bool {
	pool := c.Pools.Get(name)
	return pool != nil && c.hasExtension(pool.Target)
}

// stillHasExtension reports whether the node has Kata from us through its own pool's provider.
func (c cluster) stillHasExtension(want *intent.Intent, n *facts.Node, pool, provider string) bool {
	if !c.claims(want, provider) {
		return false
	}
	// On a target without our config, the extension is somebody else's.
	home := c.Pools.Get(pool)
	targetHasOurs := renderedExtensionConfig(home, provider) != ""
	finished := n.Machine.Done() && n.Machine.Current == home.Target && !targetHasOurs
	// The cache may lack a rendered config. Letting the node go is final, so assume
	// the extension in a pool that has our config, or is in the middle of losing it.
	assumesExtension := targetHasOurs || c.isLeaving(want, provider)
	mayHaveIt := func(config string) bool {
		_, isKnown := c.Rendered[config]
		if !isKnown {
			return assumesExtension && mco.IsRenderedFor(config, pool)
		}
		return c.hasExtension(config)
	}
	return !finished && (mayHaveIt(n.Machine.Current) || mayHaveIt(n.Machine.Desired))
}

// keepsOthersKata is true for a node that has our label for an extension which its pool
// gets from a config that is not ours to delete. It loses only that label.
func (c cluster) keepsOthersKata(want *intent.Intent, n *facts.Node, pool, provider string) bool {
	staysOnKata := mco.IsRenderedFor(n.Machine.Current, pool) && c.hasExtension(n.Machine.Current) && c.targetsExtension(pool)
	isCounted := !n.Memory.DeselectedAt.IsZero() // against maxRemovals, though a reboot may have cost it the label
	return staysOnKata && !c.claims(want, provider) && (n.HasProvenLabel() || isCounted)
}

// planExistingPools adds and removes the extension for whole pools. The MCO
// alone paces those reboots.
func (f fleet) planExistingPools() (all installer.Work) {
	if f.Intent.Memory.Deletion == memory.LeavingKata {
		return all
	}
	for _, observed := range f.Pools {
		var work installer.Work
		switch p := f.pools[observed.Name]; {
		case f.provider(f.Intent, p.Name) != p.Name:
			continue
		case f.wantsInPlace(f.Intent, p.Name):
			work = f.addToPool(p)
		case f.claims(f.Intent, p.Name):
			work = f.removeFromPool(p)
		default:
			continue
		}
		if all = all.And(work); len(work.Pools) > 0 {
			all.Problems = append(all.Problems, f.degradation(f.pools[observed.Name])...)
		}
	}
	return all.And(f.dropConfigsOfDeletedPools())
}

// dropConfigsOfDeletedPools leaves a config that other pools still take until the
// KataConfig is deleted, as those pools reboot when it goes.
func (f fleet) dropConfigsOfDeletedPools() (work installer.Work) {
	for _, config := range f.Extensions {
		if f.pools[config.Pool] != nil || f.Intent.SelectionKept != nil {
			continue
		}
		isTaken := len(f.Pools.Taking(config.Role)) > 0
		switch {
		case isTaken && !f.Intent.Uninstalls():
		case f.reachesANode(config.Role) && f.Holds.Reboots != nil:
			work.Transition, work.Remains = f.Holds.Reboots, true
		default:
			work.Changes.DeleteConfigs = append(work.Changes.DeleteConfigs, config.Name)
		}
	}
	return work
}

// reachesANode reports whether a pool with nodes takes the MachineConfigs of a role.
func (f fleet) reachesANode(role string) bool {
	return slices.ContainsFunc(f.Pools.Taking(role), func(pool string) bool { return len(f.pools[pool].members) > 0 })
}

func (f fleet) wholePoolQueues(action katav1.Action, p *pool, hold cause.Cause) map[installer.Queue]installer.QueueState {
	queues := map[installer.Queue]installer.QueueState{}
	for name := range f.pools {
		if name != katav1.PoolName && f.provider(f.Intent, name) == p.Name {
			queues[installer.Queue{Action: action, Pool: name}] = installer.QueueState{Hold: hold, Whole: true}
		}
	}
	return queues
}

func (f fleet) addToPool(p *pool) (work installer.Work) {
	runsExtension := func(m *installer.Member) bool { return f.hasExtension(m.Node.Machine.Current) }
	pools, members := f.reached(p)
	claimed := f.claims(f.Intent, p.Name)
	// Putting the config back while nodes still run it saves them two reboots each.
	stillRunsIt := claimed && (renderedExtensionConfig(&p.Pool, p.Name) != "" || slices.ContainsFunc(members, runsExtension))
	repair := f.selectsExtension(p.Name) || (stillRunsIt && f.HasOwnRole(p.Name))
	if !repair {
		if claimed {
			work.Pools = []string{p.Name}
		}
		if !slices.ContainsFunc(members, func(m *installer.Member) bool { return m.Request == katav1.ActionInstall }) {
			return work
		}
		refusal := f.refusal(p)
		if refusal != nil {
			work.Problems = []cause.Cause{refusal}
		}
		hold := cmp.Or(refusal, f.settingsReachNoNode(), f.foreignHold(), f.Holds.Installs, f.WholePoolHolds[p.Name], f.renderProblem(p), p.paused(), firstBlocked(pools))
		if hold != nil {
			work.Queues = f.wholePoolQueues(katav1.ActionInstall, p, hold)
			return work
		}
	}
	work = installer.Work{}
	for _, each := range pools {
		work = work.And(awaitPool(each, func(m *installer.Member) bool { return !runsExtension(m) }, "the extension"))
	}
	work.Pools, work.Queues = []string{p.Name}, f.wholePoolQueues(katav1.ActionInstall, p, nil)
	if !f.takingOver() {
		work.Changes.WriteExtensions = f.keepExtension(p, repair)
	}
	return work
}

// refusal objects to a pool that no MachineConfig can be aimed at, and to one with
// a node that the extension would degrade, or whose reboot could not be proven.
func (f fleet) refusal(p *pool) cause.Cause {
	if !f.HasOwnRole(p.Name) {
		return noOwnRole(p.Name)
	}
	pools, members := f.reached(p)
	for _, heir := range pools {
		if heir != p && f.claims(f.Intent, heir.Name) {
			return heirHasExtension{p.Name, heir.Name}
		}
	}
	for _, m := range members {
		if objection := f.cannotTakeExtension(m.Node); objection != nil {
			return poolRefused{p.Name, m.Node.Name, objection}
		}
		if m.Unreadable {
			return poolRefused{p.Name, m.Node.Name, unreadable}
		}
	}
	return nil
}

func (f fleet) removeFromPool(p *pool) (work installer.Work) {
	_, members := f.reached(p)
	leaving := slices.DeleteFunc(members, func(m *installer.Member) bool { return !m.State.Evicted })
	config := f.ExtensionFor(p.Name)
	if config == nil {
		if len(leaving) > 0 || renderedExtensionConfig(&p.Pool, p.Name) != "" {
			work.Pools, work.LeavingPools, work.Background = []string{p.Name}, []string{p.Name}, poolLeaving(p.Name)
		}
		return work
	}

	var hold cause.Cause
	if len(leaving) > 0 || f.takingOver() {
		hold = cmp.Or(f.Holds.Reboots, p.paused())
	}
	if slices.ContainsFunc(leaving, func(m *installer.Member) bool { return m.Request != katav1.ActionUninstall }) {
		hold = cmp.Or(hold, cause.Cause(poolNotClear(p.Name)))
	}
	if len(leaving) > 0 {
		hold = cmp.Or(hold, f.removalBlocked(p))
	}
	work = installer.Work{Pools: []string{p.Name}, Queues: f.wholePoolQueues(katav1.ActionUninstall, p, hold), Background: poolLeaving(p.Name)}
	if hold != nil {
		return work
	}
	work.LeavingPools = work.Pools
	work.Changes = installer.Changes{DeleteConfigs: []string{config.Name}, DeleteLogLevel: f.logLevelPool() == p}
	for _, m := range leaving {
		if !m.Node.PodsKnown && !f.Intent.Drains() {
			work.AskPods = append(work.AskPods, m.Node.Name)
		}
	}
	return work
}
