package machineconfig

import (
	"maps"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
)

// withImage leaves a node's image out where the pool's image cannot be known.
func (c cluster) withImage(config, image string) string {
	if !c.APIs.Layering {
		return config
	}
	return mco.WithImage(config, image)
}

func (f fleet) target() string { return f.withImage(f.ours.Target, f.OwnPool.Image.Name) }

func (c cluster) baselineTarget() string {
	return c.withImage(c.OwnPool.Baseline.Config, c.OwnPool.Baseline.Image)
}

func (f fleet) desiredBy(m *installer.Member) string {
	return f.withImage(m.Node.Machine.Desired, m.Node.Machine.DesiredImage)
}

func (f fleet) runBy(m *installer.Member) string {
	return f.withImage(m.Node.Machine.Current, m.Node.Machine.CurrentImage)
}

// baseline moves on once all nodes run the pool's target, and no update is in hand.
func (f fleet) baseline() memory.Baseline {
	stored := f.OwnPool.Memory.Baseline
	lacksTarget := func(m *installer.Member) bool {
		return m.Node.Machine.Uses(katav1.PoolName) && f.runBy(m) != f.target()
	}
	isSettled := f.gate.update.Target == "" && f.OwnPool.Versions != nil && !f.configs.replacesTarget && !slices.ContainsFunc(f.ours.members, lacksTarget)
	if !isSettled || f.withImage(stored.Config, stored.Image) == f.target() {
		return stored
	}
	next := memory.Baseline{Config: f.ours.Target, Image: f.OwnPool.Image.Name, Versions: f.OwnPool.Versions}
	if stored.Config != "" {
		next.Changed = mco.Parts(stored.Versions).Changed(next.Versions)
	}
	return next
}

// changesFromBaseline has the version of each MachineConfig in which the pool's target differs from the baseline.
func (f fleet) changesFromBaseline() map[string]string {
	changes := map[string]string{}
	if f.OwnPool.Versions == nil || f.isRevert(f.target()) {
		return changes
	}
	if f.ours.Target == f.OwnPool.Baseline.Config {
		return map[string]string{mco.LayeredImage: f.OwnPool.Versions[mco.LayeredImage]}
	}
	for _, name := range mco.Parts(f.OwnPool.Baseline.Versions).Changed(f.OwnPool.Versions) {
		changes[name] = f.OwnPool.Versions[name]
	}
	return changes
}

// revises reports whether the pool's target changes or removes a MachineConfig that the update brought.
func (f fleet) revises(update memory.Update) bool {
	if f.target() == update.Held {
		return false // any edit since then has yet to be rendered
	}
	if f.target() == update.Target && f.hasSent(update.Held, slices.Concat(update.Wave, update.Failed)) {
		return true // the pool is back from a newer target that the wave got
	}
	for name, version := range update.Changed {
		if f.hasRevised(update, name, version) {
			return true
		}
	}
	// With no change to name, any new target may be the fix.
	return len(update.Changed) == 0 || f.isRevert(f.target())
}

// onlyLooksFixed is true for a target that lacks the update's changes for now, as when somebody
// has deleted a config of ours. The target that replaces it may have all of those changes again.
func (f fleet) onlyLooksFixed(update memory.Update) bool {
	return update.Target != "" && f.configs.replacesTarget && f.target() != update.Target && f.revises(update)
}

// hasRevised is about one of the update's changes.
func (f fleet) hasRevised(update memory.Update, name, version string) bool {
	if name == mco.LayeredImage && f.isRebuilt(update) {
		return true
	}
	if name == katav1.SettingsConfigName && f.hasOnlyLostOldSettings(update) {
		return false
	}
	return f.OwnPool.Versions[name] != version
}

// isRebuilt is true for a new image that nothing but a rebuild explains. A config that
// comes or goes brings a new image too, some minutes later, and that is no fix.
func (f fleet) isRebuilt(update memory.Update) bool {
	keepsConfig := update.Held == "" && mco.WithoutImage(update.Target) == f.ours.Target
	return keepsConfig && f.target() != update.Target
}

// isRevert reports whether a target is what all nodes last ran.
func (c cluster) isRevert(target string) bool { return target == c.baselineTarget() }

func changedNames(update memory.Update) []string { return slices.Sorted(maps.Keys(update.Changed)) }
