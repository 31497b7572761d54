package model

import (
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
)

func (w *World) checkEnrolment(host *Host) {
	config, pool := w.Config(), get[*mcfgv1.MachineConfigPool](w.live, katav1.PoolName)
	w.promise(host.fit() || host.isSelectedFor(config, Remote), "P3: "+host.Name+" cannot run Kata and is enrolled")
	w.promise(config.DeletionTimestamp == nil && host.isSelected(config), "P6: "+host.Name+" is enrolled unselected")
	w.promise(w.hasExtension(pool.Spec.Configuration.Name), "P3: "+host.Name+" is enrolled before the pool has the extension")
	isOpenedForIt := w.maySkipTheQueue(host) && len(config.Spec.Rollout.Windows) > 0 && w.pausedByAdmin != pool.UID
	w.promise(!pool.Spec.Paused || isOpenedForIt || decisionsRace.allows(w.raced() && w.pausedByAdmin == pool.UID), "P4: "+host.Name+" is enrolled into a paused pool")
	w.checkBudget(host)
	w.checkRoom(host, pool)
	w.checkHalt(host)
	w.checkKubeletSettings(host)
	w.checkOrder(host)
	w.checkTrial(host.Name, pool)
	w.promise(!host.rolledBack, "P3: "+host.Name+" was rolled back, and is tried again unasked")
}

// checkHalt goes by the failures that were ever recorded and whose cause is still there.
func (w *World) checkHalt(next *Host) {
	spec, failed := w.Config().Spec, 0
	for _, host := range w.hosts {
		if (host.rolledBack || (host.failedInstall && host.cannotInstall() && host.Has(katav1.EnrolledLabel))) && host.isSelected(w.Config()) {
			failed++
		}
	}
	w.promise(failed <= int(spec.Rollout.MaxFailures), "P4: "+next.Name+" is started although more installs have failed than maxFailures allows")
}

func (h *Host) cannotInstall() bool { return h.lacksInitrd() || (h.ExtensionFails && !h.Installed) }

// checkRoom requires that the pool which is to update the node is not blocked. The
// reboot would otherwise come at a time that nobody chose.
func (w *World) checkRoom(next *Host, pool *mcfgv1.MachineConfigPool) {
	if pool == nil {
		return
	}
	members, blockers := w.members(pool.Name), 0
	for _, host := range members {
		if !host.available() && !host.updating() {
			blockers++
		}
	}
	limit, _ := intstr.GetScaledValueFromIntOrPercent(pool.Spec.MaxUnavailable, len(members)+1, false)
	w.promise(blockers < max(limit, 1) || decisionsRace.allows(w.raced()), "P4: "+next.Name+" is sent to the pool "+pool.Name+", in which the MCO will start no update")
}

// poolMemory holds what no status can be trusted to keep.
type poolMemory struct {
	// seen is the KataConfig whose first status was last stored, and impliesMaster
	// what that status said.
	seen          types.UID
	impliesMaster bool
	// removing names the existing pools whose MachineConfig the operator has deleted.
	removing []string
	// kept is the last KataConfig that the operator wrote to while it went with Keep.
	kept types.UID
	// ourChange is the rendered config of kata-oc that brings the last new logLevel or settings.
	ourChange string
	// completed is the last target of kata-oc that all its members ran. The pool's status can be older.
	completed string
}

func (m *poolMemory) noteFirstSight(config *kataConfig) {
	if m.seen != config.UID && config.Status.Installer != "" {
		m.seen, m.impliesMaster = config.UID, slices.Contains(config.Status.ImpliedPools, "master")
	}
}

// checkPermitted requires that the admin allows reboots now.
func (w *World) checkPermitted(subject string) {
	w.checkUnpaused(subject)
	w.checkFreeze(subject)
	w.checkWindow(subject)
}

func (w *World) checkUnpaused(subject string) {
	config := w.Config()
	w.promise(!w.isUnusable(config) || config.DeletionTimestamp != nil, "P6: "+subject+" is handed over on an unusable spec")
	w.promise(!config.Spec.Rollout.Paused, "P4: "+subject+" is handed over while paused")
}

func (w *World) checkWindow(subject string) {
	w.promise(!w.isOutsideWindow(w.Config()), "P4: "+subject+" is handed over outside the window")
}

