package machineconfig

import (
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/facts"
)

func (c cluster) oldPoolRemains() bool { return !c.OwnPool.Ours && c.Pools.Get(katav1.PoolName) != nil }

// takingOver reports whether the old operator's pool, or its config for master,
// is still to be adopted.
func (c cluster) takingOver() bool {
	return c.oldPoolRemains() || slices.ContainsFunc(c.Extensions, func(e facts.ExtensionConfig) bool { return !e.Ours && e.Pool != katav1.PoolName })
}

// takeOver adopts the old objects once that can cost no node a reboot, and no
// healthy node its role.
func (f fleet) takeOver() installer.Work {
	if !f.takingOver() || f.Intent.Memory.Deletion == memory.LeavingKata {
		return installer.Work{}
	}
	var awaited takeover
	for _, m := range f.Members {
		if m.State.Inherited && !f.readyForSwitch(m) {
			awaited = append(awaited, m.Node.Name)
		}
	}
	if len(awaited) > 0 || (f.Intent.Problem != nil && !f.Intent.Uninstalls()) {
		return installer.Work{Transition: awaited, Remains: true}
	}
	work, settled := f.settle("PoolSwitch")
	work.Transition, work.Remains = awaited, true
	if !settled {
		return work
	}
	for _, config := range f.Extensions {
		if !config.Ours {
			config.Role, config.Ours, config.Intact = config.Pool, true, true
			work.Changes.WriteExtensions = append(work.Changes.WriteExtensions, config)
		}
	}
	if f.oldPoolRemains() {
		work.Changes.WritePool = &memory.Pool{Pace: f.OwnPool.Memory.Pace}
	}
	return work
}

// restoreOldExtension cannot wait for the switch: without that MachineConfig, the MCO takes Kata from the old pool.
func (f fleet) restoreOldExtension() []facts.ExtensionConfig {
	isMissing := f.oldPoolRemains() && f.ExtensionFor(katav1.PoolName) == nil
	if !isMissing || f.Intent.Memory.Deletion == memory.LeavingKata {
		return nil
	}
	if !f.mostNodesKeepExtension() { // that pool has no gate, so those that have lost it would reboot at once
		return nil
	}
	return f.keepExtension(f.ours, true)
}

func (f fleet) mostNodesKeepExtension() bool {
	keep, lack := 0, 0
	for _, m := range f.Members {
		switch desired := m.Node.Machine.Desired; {
		case !mco.IsRenderedFor(desired, katav1.PoolName):
		case f.hasExtension(desired):
			keep++
		default:
			lack++
		}
	}
	return keep > 0 && keep >= lack
}

func (f fleet) readyForSwitch(m *installer.Member) bool {
	n := m.Node
	if m.Enrolled != n.HasPoolLabel() {
		return false
	}
	// The proof must be on the Node, not just decided: the role depends on it from
	// the switch on. A node that is down or failing has no role to protect.
	isProven := n.BootID != "" && n.Memory.Class(katav1.RoleLabel).Proven.Boot == n.BootID
	couldBeProven := m.FollowsMain && !m.Verdict.Refuted && n.Ready() && !n.NoRoom && f.hasExtension(n.Machine.Current)
	return isProven || !couldBeProven || !n.HasRole() || f.Intent.Uninstalls()
}

// settle reports whether the conditions for a step that the MCO's caches could
// race have held for the settle time. Call it only while they hold.
func (f fleet) settle(step string) (installer.Work, bool) {
	wait := f.Intent.Memory.CacheWait
	if wait.Step != step {
		wait = memory.CacheWait{Step: step, Since: f.Now}
	}
	end := wait.Since.Add(f.Options.SettleTime)
	return installer.Work{CacheWait: wait, RecheckAt: end}, !f.Now.Before(end)
}
