package model

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
)

// gateMemory follows the change that the pool kata-oc is given, if that breaks Kata.
type gateMemory struct {
	// reached names the working nodes that the MCO has sent it to, deleted ones included.
	reached []string
	// wave and tolerated are the largest maxUnavailable and maxFailures meanwhile.
	wave, tolerated int
	// outrun is set when the MCO starts a wave, or somebody resumes the pool, until the operator has had its turn.
	outrun bool
	// lastRest is when the operator last had that turn.
	lastRest time.Time
	// pauseWasLifted is set from when a person lifts the operator's pause until the operator writes to the pool.
	pauseWasLifted bool
	// forbidden is set while reboots have been forbidden ever since the operator was last at rest.
	forbidden bool
	// allRanBad is set if the last config that all nodes of the pool ran at once breaks Kata.
	allRanBad bool
	// These are set once an update may have a failure to count, and stay when that node goes.
	// One on a config that breaks Kata says nothing of a later config that does not.
	failedOnBadConfig, failedOnGoodConfig bool
	// damaged is the pool's last target, while the next lacks its bad settings only because somebody has deleted them.
	damaged string
}

func breaksKata(config *mcfgv1.MachineConfig) bool {
	if config == nil {
		return false
	}
	return slices.Contains(config.Spec.KernelArguments, BadConfigName) || hasBadSettings(config)
}

func hasBadSettings(config *mcfgv1.MachineConfig) bool {
	return strings.Contains(dropInsOf(config)[mainSettingsFile], BadValue)
}

func (w *World) asksForBadSettings() bool {
	config := w.storedConfig()
	return config != nil && strings.Contains(config.Spec.RuntimeClass.Settings, BadValue)
}

func (w *World) renderedConfig(name string) *mcfgv1.MachineConfig {
	return get[*mcfgv1.MachineConfig](w.live, name)
}

// isGated reports whether the way from one rendered config to another must go wave by
// wave. In the model, only logLevel and settings bring files.
func (w *World) isGated(from, to string) bool {
	config, a, b := w.Config(), w.renderedConfig(from), w.renderedConfig(to)
	if config == nil || a == nil || b == nil || uninstalls(config) || w.takingOver() {
		return false
	}
	return gatesUpdates(config) || (to == w.pools.ourChange && !bytes.Equal(a.Spec.Config.Raw, b.Spec.Config.Raw))
}

// noteTarget follows the MCO as it renders a new config for kata-oc.
func (w *World) noteTarget(last string, next *mcfgv1.MachineConfig) {
	before := w.renderedConfig(last)
	if before == nil {
		return
	}
	filesChange := !bytes.Equal(before.Spec.Config.Raw, next.Spec.Config.Raw)
	if filesChange || w.pools.ourChange == last {
		w.pools.ourChange = next.Name
	}
	w.noteRevision(next)
	if hasBadSettings(before) && !hasBadSettings(next) && w.asksForBadSettings() {
		w.gate.damaged = last // the operator will put them back, so this is no fix
		return
	}
	w.noteFix(w.renderedConfig(cmp.Or(w.gate.damaged, last)), next)
}

// noteFix starts the count anew if the pool's next target may be a fix.
func (w *World) noteFix(before, next *mcfgv1.MachineConfig) {
	w.gate.damaged = ""
	w.gate.failedOnBadConfig = w.gate.failedOnBadConfig && breaksKata(next)
	if fixIsTried.allows(revises(next, before)) {
		w.gate.reached, w.gate.wave, w.gate.tolerated = nil, 0, 0
	}
}

