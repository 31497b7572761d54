package plan

import (
	"cmp"
	"slices"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
)

// generatedLogLevel names the MachineConfig that the MCO makes of our
// ContainerRuntimeConfig, after "99-POOL". It may add a numbered suffix.
const generatedLogLevel = "-generated-containerruntime"

// logLevelPool is kata-oc, unless the old operator aimed the level at master.
func (p *pass) logLevelPool() *pool {
	if p.LogLevel != nil && p.LogLevel.Pool == masterPool && p.extensionFor(masterPool) != nil && p.pools[masterPool] != nil {
		return p.pools[masterPool]
	}
	return p.pools[katav1.PoolName]
}

// renderedLogLevel is the level that we gave to the pool's target.
func (p *pass) renderedLogLevel(pool *pool) string {
	if slices.ContainsFunc(pool.Sources, func(s string) bool { return strings.HasPrefix(s, "99-"+pool.Name+generatedLogLevel) }) {
		return p.Rendered[pool.Target].LogLevel
	}
	return katav1.DefaultLogLevel
}

func (p *pass) keepLogLevel(inUse bool) {
	pool, level := p.logLevelPool(), p.spec.LogLevel
	want := LogLevelConfig{Level: level, Pool: pool.Name, Intact: true}
	stored := p.LogLevel != nil && *p.LogLevel == want || p.LogLevel == nil && level == katav1.DefaultLogLevel
	rendered := p.renderedLogLevel(pool) == level

	hold := cmp.Or(p.holdReboots(), p.halt)
	switch {
	case stored && level == katav1.DefaultLogLevel && p.LogLevel != nil:
		// The old operator's own "info": deleting it would cost a reboot for nothing.
	case stored || (p.LogLevel != nil && p.LogLevel.Deleting):
	case !rendered && (p.deleting || p.freeze != nil):
		return
	case !rendered && inUse && hold != nil:
		p.poolWork.why = hold
		return
	case level == katav1.DefaultLogLevel && p.LogLevel.Level != level:
		p.plan.Configs.DeleteLogLevel = true
	default:
		p.plan.Configs.WriteLogLevel = &want
	}

	target := p.Rendered[pool.Target].LogLevel
	behind := func(n *node) bool {
		return n.out.Record.Phase == katav1.PhaseReady && p.Rendered[n.Machine.Current].LogLevel != target
	}
	if inUse && !p.awaitPool(pool, behind, "a new logLevel") && !rendered {
		p.poolWork.why = rebootsFor(pool, "a new logLevel")
	}
}
