package machineconfig

import (
	"cmp"
	"maps"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/probe"
)

// renderedSettings are the drop-ins that we gave to the target of kata-oc.
func (f fleet) renderedSettings() facts.Digests {
	if slices.Contains(f.ours.Sources, katav1.SettingsConfigName) {
		return f.settingsIn(f.ours.Target)
	}
	return nil
}

// keepSettings is not held by failed installs, as bad settings may be their cause.
func (f fleet) keepSettings(inUse bool) keptConfig {
	want, have := f.placed.config, f.Settings
	digests := want.Digests()
	config := wantedConfig{
		pool: f.ours, hold: f.Holds.Reboots, unknown: f.placed.awaited,
		inTarget: maps.Equal(f.renderedSettings(), digests), isMissing: have == nil || !have.Intact,
		isIn:  func(r facts.RenderedConfig) bool { return maps.Equal(r.Settings, digests) },
		alike: func(a, b facts.RenderedConfig) bool { return maps.Equal(a.Settings, b.Settings) },
	}
	if f.knowsTarget(f.ours) && f.DisruptionPolicy.SparesAll(mco.Parts(f.renderedSettings()), mco.Parts(digests)) {
		config.hold = f.Holds.WithoutReboot
	}
	switch {
	case have == nil && len(want.Files) == 0:
	case len(want.Files) == 0:
		config.write.DeleteConfigs = []string{katav1.SettingsConfigName}
	case have == nil || !have.Intact || !slices.Equal(have.Files, want.Files):
		config.write.WriteSettings = &want
	}
	kept := f.keep(config, inUse)
	if kept.isHeld || !inUse {
		return kept
	}
	if !config.inTarget || slices.ContainsFunc(f.ours.members, f.lacksSettings) {
		kept.work.Background = cmp.Or(f.ours.stopped(), cause.Cause(newSettings(names(f.OwnPool.Memory.Update.Wave))))
	}
	return kept
}

// lacksSettings reports whether a node has yet to get the target's settings, or to be proven with them.
func (f fleet) lacksSettings(m *installer.Member) bool {
	lacksThem := func(config string) bool {
		return !maps.Equal(f.settingsIn(config), f.settingsIn(f.ours.Target))
	}
	provenWithout := func(p installer.ClassProof) bool {
		return p.HasLabel && p.ProvenConfig != "" && lacksThem(p.ProvenConfig)
	}
	return m.State.Progress == installer.Installed && (lacksThem(m.Node.Machine.Current) || slices.ContainsFunc(m.Proofs, provenWithout))
}

// settingsPending reports whether the pool's target lacks what our MachineConfig holds, or is about to.
func (f fleet) settingsPending(changes installer.Changes) bool {
	config := cmp.Or(changes.WriteSettings, f.Settings)
	if slices.Contains(changes.DeleteConfigs, katav1.SettingsConfigName) {
		config = nil
	}
	return !maps.Equal(f.renderedSettings(), config.Digests())
}

// reportSettings says where the settings do not go.
func (f fleet) reportSettings() (work installer.Work) {
	if len(f.Intent.Settings.Files) == 0 || !f.Intent.Installs() {
		return work
	}
	work.Problems = slices.Concat(f.placed.problems, f.overriddenSettings())
	unsupported := f.settingsReachNoNode()
	switch {
	case unsupported != nil:
		work.Problems = append(work.Problems, unsupported)
	case f.anyMember(isInPlace):
		work.Warnings = []cause.Cause{settingsOnlyInOwnPool}
	}
	return work
}

// overriddenSettings names the later drop-ins that win over ours. Those nodes keep their
// labels, since Kata works there.
func (f fleet) overriddenSettings() (problems []cause.Cause) {
	for _, file := range f.placed.config.Files {
		found, digest := settingsOverridden{handler: file.Handler}, probe.SettingsDigest(file.Content)
		for _, m := range f.ours.members {
			report := m.Node.LastReportOn(file.Handler, f.Intent.Spec.RuntimeClass.Handler)
			if m.Counts && report != nil && report.Kata.SettingsDigest == digest && report.Kata.SettingsOverride != "" {
				found.nodes = append(found.nodes, m.Node.Name)
				found.override = cmp.Or(found.override, report.Kata.SettingsOverride)
			}
		}
		if found.nodes != nil {
			problems = append(problems, found)
		}
	}
	return problems
}

func isInPlace(m *installer.Member) bool { return m.Counts && m.State.Joins != katav1.PoolName }

// settingsReachNoNode holds the install of existing pools, which would reboot for a Kata other than was asked for.
func (f fleet) settingsReachNoNode() cause.Cause {
	takesSettings := func(m *installer.Member) bool { return m.Counts && !isInPlace(m) }
	if len(f.Intent.Settings.Files) > 0 && f.anyMember(isInPlace) && !f.anyMember(takesSettings) {
		return settingsOnlyInOwnPool
	}
	return nil
}

// hasOnlyLostOldSettings is true if the pool's target has the update's new settings, and lacks drop-ins that
// the update left alone. That is no fix: we remove a removed class's drop-in whenever its last pod ends.
func (f fleet) hasOnlyLostOldSettings(update memory.Update) bool {
	old, onTrial, inTarget := f.settingsIn(f.OwnPool.Baseline.Config), f.settingsIn(update.Target), f.settingsIn(f.ours.Target)
	remaining := maps.Clone(onTrial)
	maps.DeleteFunc(remaining, func(path, digest string) bool { return old[path] == digest && inTarget[path] == "" })
	hasLostSome := len(remaining) < len(onTrial)
	return !maps.Equal(onTrial, old) && hasLostSome && maps.Equal(inTarget, remaining)
}

func (f fleet) settingsIn(config string) facts.Digests {
	return f.Rendered[mco.WithoutImage(config)].Settings
}

// changesSettingsOf compares a handler's drop-in in a rendered config with the one that
// all nodes last ran. Whose a removed drop-in was is no longer known.
func (f fleet) changesSettingsOf(handler, config string) (changes, mayRemove bool) {
	before, after := f.settingsIn(f.OwnPool.Baseline.Config), f.settingsIn(config)
	file, hasFile := f.Settings.FileFor(handler)
	if hasFile {
		return before[file.Path] != after[file.Path], false
	}
	for path := range before {
		mayRemove = mayRemove || after[path] == ""
	}
	return false, mayRemove
}