// isOutsideWindow knows the histories' one window, from 13:00 to 14:00. The stories check others.
func (w *World) isOutsideWindow(config *kataConfig) bool {
	windows := config.Spec.Rollout.Windows
	return len(windows) > 0 && windows[0].Start == "13:00" && w.now().Hour() != 13
}

func (w *World) checkFreeze(subject string) {
	w.promise(!w.isFrozen(w.Config()), "P4: "+subject+" is handed over in a freeze")
}

func (w *World) isFrozen(config *kataConfig) bool { return w.wasFrozenSince(config, w.now()) }

// wasFrozenSince reports whether a freeze has lasted at any moment from then until now.
func (w *World) wasFrozenSince(config *kataConfig, then time.Time) bool {
	return slices.ContainsFunc(config.Spec.Rollout.Freezes, func(freeze katav1.Freeze) bool {
		start, end := spanOf(freeze)
		return !w.now().Before(start) && then.Before(end)
	})
}

// spanOf gives the zero time for one that cannot be read.
func spanOf(freeze katav1.Freeze) (start, end time.Time) {
	start, _ = time.Parse(time.RFC3339, freeze.Start)
	end, _ = time.Parse(time.RFC3339, freeze.End)
	return start, end
}

func isMalformed(freeze katav1.Freeze) bool {
	start, end := spanOf(freeze)
	return start.IsZero() || !end.After(start)
}

func (w *World) forbidsReboots(config *kataConfig) bool {
	return config.Spec.Rollout.Paused || w.isOutsideWindow(config) || w.isFrozen(config)
}

func (w *World) members(pool string) []*Host {
	return slices.DeleteFunc(w.Hosts(), func(host *Host) bool {
		home := w.poolOf(host.Node())
		return home == nil || home.Name != pool
	})
}

// checkWholePool judges giving an existing pool the extension, or taking it away.
func (w *World) checkWholePool(name string, adds bool) {
	members := w.members(name)
	if name == "worker" {
		members = append(members, w.members("infra")...) // which inherits
	}
	if name == katav1.PoolName || len(members) == 0 {
		return
	}
	hasKata := slices.ContainsFunc(members, func(host *Host) bool { return w.hasExtension(host.Node().Annotations[currentKey]) })
	config := w.Config()
	if adds {
		isRestored := selectionStays.allows(w.isUnusable(config) && w.isGettingExtension(name))
		w.promise(w.asksInPlace(config, name) || w.pools.seen != config.UID || hasKata || isRestored, "P3: the pool "+name+" is given the extension unasked")
	} else {
		w.promise(!w.asksInPlace(config, name) || config.DeletionTimestamp != nil, "P3: the pool "+name+" loses the extension unasked")
	}
	wasRemoving := slices.Contains(w.pools.removing, name)
	if w.pools.removing = slices.DeleteFunc(w.pools.removing, func(each string) bool { return each == name }); !adds {
		w.pools.removing = append(w.pools.removing, name)
	}
	switch {
	case adds && hasKata && wasRemoving:
		w.checkPermitted("the pool " + name + ", which was losing the extension,")
	case adds && !hasKata && !w.hasExtension(get[*mcfgv1.MachineConfigPool](w.live, name).Spec.Configuration.Name): // else it is a repair
		w.checkPermitted("the pool " + name)
		for _, host := range members {
			w.promise(host.Node().Status.NodeInfo.Architecture == "amd64", "P3: "+host.Name+" cannot take the extension, and its pool is given it")
			if host.isSelected(config) && host.fit() {
				w.checkApproval(host, "the pool of "+host.Name)
				w.promise(!host.lacksApproval, "P4: the pool of "+host.Name+" starts on an approval from before the edit that added it")
			}
		}
	case !adds && hasKata:
		w.checkPermitted("the pool " + name)
		for _, host := range members {
			w.promise(!host.hasBusyPods() || !host.Installed || w.drainsKataPods(), "P5: the pool of "+host.Name+" loses the extension under a Kata pod")
		}
	}
}

