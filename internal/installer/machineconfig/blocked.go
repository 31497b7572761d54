package machineconfig

import (
	"slices"

	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// An existing pool that cannot move is handed no change. The change would start when somebody
// lifts a cordon, whatever pause or window holds by then.

// firstBlocked is why the MCO would start on no node of one of the unpaused pools, or nil.
func firstBlocked(pools []*pool) cause.Cause {
	for _, p := range pools {
		if p.isBlocked() {
			return p.blocked()
		}
	}
	return nil
}

// removalBlocked is why a pool that would lose the extension with p cannot move, or nil. They all share
// one MachineConfig, and that goes regardless if it is about to reboot a node, or has degraded one.
func (f fleet) removalBlocked(p *pool) cause.Cause {
	pools, members := f.reached(p)
	hasDegradedANode := slices.ContainsFunc(members, func(m *installer.Member) bool { return f.failedToTakeExtension(m.Node) })
	isAboutToReboot := slices.ContainsFunc(pools, func(each *pool) bool { return f.isMidInstall(each) && each.stopped() == nil })
	if hasDegradedANode || isAboutToReboot {
		return nil
	}
	return firstBlocked(slices.DeleteFunc(pools, f.isMidInstall))
}

// isMidInstall leaves out a node that is moving in from another pool, as that reboots either way.
func (f fleet) isMidInstall(p *pool) bool {
	return slices.ContainsFunc(p.members, func(m *installer.Member) bool {
		current := m.Node.Machine.Current
		return mco.IsRenderedFor(current, p.Name) && !f.hasExtension(current)
	})
}

func (c cluster) failedToTakeExtension(n *facts.Node) bool {
	return n.Machine.Degraded && !c.hasExtension(n.Machine.Current)
}
