package machineconfig

import (
	"cmp"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// The extension, logLevel and the settings are configs that we keep. Writing one is a
// repair if the nodes already run that content, or the update in hand has it. A repair prevents
// reboots, so nothing holds it. Any other write is a change, which waits until reboots are allowed.

// wantedConfig is one such config, as the spec wants it.
type wantedConfig struct {
	pool *pool
	// write brings the stored object in line. It is empty if that is as wanted.
	write installer.Changes
	// isMissing is true when the stored object is gone, or is none that we could have written.
	isMissing bool
	// inTarget is true when the pool's target has the wanted content from us.
	inTarget bool
	// isIn reports whether a rendered config has that content, and alike whether two agree on this config.
	isIn  func(facts.RenderedConfig) bool
	alike func(a, b facts.RenderedConfig) bool
	// hold is what a change waits for, and unknown why the content cannot be told yet. Either may be nil.
	hold, unknown cause.Cause
}

// keptConfig is what is done about it.
type keptConfig struct {
	work   installer.Work
	isHeld bool
	// isStale is true when the pool's target changes this config to other content than is wanted.
	isStale bool
}

func (f fleet) keep(config wantedConfig, inUse bool) keptConfig {
	isDone := config.write.Empty() && config.unknown == nil
	if isDone || f.isRepair(config) {
		return keptConfig{work: installer.Work{Changes: config.write}}
	}
	held := keptConfig{isHeld: true, isStale: f.targetChanges(config)}
	hold := cmp.Or(config.hold, f.RemovalHold)
	mayBeAFix := f.Intent.KeepsKata() && held.isStale // the deletion waits for the update that changes this config
	if mayBeAFix {
		hold = f.forbidden()
	}
	switch {
	case f.Intent.Problem != nil || (f.Intent.Deleting && !mayBeAFix):
		return held
	case config.unknown != nil:
		held.work.Background = config.unknown
		return held
	case inUse && hold != nil:
		held.work.Background, held.work.HoldsChange = hold, true
		return held
	}
	return keptConfig{work: installer.Work{Changes: config.write}}
}

// knowsTarget is false for a target that the watch has yet to show, which only seems to lack our files.
func (f fleet) knowsTarget(p *pool) bool {
	_, isKnown := f.Rendered[p.Target]
	return isKnown || p.Target == ""
}

func (f fleet) isRepair(config wantedConfig) bool {
	if !f.knowsTarget(config.pool) {
		config.inTarget = false
	}
	// An invalid spec may have lost some of its content, and so may not replace what is stored.
	if config.unknown != nil || (f.Intent.Problem != nil && !config.isMissing && !config.inTarget) {
		return false
	}
	// The MCO may have rendered the damage already. If so, the gate holds any node that has to go back.
	runs := func(name string) bool {
		rendered, isKnown := f.Rendered[mco.WithoutImage(name)]
		return isKnown && config.isIn(rendered)
	}
	runsIt := func(m *installer.Member) bool { return runs(m.Node.Machine.Current) }
	if config.pool == f.ours {
		wasInUse := slices.ContainsFunc(f.ours.members, runsIt) || runs(f.OwnPool.Memory.Update.Target)
		return config.inTarget || runs(f.OwnPool.Baseline.Config) || (config.isMissing && wasInUse)
	}
	hasMoved := func(m *installer.Member) bool { return !runsIt(m) }
	return config.inTarget || (len(config.pool.members) > 0 && !slices.ContainsFunc(config.pool.members, hasMoved))
}

func (f fleet) targetChanges(config wantedConfig) bool {
	before, knowsBefore := f.Rendered[f.OwnPool.Baseline.Config]
	after, knowsAfter := f.Rendered[f.ours.Target]
	return config.pool == f.ours && knowsBefore && knowsAfter && !config.alike(before, after)
}

// ownConfigs is all that we keep in kata-oc.
type ownConfigs struct {
	work installer.Work
	// replacesTarget is true while the pool's target is to be replaced by one with our configs as wanted.
	replacesTarget bool
	// awaitedSince is set while the target lacks what we have written.
	awaitedSince time.Time
	// haveArrived is true on the pass that ends that wait. It may have outlasted renderPatience.
	haveArrived bool
}

// renderPatience is how long the MCO gets to render a config of ours. If the target
// still lacks it then, another config overrides it, and the pool must not wait for ever.
const renderPatience = 10 * time.Minute

func (f fleet) keepOwnConfigs() ownConfigs {
	inUse := f.poolIsInUse()
	// The MCO may yet start on a node whose cancellation is not stored.
	mayStart := inUse || f.anyMember(func(m *installer.Member) bool { return m.Node.HasPoolLabel() })
	logLevelMayReboot := mayStart || f.logLevelPool() != f.ours
	logLevel, settings := f.keepLogLevel(logLevelMayReboot), f.keepSettings(mayStart)
	work := logLevel.work.And(settings.work)
	work.Changes.WriteExtensions = f.keepExtension(f.ours, inUse)

	target, isRendered := f.Rendered[f.ours.Target]
	extension := f.ExtensionFor(katav1.PoolName)
	if len(work.Changes.WriteExtensions) > 0 {
		extension = &work.Changes.WriteExtensions[0]
	}
	isOnItsWay := f.settingsPending(work.Changes) || f.logLevelPending(work.Changes) || !slices.Contains(target.Extensions, extension.Extension)
	if !inUse || !isRendered {
		return ownConfigs{work: work}
	}
	configs := ownConfigs{work: work, replacesTarget: logLevel.isStale || settings.isStale}
	if !isOnItsWay {
		configs.haveArrived = !f.OwnPool.Memory.RenderAwaitedSince.IsZero()
		return configs
	}

	configs.awaitedSince = f.Now.Truncate(time.Second)
	if work.Changes.Empty() {
		configs.awaitedSince = cmp.Or(f.OwnPool.Memory.RenderAwaitedSince, configs.awaitedSince)
	}
	configs.work.RecheckAt = cause.Earliest(f.Now, configs.awaitedSince.Add(renderPatience))
	switch {
	case !configs.work.RecheckAt.IsZero() || f.ours.RenderError != "":
		configs.replacesTarget = true
	case !f.Intent.Deleting:
		configs.work.Problems = append(configs.work.Problems, configOverridden)
	}
	return configs
}

// forbidden is why the spec allows no reboot now, or nil. An unusable spec holds no uninstall.
func (f fleet) forbidden() cause.Cause {
	if f.Intent.Deleting && !f.Intent.KeepsKata() {
		return f.Intent.NotNow
	}
	return cmp.Or(f.Intent.Problem, f.Intent.NotNow)
}
