package machineconfig

import (
	"cmp"
	"slices"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// logLevelPool is kata-oc, unless the old operator aimed the level at master.
func (f fleet) logLevelPool() *pool {
	if f.LogLevel != nil && f.LogLevel.Pool == mco.Master && f.ExtensionFor(mco.Master) != nil && f.pools[mco.Master] != nil {
		return f.pools[mco.Master]
	}
	return f.ours
}

// renderedLogLevel is the level that we gave to the pool's target.
func (f fleet) renderedLogLevel(p *pool) string {
	if slices.ContainsFunc(p.Sources, func(s string) bool { return strings.HasPrefix(s, mcobjects.GeneratedLogLevel(p.Name)) }) {
		return f.Rendered[p.Target].LogLevel
	}
	return katav1.DefaultLogLevel
}

func (f fleet) keepLogLevel(inUse bool) keptConfig {
	p, level, have := f.logLevelPool(), f.Intent.Spec.LogLevel, f.LogLevel
	want := facts.LogLevelConfig{Level: level, Pool: p.Name, Intact: true}
	config := wantedConfig{
		pool: p, hold: f.logLevelHold(), inTarget: f.renderedLogLevel(p) == level, isMissing: have == nil || !have.Intact,
		isIn:  func(r facts.RenderedConfig) bool { return cmp.Or(r.LogLevel, katav1.DefaultLogLevel) == level },
		alike: func(a, b facts.RenderedConfig) bool { return a.LogLevel == b.LogLevel },
	}
	switch {
	case f.ForeignLogLevel: // which is not ours to write
	case have == nil && level == katav1.DefaultLogLevel:
	case have != nil && (*have == want || have.Deleting): // deleting the old operator's own "info" would cost a reboot for nothing
	case level == katav1.DefaultLogLevel && have.Level != level:
		config.write.DeleteLogLevel = true
	default:
		config.write.WriteLogLevel = &want
	}
	kept := f.keep(config, inUse)
	if kept.isHeld || !inUse {
		return kept
	}

	const purpose = "a new logLevel"
	target := f.Rendered[p.Target].LogLevel
	behind := awaitPool(p, func(m *installer.Member) bool {
		return m.Phase == katav1.PhaseReady && f.Rendered[m.Node.Machine.Current].LogLevel != target
	}, purpose)
	if p != f.ours { // there the gate says who is behind
		kept.work.Behind = behind.Behind
	}
	if !config.inTarget || behind.Background != nil {
		kept.work.Background = rebootsFor(p, purpose)
	}
	return kept
}

// logLevelHold lets a new level wait for settings that lack their path, or the first node would reboot for each.
// With an update in hand, the level may be its fix.
func (f fleet) logLevelHold() cause.Cause {
	if f.logLevelPool() != f.ours || f.OwnPool.Memory.Update.Target != "" {
		return f.Holds.Changes
	}
	return cmp.Or(f.Holds.Changes, f.placed.awaited)
}

// logLevelPending reports whether the target of kata-oc lacks the level that is stored, or is about to be.
func (f fleet) logLevelPending(changes installer.Changes) bool {
	level := katav1.DefaultLogLevel
	switch {
	case changes.WriteLogLevel != nil:
		level = changes.WriteLogLevel.Level
	case f.LogLevel != nil && !f.LogLevel.Deleting && !changes.DeleteLogLevel:
		level = f.LogLevel.Level
	}
	return f.logLevelPool() == f.ours && f.renderedLogLevel(f.ours) != level
}
