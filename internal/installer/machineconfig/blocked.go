package machineconfig

import (
	"slices"

	"github.com/katagate/katagate/internal/installer"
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

// removalBlocked holds no removal that cancels an install, or that a degraded node needs.
func (f fleet) removalBlocked(p *pool) cause.Cause {
	pools, members := f.reached(p)
	if slices.ContainsFunc(members, func(m *installer.Member) bool { return f.failedToTakeExtension(m.Node) }) {
		return nil
	}
	lacksExtension := func(m *installer.Member) bool { return !f.hasExtension(m.Node.Machine.Current) }
	isInstalling := func(p *pool) bool { return slices.ContainsFunc(p.members, lacksExtension) }
	return firstBlocked(slices.DeleteFunc(pools, isInstalling))
}

func (c cluster) failedToTakeExtension(n *facts.Node) bool {
	return n.Machine.Degraded && !c.hasExtension(n.Machine.Current)
}
