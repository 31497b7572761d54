package facts

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
)

// RoleFor is the role that aims a MachineConfig at a pool. That is the pool's name
// by convention only, so the pool's selector decides. It is empty for a pool that
// selects only the roles of other pools.
func (c *Cluster) RoleFor(name string) string {
	pool := c.Pools.Get(name)
	// We keep the selector of kata-oc ourselves.
	if pool == nil || name == katav1.PoolName {
		return name
	}
	// Another role, or none, would take the extension from the pools that have it through this one.
	config := c.ExtensionFor(name)
	hasRoleInUse := config != nil && config.Role != mco.Worker && pool.Takes(config.Role)
	switch {
	case hasRoleInUse && (!pool.Takes(name) || !c.isNameOfAPool(config.Role)):
		return config.Role
	case pool.Takes(name):
		return name
	}
	roles := slices.DeleteFunc(pool.Roles(), c.isNameOfAPool)
	if len(roles) == 0 {
		return ""
	}
	return slices.MinFunc(roles, func(a, b string) int { return cmp.Compare(len(c.Pools.Taking(a)), len(c.Pools.Taking(b))) })
}

func (c *Cluster) isNameOfAPool(role string) bool {
	return role == katav1.PoolName || role == mco.Worker || c.Pools.Get(role) != nil
}

// HasOwnRole reports whether the pool's role is its name, or reaches no other pool.
func (c *Cluster) HasOwnRole(name string) bool {
	role := c.RoleFor(name)
	return role == name || (role != "" && len(c.Pools.Taking(role)) == 1)
}

// Inherits reports whether a pool also renders the MachineConfigs that are aimed at
// another, as every custom pool does those of worker.
func (c *Cluster) Inherits(heir *mco.Pool, other string) bool {
	if heir.Name == other {
		return false
	}
	role := c.RoleFor(other)
	return role != "" && heir.Takes(role)
}