// checkWave holds the nodes that the MCO starts on together to P11.
func (w *World) checkWave(pool *mcfgv1.MachineConfigPool, started []*Host) {
	if pool.Name != katav1.PoolName {
		return
	}
	config, gate, target := w.Config(), &w.gate, pool.Spec.Configuration.Name
	outrun := gate.outrun
	for _, host := range started {
		current := host.Node().Annotations[currentKey]
		works := host.acceptedOn == host.bootID && !host.hasEvidenceAgainstRole() && host.deselectedAt.IsZero()
		gated := isOurConfig(current) && w.isGated(current, target)
		host.inWave = gated && !unprovenNodes.allows(!works)
		host.sentAt, gate.outrun = w.now(), true
		if resumedWithout.allows(gate.pauseWasLifted && w.dropsWishedConfig(current, target)) {
			host.rebootsAsked++
		}
		if gated {
			w.noteSent(host, target)
		}
		if gated && gate.forbidden && gatesUpdates(config) && !operatorIsDown.allows(outrun) {
			isSpared := w.isSpared(w.renderedConfig(current), w.renderedConfig(target))
			hasJustLeft := mcoCacheLags.allows(host.released && !host.Has(katav1.EnrolledLabel))
			w.promise(isSpared || hasJustLeft || !w.forbidsReboots(config), "P4: the MCO starts on "+host.Name+" while reboots are forbidden")
		}
		breaks := breaksKata(w.renderedConfig(target)) && !breaksKata(w.renderedConfig(current))
		if !host.inWave || !breaks || operatorIsDown.allows(outrun) {
			continue
		}
		wave, _ := intstr.GetScaledValueFromIntOrPercent(pool.Spec.MaxUnavailable, len(w.members(pool.Name)), false)
		gate.wave, gate.tolerated = max(gate.wave, wave, 1), max(gate.tolerated, int(config.Spec.Rollout.MaxFailures))
		gate.reached = append(gate.reached, host.Name)
		w.promise(len(gate.reached) <= gate.wave+gate.tolerated, fmt.Sprint("P11: a change that breaks Kata reaches ", gate.reached))
	}
}

// noteGateAtRest forgets what an update has reached once the admin lets it flow.
func (w *World) noteGateAtRest(config *kataConfig) {
	if w.gate.outrun {
		w.forgetNodesThatLeftUnseen()
	}
	w.gate.outrun = writesAreRefused.allows(w.cannotWritePool() || w.cannotAdopt(config))
	if !w.gate.outrun {
		w.gate.lastRest = w.now()
	}
	if config != nil {
		w.gate.tolerated = max(w.gate.tolerated, int(config.Spec.Rollout.MaxFailures))
	}
	pool := w.ourPool()
	if w.gate.damaged != "" && pool != nil && !w.asksForBadSettings() {
		w.noteFix(w.renderedConfig(w.gate.damaged), w.renderedConfig(pool.Spec.Configuration.Name))
	}
	w.gate.forbidden = config != nil && gatesUpdates(config) && !isKept(config) && !w.takingOver() && w.forbidsReboots(config)
	isOver := !w.anyHost((*Host).isBehindOurPool)
	if isOver && pool != nil {
		w.gate.allRanBad = breaksKata(w.renderedConfig(pool.Spec.Configuration.Name))
	}
	for _, host := range w.hosts {
		if host.inWave && (pool == nil || !w.isGated(w.pools.completed, pool.Spec.Configuration.Name)) {
			host.inWave, w.gate.reached = false, nil
		}
		host.inWave = host.inWave && !isOver
	}
}

// cannotAdopt is true for a new KataConfig that the operator is kept from giving its finalizer.
func (w *World) cannotAdopt(config *kataConfig) bool {
	return config != nil && len(config.Finalizers) == 0 && w.refuses(config)
}

// cannotWritePool is false if only writes of another kind are refused.
func (w *World) cannotWritePool() bool {
	if w.Refuse == nil || w.ourPool() == nil || w.fault.isPending() {
		return w.failing[rolloutQueue]
	}
	return w.refuses(w.ourPool()) || (w.poolWriteFailed && w.failing[rolloutQueue])
}

