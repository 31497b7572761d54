package identity

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/facts"
)

func clusterID(c *facts.Cluster) types.UID {
	master := c.Pools.Get(mco.Master)
	if master == nil {
		return ""
	}
	return master.UID
}

// Recall returns what is remembered, and false for a KataConfig that is new to this cluster.
func Recall(c *facts.Cluster) (memory.Config, bool) {
	remembered := c.Memory
	if remembered.Cluster == "" {
		remembered.Cluster = clusterID(c)
	}
	return remembered, remembered.Installer != "" && remembered.Cluster == clusterID(c)
}

// FirstSight settles what must never be inferred twice.
func FirstSight(s *facts.Snapshot) memory.Config {
	settled := memory.Config{
		Cluster:   clusterID(&s.Cluster),
		Installer: cmp.Or(s.Config.Spec.Installer, defaultInstaller(s)),
		Handler:   handlerInUse(&s.Cluster),
	}
	if settled.Installer != katav1.InstallerExternal && impliesMaster(s) {
		settled.ImpliedPools = []string{mco.Master}
	}
	return settled
}

// defaultInstaller adopts without the MCO what the old operator installed without it.
func defaultInstaller(s *facts.Snapshot) katav1.Installer {
	byDaemonSet := slices.ContainsFunc(s.Nodes, func(n facts.Node) bool { return n.InOldDaemonSetMode() })
	if s.APIs.MachineConfig && (s.OwnPool.Ours || !byDaemonSet) {
		return katav1.InstallerMachineConfig
	}
	return katav1.InstallerExternal
}

// handlerInUse yields to a spec that names a handler of its own.
func handlerInUse(c *facts.Cluster) string {
	byDefault := katav1.KataConfigSpec{}.WithDefaults().RuntimeClass.Handler
	specHasDefault := cmp.Or(c.Config.Spec.RuntimeClass.Handler, byDefault) == byDefault
	if specHasDefault && c.ClassHandler != byDefault {
		return c.ClassHandler
	}
	return ""
}

func impliesMaster(s *facts.Snapshot) bool {
	// Only the old operator, or we on a compact cluster, give master's config the plain name.
	onMaster := s.ExtensionFor(mco.Master)
	if onMaster != nil && onMaster.Name == katav1.ExtensionConfigName {
		return true
	}
	hasOneRoleOnly := func(n facts.Node) bool { return !n.IsControlPlane() || !n.Labels.Has(facts.WorkerRole) }
	isCompact := len(s.Nodes) > 0 && !slices.ContainsFunc(s.Nodes, hasOneRoleOnly)
	return isCompact && s.Pools.Get(katav1.PoolName) == nil && s.Config.Spec.ExistingPools == nil
}