// isGettingExtension reports whether the MCO has rendered the extension for a pool, or has sent it to one of its nodes.
func (w *World) isGettingExtension(pool string) bool {
	wasSent := func(host *Host) bool { return w.hasExtension(host.Node().Annotations[desiredKey]) }
	return w.hasExtension(get[*mcfgv1.MachineConfigPool](w.live, pool).Spec.Configuration.Name) || slices.ContainsFunc(w.members(pool), wasSent)
}

func (w *World) hasExtension(rendered string) bool {
	config := get[*mcfgv1.MachineConfig](w.live, rendered)
	return config != nil && len(config.Spec.Extensions) > 0
}

// checkLogLevel judges a write of the pool's level. None is CRI-O's default.
func (w *World) checkLogLevel(level string) {
	w.checkNewContent("logLevel", func(config *mcfgv1.MachineConfig) bool {
		return otherFilesOf(config.Spec.Config.Raw) == otherFilesOf(logLevelFile(level))
	})
}

// checkNewContent lets a config of ours be written at any time if that starts no node:
// the pool's target has it already, or each node is heading for it, or the pool is paused
// and has had that content before.
func (w *World) checkNewContent(what string, isIn func(*mcfgv1.MachineConfig) bool) {
	pool := w.ourPool()
	if pool == nil {
		return
	}
	lacksIt := func(rendered string) bool {
		config := w.renderedConfig(rendered)
		return config != nil && !isIn(config)
	}
	wouldMove := func(host *Host) bool {
		desired := host.Node().Annotations[desiredKey]
		if !isOurConfig(desired) { // it joins, and reboots once whatever the content
			return lacksIt(w.pools.completed)
		}
		return lacksIt(desired)
	}
	isHeldRevert := pool.Spec.Paused && slices.ContainsFunc(all[*mcfgv1.MachineConfig](w.live), func(config *mcfgv1.MachineConfig) bool {
		return isOurConfig(config.Name) && isIn(config)
	})
	if lacksIt(pool.Spec.Configuration.Name) && slices.ContainsFunc(w.members(pool.Name), wouldMove) && !isHeldRevert {
		w.checkPermitted("the pool, for new " + what + ",")
	}
}

// checkBudget counts the reboots that the MCO has been handed and not finished.
func (w *World) checkBudget(next *Host) {
	w.checkUnpaused(next.Name)
	w.checkFreeze(next.Name)
	if !w.maySkipTheQueue(next) {
		w.checkWindow(next.Name)
	}
	w.promise(next.available(), "P4: "+next.Name+" is handed over although the MCO would not pick it")
	w.checkDrainOrder(next)

	limit := w.Config().Spec.Rollout.MaxUnavailable
	if limit == nil {
		limit = w.pace.ofAdmin(get[*mcfgv1.MachineConfigPool](w.live, katav1.PoolName))
	}
	budget, _ := intstr.GetScaledValueFromIntOrPercent(limit, len(w.hosts), false)
	for _, stage := range w.Config().Spec.Rollout.Stages {
		ofStage, _ := intstr.GetScaledValueFromIntOrPercent(stage.MaxUnavailable, len(w.hosts), false)
		budget = max(budget, ofStage)
	}
	handed := 1
	for _, host := range w.Hosts() {
		annotations, pool := host.Node().Annotations, w.poolOf(host.Node())
		if decisionsRace.allows(slices.Contains(w.race.started, host.Name)) {
			continue
		}
		if host == next || pool == nil || (pool.Name != "worker" && pool.Name != katav1.PoolName) ||
			annotations[stateKey] == mcd.MachineConfigDaemonStateDegraded {
			continue
		}
		if host.isOnTheMove() {
			handed++
		}
	}
	w.promise(handed <= max(budget, 1), "P4: "+next.Name+" is handed over beyond the budget")
}

// checkDrain catches the Kata pod that came between the operator's look and the drain.
func (w *World) checkDrain(host *Host) {
	annotations := host.Node().Annotations
	if isOurConfig(annotations[currentKey]) && !isOurConfig(annotations[desiredKey]) && host.guarded {
		w.promise(!host.hasBusyPods(), "P5: the removal from "+host.Name+" evicts a Kata pod")
	}
	host.guarded = false
}

func (w *World) drainsKataPods() bool {
	return w.Config().Spec.Rollout.KataPods == katav1.KataPodsDrain
}