// forgetNodesThatLeftUnseen drops the nodes of a wave that the operator first meets some time after their deselection.
func (w *World) forgetNodesThatLeftUnseen() {
	for _, host := range w.hosts {
		isUnseen := !host.sentAt.Before(w.gate.lastRest)
		if deselectedUnseen.allows(isUnseen && !host.deselectedAt.IsZero() && host.deselectedAt.Before(w.now())) {
			host.inWave = false
			w.gate.reached = slices.DeleteFunc(w.gate.reached, func(name string) bool { return name == host.Name })
		}
	}
}

// noteRebootsAllowed is called whenever the operator could find that reboots may start.
func (w *World) noteRebootsAllowed() {
	config := w.storedConfig()
	w.gate.forbidden = w.gate.forbidden && config != nil && gatesUpdates(config) && w.forbidsReboots(config)
}

// notePauseByHand follows a person who pauses or resumes kata-oc.
func (w *World) notePauseByHand(pool *mcfgv1.MachineConfigPool, paused bool) {
	looksLikeOurs := pauseIsUnseen.allows(w.gate.pauseWasLifted)
	w.gate.pauseWasLifted = !paused && w.pausedByAdmin != pool.UID
	w.pausedByAdmin, w.pausedByRestore, w.gate.outrun = "", "", true
	if paused && !looksLikeOurs {
		w.pausedByAdmin = pool.UID
	}
}

// noteHaltApproved starts the count anew, as the admin has accepted the failures so far.
func (w *World) noteHaltApproved() {
	w.gate.reached = nil
	for _, host := range w.hosts {
		host.inWave = false
		host.onTrial = host.onTrial && !host.mayHaveFailed() && host.isSteadyOn(w.trial.target)
	}
	w.trial.wasProven = false
}

// checkGateOpens judges the end of our pause, if the MCO then starts on more nodes.
func (w *World) checkGateOpens(pool *mcfgv1.MachineConfigPool) {
	config, target := w.Config(), pool.Spec.Configuration.Name
	var left, awaited, failed []string
	reboots := false
	for _, host := range w.members(pool.Name) {
		annotations := host.Node().Annotations
		switch {
		case !isOurConfig(annotations[currentKey]):
		case !host.wasSentTargetOf(pool):
			if w.isGated(annotations[currentKey], target) {
				left = append(left, host.Name)
				reboots = reboots || !w.isSpared(w.renderedConfig(annotations[currentKey]), w.renderedConfig(target))
			}
		case !host.inWave || !host.deselectedAt.IsZero() || host.passedOnConfig == target:
		case host.updating() && !host.degraded() && !host.Record().Phase.Failed():
			awaited = append(awaited, host.Name)
		default:
			failed = append(failed, host.Name)
		}
	}
	if len(left) == 0 {
		return
	}
	w.checkUnpaused("the next wave of kata-oc")
	if reboots {
		w.checkFreeze("the next wave of kata-oc")
		w.checkWindow("the next wave of kata-oc")
	}
	w.checkTrial("the next wave of kata-oc", pool)
	w.promise(awaited == nil, fmt.Sprint("P11: the gate opens while the last wave is under way: ", awaited))
	w.promise(len(failed) <= int(config.Spec.Rollout.MaxFailures), fmt.Sprint("P11: the gate opens with no proof from ", failed))
}

// checkGateAtRest requires that our pause is on the pool just while it has to be.
func (w *World) checkGateAtRest() {
	pool := w.ourPool()
	if pool == nil || w.takingOver() {
		return
	}
	w.promise(w.pausedByAdmin != pool.UID || pool.Spec.Paused, "P4: an admin's pause is lifted")
	left := slices.ContainsFunc(w.members(pool.Name), func(host *Host) bool { return !host.wasSentTargetOf(pool) })
	holdsReboots := w.forbidsReboots(w.Config()) || w.isUnusable(w.Config())
	w.promise(!pool.Spec.Paused || w.pausedByAdmin == pool.UID || left || holdsReboots, "P8: the pool stays paused with no node to update")
}

