package forecast

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/plan/facts"
)

// kubeletSource is what the MCO makes of a KubeletConfig for kata-oc.
const kubeletSource = "99-" + katav1.PoolName + "-generated-kubelet"

// render plays the MCO's render controller, and reports whether a pool changed.
func (w *world) render() (changed bool) {
	for i := range w.Pools {
		if pool := &w.Pools[i]; pool.RenderError == "" {
			changed = w.renderPool(pool) || changed
		}
	}
	return changed
}

func (w *world) renderPool(pool *mco.Pool) bool {
	earlierSources, have := pool.Sources, w.Rendered[pool.Target]
	retuned := w.droppedTuning != "" && slices.Contains(pool.Sources, w.droppedTuning)
	sources, want := w.withOurConfigs(pool, w.withoutOurConfigs(pool))
	pool.Sources = sources
	before := w.planned[pool.Target]
	after := plannedConfig{untuned: retuned || before.untuned, hasGiven: len(w.givenParts(pool)) > 0}
	if pool.Target != "" && after == before && !differInOurs(have, want) {
		return false
	}
	if pool.Name != katav1.PoolName {
		pool.Target = w.addRendered(pool.Name, want, after)
		return true
	}
	w.OwnPool.Versions = w.nextVersions(pool, earlierSources, want)
	if after == before && w.rendersBaseline(want) {
		pool.Target = w.OwnPool.Baseline.Config
	} else {
		pool.Target = w.addRendered(pool.Name, want, after)
	}
	w.OwnPool.SparesReboot = w.isSpared(pool, w.OwnPool.Baseline.Config, pool.Target)
	return true
}

// othersConfigs is what a pool renders apart from what we give it.
type othersConfigs struct {
	sources  []string
	rendered facts.RenderedConfig
	// levelSource is the name that the MCO has given, or would give, our log level's config.
	levelSource string
}

func (w *world) withoutOurConfigs(pool *mco.Pool) othersConfigs {
	others := othersConfigs{rendered: w.Rendered[pool.Target], levelSource: mcobjects.GeneratedLogLevel(pool.Name)}
	for _, source := range pool.Sources {
		switch {
		case w.isExtensionSource(pool, source):
			others.rendered.Extensions = nil
		case source == katav1.SettingsConfigName:
			others.rendered.Settings = nil
		case source == w.droppedTuning:
		case strings.HasPrefix(source, mcobjects.GeneratedLogLevel(pool.Name)):
			others.rendered.LogLevel, others.levelSource = "", source
		default:
			others.sources = append(others.sources, source)
		}
	}
	return others
}

func (w *world) withOurConfigs(pool *mco.Pool, others othersConfigs) (sources []string, want facts.RenderedConfig) {
	sources, want = others.sources, others.rendered
	extensions := w.Rendered[pool.Target].Extensions
	for _, config := range w.Extensions {
		if !takesExtension(pool, config) {
			continue
		}
		sources, want.Extensions = append(sources, config.Name), extensions
		if !slices.Contains(extensions, config.Extension) {
			want.Extensions = []string{config.Extension}
		}
	}
	isForOwnPool := func(config facts.KubeletConfig) bool { return config.ForOwnPool }
	if pool.Name == katav1.PoolName && !slices.Contains(sources, kubeletSource) && slices.ContainsFunc(w.KubeletConfigs, isForOwnPool) {
		sources = append(sources, kubeletSource)
	}
	if w.LogLevel != nil && w.LogLevel.Pool == pool.Name {
		sources, want.LogLevel = append(sources, others.levelSource), w.LogLevel.Level
	}
	if w.Settings != nil && pool.Name == katav1.PoolName {
		sources, want.Settings = append(sources, katav1.SettingsConfigName), w.Settings.Digests()
	}
	return sources, want
}

// plannedConfig is how a rendered config differs from the cluster's in what is not ours.
type plannedConfig struct {
	// untuned lacks the tuning of worker, and hasGiven has the MachineConfigs that were given.
	untuned, hasGiven bool
}

func (w *world) addRendered(pool string, ours facts.RenderedConfig, others plannedConfig) (name string) {
	name = fmt.Sprintf("rendered-%s-planned%d", pool, len(w.Rendered))
	w.Rendered[name], w.planned[name] = ours, others
	return name
}

// takesExtension needs no selector for kata-oc, which may be a pool that is only planned.
func takesExtension(pool *mco.Pool, config facts.ExtensionConfig) bool {
	return pool.Takes(config.Role) || (pool.Name == katav1.PoolName && config.Pool == katav1.PoolName)
}

func (w *world) isExtensionSource(pool *mco.Pool, source string) bool {
	aimedAt, named := strings.CutPrefix(source, katav1.ExtensionConfigName+"-")
	exists := slices.ContainsFunc(w.start.Extensions, func(config facts.ExtensionConfig) bool { return config.Name == source })
	return exists || source == katav1.ExtensionConfigName || (named && (aimedAt == pool.Name || w.start.Inherits(pool, aimedAt)))
}

func (w *world) hasKata(config string) bool {
	return mco.IsRenderedFor(config, katav1.PoolName) || slices.ContainsFunc(w.Rendered[config].Extensions, w.Options.IsKataExtension)
}

// purpose is empty for an update that has nothing to do with katagate or with the plan.
func (w *world) purpose(from, to string) Purpose {
	before, after := w.Rendered[from], w.Rendered[to]
	switch had, has := w.hasKata(from), w.hasKata(to); {
	case has && !had:
		return Install
	case had && !has:
		return Remove
	case has && differInOurs(before, after):
		return Reconfigure
	case w.planned[to].untuned && !w.planned[from].untuned:
		return Untune
	case w.bringsGiven(from, to), from != to && mco.IsRenderedFor(from, katav1.PoolName) && mco.IsRenderedFor(to, katav1.PoolName):
		return Update
	}
	return ""
}

func (w *world) bringsGiven(from, to string) bool {
	return w.planned[to].hasGiven && !w.planned[from].hasGiven
}

func differInOurs(a, b facts.RenderedConfig) bool {
	return needsReboot(a, b) || !maps.Equal(a.Settings, b.Settings)
}

func needsReboot(before, after facts.RenderedConfig) bool {
	return before.LogLevel != after.LogLevel || !slices.Equal(before.Extensions, after.Extensions)
}

// changedSettings lists the drop-ins that differ.
func changedSettings(before, after facts.Digests) []string {
	return mco.Parts(before).Changed(mco.Parts(after))
}

// isSpared reports whether the node disruption policy covers all that an update changes.
func (w *world) isSpared(pool *mco.Pool, from, to string) bool {
	before, after, purpose := w.Rendered[from], w.Rendered[to], w.purpose(from, to)
	if (purpose != Reconfigure && purpose != Update) || needsReboot(before, after) || !w.sparesEarlierUpdate(from) {
		return false
	}
	parts := changedSettings(before.Settings, after.Settings)
	if w.bringsGiven(from, to) {
		parts = append(parts, w.givenParts(pool)...)
	}
	return !slices.ContainsFunc(parts, func(part string) bool { return !w.DisruptionPolicy.Spares(part) })
}

// sparesEarlierUpdate is false for a config of kata-oc that was a reboot behind the pool's target at the start.
func (w *world) sparesEarlierUpdate(from string) bool {
	pool := w.start.Pools.Get(katav1.PoolName)
	_, isPlanned := w.planned[from]
	wasBehind := pool != nil && mco.IsRenderedFor(from, katav1.PoolName) && !isPlanned && from != pool.Target
	return !wasBehind || (from == w.start.OwnPool.Baseline.Config && w.start.OwnPool.SparesReboot)
}
