package machineconfig

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// keepOwnPool keeps the pool kata-oc and what goes into it.
func (f fleet) keepOwnPool() installer.Work {
	work := installer.Work{Problems: f.degradation(f.ours)}
	aboutToJoin := f.holdOnJoining(f.Holds.Installs) == nil && f.anyMember(joinsOwnPool)
	switch {
	case f.takingOver():
		work.Changes.WriteExtensions = f.restoreOldExtension()
	case f.Intent.Memory.Deletion == memory.LeavingKata:
		if f.ours.exists {
			work.Changes.WritePool = f.writePool(f.leftBehind())
		}
	case f.poolIsInUse() || aboutToJoin || (f.ours.exists && f.Intent.Installs()):
		work.Changes.WritePool = f.writePool(memory.Pool{
			Baseline: f.baseline(), Update: f.gate.remembered(), Image: f.OwnPool.Image, RenderAwaitedSince: f.configs.awaitedSince,
			PausedSince: f.pausedSince(), Pace: f.notePace(f.paceNow(aboutToJoin)), Stages: f.Stages,
		})
		return work.And(f.reportUpdate()).And(f.configs.work)
	case f.remembersAnUpdate(): // its last node has gone
		work.Changes.WritePool = f.writePool(memory.Pool{Pace: f.notePace(f.idlePace()), Stages: f.Stages})
	case f.logLevelPool() != f.ours:
		return work.And(f.keepLogLevel(true).work)
	}
	return work
}

func (f fleet) poolIsInUse() bool {
	return f.anyMember(func(m *installer.Member) bool { return m.Enrolled || m.Node.Machine.Uses(katav1.PoolName) })
}

func (f fleet) remembersAnUpdate() bool {
	stored := &f.OwnPool.Memory
	return stored.Update.Own || stored.Update.Target != "" || !stored.PausedSince.IsZero()
}

// leftBehind is the pool after a deletion with deletionPolicy: Keep. An unfinished update
// is paused. A successor takes it over as it stands; without one, the deletion goes back to the gate.
func (f fleet) leftBehind() memory.Pool {
	isUnfinished := len(f.gate.left) > 0
	isHandedOver := isUnfinished || (f.CanHandOver && f.remembersAnUpdate())
	if !isHandedOver {
		return memory.Pool{Pace: f.notePace(f.idlePace())}
	}
	handedOver := f.OwnPool.Memory
	if isUnfinished && !f.ours.Paused { // with no gate, nothing else would hold it
		handedOver.PausedSince = cmp.Or(handedOver.PausedSince, f.Now.Truncate(time.Second))
	}
	handedOver.Update.Inherited = true
	return handedOver
}

// writePool returns the write that kata-oc needs in order to be as wanted, or nil.
func (f fleet) writePool(want memory.Pool) *memory.Pool {
	live := f.Pools.Get(katav1.PoolName)
	if live == nil {
		return &want
	}
	hasPause := live.Paused || want.PausedSince.IsZero()
	hasPace := ptr.Equal(cmp.Or(want.Pace.Written, want.Pace.Admins), live.MaxUnavailable)
	isAsWanted := f.OwnPool.Ours && f.OwnPool.Intact && hasPause && hasPace && want.Equal(f.OwnPool.Memory)
	if live.Deleting || isAsWanted {
		return nil
	}
	return &want
}

func joinsOwnPool(m *installer.Member) bool {
	return m.Request == katav1.ActionInstall && m.State.Joins == katav1.PoolName
}

// holdOnJoining is why no node may join kata-oc, whatever state that pool is in.
func (f fleet) holdOnJoining(installs cause.Cause) cause.Cause {
	var inherited cause.Cause
	if f.claims(f.Intent, mco.Worker) {
		inherited = poolLeaving(mco.Worker)
	}
	return cmp.Or(cmp.Or(installer.Unaccepted(f.hazards)...), f.gate.halt, installs, f.worker.paused(), inherited)
}

// awaitRender holds new members until the pool's target has all our configs. One
// that came after a node had started would cost it a second reboot.
func (f fleet) awaitRender(changes installer.Changes) cause.Cause {
	problem := cmp.Or(f.renderProblem(f.ours), f.placed.awaited)
	if problem != nil {
		return problem
	}
	isWriting := len(changes.WriteExtensions) > 0 || changes.WriteSettings != nil || changes.WriteLogLevel != nil || changes.DeleteLogLevel
	settingsAwaitApproval := f.RemovalHold != nil && !maps.Equal(f.renderedSettings(), f.placed.config.Digests())
	lacksAConfig := f.settingsPending(changes) || !f.targetHasExtension() || !f.targetHasLogLevel() || f.awaitsKubeletConfig()
	if isWriting || settingsAwaitApproval || f.ours.Deleting || lacksAConfig {
		return cmp.Or(f.RemovalHold, cause.Cause(waitingForRender)) // a removal that awaits approval holds our changes
	}
	return nil
}

func (f fleet) targetHasExtension() bool {
	config := f.ExtensionFor(katav1.PoolName)
	return config != nil && renderedExtensionConfig(&f.ours.Pool, katav1.PoolName) != "" &&
		slices.Contains(f.Rendered[f.ours.Target].Extensions, config.Extension)
}

func (f fleet) targetHasLogLevel() bool {
	return f.logLevelPool() != f.ours || f.renderedLogLevel(f.ours) == f.Intent.Spec.LogLevel
}

// awaitsKubeletConfig is true while the MCO has yet to retry a KubeletConfig that it got before the pool.
func (f fleet) awaitsKubeletConfig() bool {
	isForUs := func(config facts.KubeletConfig) bool { return config.ForOwnPool }
	isGenerated := func(source string) bool { return strings.HasPrefix(source, "99-"+katav1.PoolName+"-generated-kubelet") }
	return slices.ContainsFunc(f.KubeletConfigs, isForUs) && !slices.ContainsFunc(f.ours.Sources, isGenerated)
}