// awaitsProofOfUpdate is true for a node of a gated wave, until it is Ready on a live report with all its classes.
func (h *Host) awaitsProofOfUpdate() bool {
	justUpdated := evidenceTakesTime.allows(h.w.now().Sub(h.updatedAt) < time.Minute)
	return h.namesOurConfig() && !h.updatedAt.IsZero() && (justUpdated || h.lacksLiveProof())
}

func (h *Host) lacksLiveProof() bool {
	return h.acceptedOn != h.bootID || h.awaitsClass() || h.isMute() || h.hasStuckTest("")
}

// noteFailures is called whenever the operator could count a failure against the pool's target.
func (w *World) noteFailures() {
	for _, host := range w.hosts {
		if host.mayHaveFailed() {
			host.noteFailure()
		}
	}
}

func (h *Host) noteFailure() {
	pool, desired := h.w.ourPool(), h.Node().Annotations[desiredKey]
	switch {
	case pool == nil || !isOurConfig(desired):
	case !breaksKata(h.w.renderedConfig(desired)), haltBlamesRecent.allows(h.w.allRanBadConfig(pool)):
		h.w.gate.failedOnGoodConfig = true
	case breaksKata(h.w.renderedConfig(pool.Spec.Configuration.Name)):
		h.w.gate.failedOnBadConfig = true
	}
}

// allRanBadConfig is true if the pool's update started from a config that had broken Kata already.
// completed misses such a config if a node joins just as the last one gets it.
func (w *World) allRanBadConfig(pool *mcfgv1.MachineConfigPool) bool {
	last := w.pools.completed
	return last != pool.Spec.Configuration.Name && (w.gate.allRanBad || breaksKata(w.renderedConfig(last)))
}

// allRanBadClassSettings is the same for the settings of an additional class.
func (w *World) allRanBadClassSettings(pool *mcfgv1.MachineConfigPool) bool {
	last := w.renderedConfig(w.pools.completed)
	if last == nil || last.Name == pool.Spec.Configuration.Name {
		return false
	}
	for path, settings := range dropInsOf(last) {
		if path != mainSettingsFile && strings.Contains(settings, BadValue) {
			return true
		}
	}
	return false
}

// mayHaveFailed is true on evidence against the config that the node was sent, when its time is up, and when it leaves.
func (h *Host) mayHaveFailed() bool {
	config := h.w.Config()
	if config == nil || !h.namesOurConfig() {
		return false
	}
	evidence := !h.updating() && (h.hasEvidenceAgainstRole() || slices.ContainsFunc(classNames, h.reportFailsFor))
	isReady := h.Record().Phase == katav1.PhaseReady && !h.isMute() && !h.awaitsClass()
	overdue := !isReady && h.w.now().Sub(h.sentAt) >= verifyTimeout(config)
	return evidence || overdue || h.degraded() || !h.deselectedAt.IsZero() || annotationsFull.allows(h.isFull() && h.acceptedOn != h.bootID)
}

func (h *Host) awaitsClass() bool {
	return slices.ContainsFunc(classNames, func(class string) bool {
		phase := h.Class(class).Phase
		return phase == katav1.PhaseVerifying || phase.Failed()
	})
}

func (w *World) mayBeHalted() bool { return w.gate.failedOnBadConfig || w.gate.failedOnGoodConfig }

func (h *Host) isBehindOurPool() bool {
	return h.namesOurConfig() && h.Node().Annotations[currentKey] != h.w.ourPool().Spec.Configuration.Name
}

// waitsForOurPool is true for a node that has yet to join kata-oc, while an update there is unfinished or has yet to begin.
func (w *World) waitsForOurPool(host *Host) bool {
	awaitsUpdate := func(other *Host) bool {
		hasOnlyItsTurn := other != host && other.Has(katav1.EnrolledLabel) && !other.namesOurConfig()
		return hasOnlyItsTurn || other.isBehindOurPool() || (other.namesOurConfig() && (other.updating() || !w.hasWishedFiles(other)))
	}
	return !isOurConfig(host.Node().Annotations[currentKey]) && w.anyHost(awaitsUpdate)
}
