package machineconfig

import (
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
)

// tearDown removes what is left once no node has anything of ours. rest is the
// other work, which must be over by then.
func (f fleet) tearDown(rest installer.Work) installer.Work {
	if !f.Intent.Uninstalls() || rest.Remains || len(rest.Pools) > 0 || f.anyMember(func(m *installer.Member) bool {
		return m.Phase != "" || m.Node.HasPoolLabel() || m.Node.Machine.Uses(katav1.PoolName)
	}) {
		return installer.Work{Remains: true}
	}
	if f.Holds.Reboots != nil && f.otherPoolTakesOurConfigs() {
		return installer.Work{Transition: f.Holds.Reboots, Remains: true}
	}
	var work installer.Work
	if f.ours.exists {
		// The pool owns its rendered configs, and a node that names a deleted one is
		// stranded. The MCO may yet point a node at one, from a stale cache.
		var settled bool
		if work, settled = f.settle("PoolDeletion"); !settled {
			work.Transition, work.Remains = poolSettling, true
			return work
		}
	}
	work.Changes = installer.Changes{
		DeleteLogLevel: f.LogLevel != nil && !f.LogLevel.Deleting,
		DeletePool:     f.ours.exists && !f.ours.Deleting,
		DeleteConfigs:  slices.Clone(f.PoolLeftovers),
	}
	for _, config := range f.Extensions {
		work.Changes.DeleteConfigs = append(work.Changes.DeleteConfigs, config.Name)
	}
	if f.Settings != nil {
		work.Changes.DeleteConfigs = append(work.Changes.DeleteConfigs, katav1.SettingsConfigName)
	}
	if f.ours.exists || f.LogLevel != nil || !work.Changes.Empty() {
		work.Transition, work.Remains = poolGoing, true
	}
	return work
}

// otherPoolTakesOurConfigs reports whether deleting the configs of kata-oc would reboot another pool.
func (f fleet) otherPoolTakesOurConfigs() bool {
	hasConfigs := f.ExtensionFor(katav1.PoolName) != nil || f.Settings != nil
	return hasConfigs && f.reachesANode(katav1.PoolName) // kata-oc has none by now
}
