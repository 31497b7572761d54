package model

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// This file follows what people have asked for: which nodes are selected, since
// when a node is not, and how many reboots all that is worth.

// wish is what people ask of one machine. A change to any part is worth one reboot.
type wish struct {
	inOurPool, inPlace bool
	logLevel, settings string
}

// wishMemory is what the checks remember of the wishes for one machine.
type wishMemory struct {
	wish wish
	// rebootsAsked is how many reboots were asked for and have not happened.
	rebootsAsked int
	// deselectedAt is when the node was first not asked for, and mayLeaveAt when
	// removalDelay ends. Both stay until the operator has seen the node selected again.
	deselectedAt, mayLeaveAt time.Time
	// overstaysSince is when the operator, at rest, first left the role on the deselected node.
	overstaysSince time.Time
}

func (h *Host) isExcluded() bool {
	return metav1.HasAnnotation(h.Node().ObjectMeta, katav1.ExcludeAnnotation)
}

func (h *Host) isSelected(config *kataConfig) bool {
	selector := config.Spec.KataConfigPoolSelector
	meansWorkers := selector == nil && h.w.APIs.MachineConfig
	if meansWorkers && !h.Has(rolePrefix+"worker") && h.w.poolOf(h.Node()) == nil {
		return false
	}
	return matches(selector, h.Node()) && !h.isExcluded()
}

// poolThatGaveKata is nil for a node that does not run the extension.
func (h *Host) poolThatGaveKata() *mcfgv1.MachineConfigPool {
	current := h.Node().Annotations[currentKey]
	for _, pool := range all[*mcfgv1.MachineConfigPool](h.w.live) {
		if h.w.hasExtension(current) && strings.HasPrefix(current, "rendered-"+pool.Name+"-") {
			return pool
		}
	}
	return nil
}

func (w *World) isExternal(config *kataConfig) bool {
	return !w.APIs.MachineConfig || config.Spec.Installer == katav1.InstallerExternal
}

// asksFor reports whether the spec selects the node, and the pool that it is in.
func (w *World) asksFor(config *kataConfig, host *Host) bool {
	if !host.isSelected(config) {
		return false
	}
	pool := w.poolOf(host.Node())
	if pool == nil { // two pools select it, and the MCO leaves it as it is
		pool = host.poolThatGaveKata()
	}
	mayJoinOurPool := pool == nil || pool.Name == "worker" || pool.Name == katav1.PoolName
	return w.isExternal(config) || mayJoinOurPool || w.asksInPlaceFor(config, pool)
}

// asksInPlace reports whether a KataConfig wants the extension on a whole pool.
func (w *World) asksInPlace(config *kataConfig, pool string) bool {
	implied := config.Spec.ExistingPools == nil && pool == "master" && w.impliesMaster(config)
	return implied || slices.Contains(config.Spec.ExistingPools, pool)
}

// impliesMaster goes by the status. Until there is one, a KataConfig has master if it adopts the Kata that was left there.
func (w *World) impliesMaster(config *kataConfig) bool {
	if w.pools.seen == config.UID {
		return w.pools.impliesMaster
	}
	left := get[*mcfgv1.MachineConfig](w.live, katav1.ExtensionConfigName)
	return left != nil && left.Labels[roleKey] == "master"
}

// asksInPlaceFor also counts what a custom pool inherits from worker.
func (w *World) asksInPlaceFor(config *kataConfig, pool *mcfgv1.MachineConfigPool) bool {
	return pool != nil && (w.asksInPlace(config, pool.Name) || (pool.Name != "master" && w.asksInPlace(config, "worker")))
}

// leavesWithWorker is true for a node that must lose the extension with the whole
// pool worker before it can join kata-oc.
func (w *World) leavesWithWorker(config *kataConfig, h *Host) bool {
	pool := w.poolOf(h.Node())
	return pool != nil && pool.Name == "worker" && !h.namesOurConfig() && !w.asksInPlace(config, "worker") &&
		(w.hasExtension(h.Node().Annotations[currentKey]) || w.hasExtension(h.Node().Annotations[desiredKey]))
}

// asksToLeave reports whether a usable spec wants Kata off the node.
func (w *World) asksToLeave(config *kataConfig, host *Host) bool {
	return (!w.asksFor(config, host) || w.leavesWithWorker(config, host)) && !w.isUnusable(config)
}

func isDeleted(config *kataConfig) bool { return config.DeletionTimestamp != nil }

// isKept is true for a KataConfig that goes and leaves the nodes as they are.
func isKept(config *kataConfig) bool {
	return isDeleted(config) && config.Spec.DeletionPolicy == katav1.DeletionKeep
}

func uninstalls(config *kataConfig) bool { return isDeleted(config) && !isKept(config) }

// noteChange follows each change to the cluster, whoever made it. Either object may be nil.
func (w *World) noteChange(before, after object) {
	switch changed := cmp.Or(after, before).(type) {
	case *corev1.Node:
		if host := w.hosts[changed.Name]; host != nil && after != nil {
			w.noteWish(host)
			w.noteFewestWithKata(host)
		}
	case *corev1.Pod:
		if before != nil {
			remaining, _ := after.(*corev1.Pod)
			w.notePodChange(before.(*corev1.Pod), remaining)
		}
	case *kataConfig:
		if before != nil && uninstalls(changed) {
			w.noteEditInUninstall(before.(*kataConfig), changed)
		}
		for _, host := range w.hosts {
			w.noteWish(host)
		}
	case *mcfgv1.MachineConfig:
		if changed.Labels[roleKey] != "" && !isOurSource(changed.Name) {
			w.askForReboots(1)
		}
		isDeletedByHand := after == nil && !w.inPass
		if addOnIsNotKept.allows(isDeletedByHand && bytes.Contains(changed.Spec.Config.Raw, []byte(addOnPath))) {
			w.askForReboots(1)
		}
		if fixIsTried.allows(changed.Name == BadConfigName && after == nil) {
			w.gate.reached = nil
		}
		if removalByHand.allows(isDeletedByHand && changed.Labels[roleKey] != katav1.PoolName && isOurSource(changed.Name)) {
			w.noteRemovalByHand(changed.Labels[roleKey])
		}
	}
}

// noteEditInUninstall counts an edit that reverts an unfinished update, for the nodes that the update has reached.
func (w *World) noteEditInUninstall(before, after *kataConfig) {
	completed := w.renderedConfig(w.pools.completed)
	isRevert := completed != nil && returnsTo(completed, &before.Spec, &after.Spec)
	for _, host := range w.hosts {
		desired := host.Node().Annotations[desiredKey]
		isReached := isOurConfig(desired) && desired != w.pools.completed
		if revertInDeletion.allows(isReached && isRevert) {
			host.rebootsAsked++
		}
	}
}

// dropsWishedConfig reports whether the way between two rendered configs takes away all settings, or the log level, although the spec has some.
func (w *World) dropsWishedConfig(from, to string) bool {
	config, before, after := w.Config(), w.renderedConfig(from), w.renderedConfig(to)
	if config == nil || before == nil || after == nil {
		return false
	}
	hasSettings := slices.ContainsFunc(slices.Collect(maps.Values(settingsByClass(&config.Spec))), func(settings string) bool { return settings != "" })
	dropsSettings := len(dropInsOf(before)) > 0 && len(dropInsOf(after)) == 0
	dropsLevel := otherFilesOf(before.Spec.Config.Raw) != "" && otherFilesOf(after.Spec.Config.Raw) == ""
	return (hasSettings && dropsSettings) || (config.Spec.LogLevel != "" && dropsLevel)
}

// returnsTo reports whether an edit sets the log level, or the settings of some class, to what a rendered config has.
func returnsTo(config *mcfgv1.MachineConfig, before, after *katav1.KataConfigSpec) bool {
	hasLevel := otherFilesOf(config.Spec.Config.Raw) == otherFilesOf(logLevelFile(after.LogLevel))
	if before.LogLevel != after.LogLevel && hasLevel {
		return true
	}
	dropIns := slices.Collect(maps.Values(dropInsOf(config)))
	last, next := settingsByClass(before), settingsByClass(after)
	return slices.ContainsFunc(append([]string{"kata"}, classNames...), func(class string) bool {
		return last[class] != next[class] && (next[class] == "" || slices.Contains(dropIns, next[class]))
	})
}

func settingsByClass(spec *katav1.KataConfigSpec) map[string]string {
	settings := map[string]string{"kata": spec.RuntimeClass.Settings}
	for _, class := range spec.AdditionalClasses {
		settings[class.Name] = class.Settings
	}
	return settings
}

func (w *World) askForReboots(count int) {
	for _, host := range w.hosts {
		host.rebootsAsked += count
	}
}

func (w *World) noteWish(host *Host) {
	config := w.storedConfig()
	if config == nil {
		return
	}
	if isKept(config) { // the selection stays, but an edit may still be the fix of an update
		asked := w.wishOf(config, host)
		asked.inOurPool, asked.inPlace = host.wish.inOurPool, host.wish.inPlace
		if !w.isUnusable(config) {
			host.askFor(asked)
		}
		return
	}
	host.noteTimeout(config)
	switch {
	case uninstalls(config):
		host.mayLeaveAfter(0)
		host.askFor(wish{})
	case !w.isUnusable(config):
		if w.asksToLeave(config, host) {
			host.mayLeaveAfter(removalDelay(config))
		} else {
			host.overstaysSince = time.Time{} // the next deselection has a delay of its own
		}
		host.noteDroppedClasses(config)
		host.askFor(w.wishOf(config, host))
	}
}

func (w *World) wishOf(config *kataConfig, host *Host) wish {
	asked := wish{inPlace: w.asksInPlaceFor(config, w.poolOf(host.Node())), logLevel: config.Spec.LogLevel, settings: config.Spec.RuntimeClass.Settings}
	asked.inOurPool = !asked.inPlace && w.asksFor(config, host)
	for _, class := range config.Spec.AdditionalClasses {
		if class.Settings != "" {
			asked.settings += class.Name + class.Settings
		}
	}
	return asked
}

func (h *Host) askFor(next wish) {
	last := h.wish
	for _, differs := range []bool{last.inOurPool != next.inOurPool, last.inPlace != next.inPlace, last.logLevel != next.logLevel, last.settings != next.settings} {
		if differs {
			h.rebootsAsked++
		}
	}
	h.wish = next
}

// noteRemovalMayStart is called as the operator writes the node, by any spec that its cache may hold.
func (h *Host) noteRemovalMayStart() {
	w := h.w
	for _, config := range w.configsSeen() {
		isReplaced := w.Config() != nil && config.Generation != w.Config().Generation
		if cacheLags.allows(isReplaced && !isDeleted(config) && w.asksToLeave(config, h)) {
			h.mayLeaveAfter(removalDelay(config))
		}
		needsNoApproval := h.isExcluded() || isDeleted(config) || maxRemovals(config).StrVal == "100%"
		h.isCleared = h.isCleared || removalIsFinal.allows(needsNoApproval && h.mayLoseLabels())
	}
}

func (h *Host) mayLeaveAfter(delay time.Duration) {
	h.deselectedAt = cmp.Or(h.deselectedAt, h.w.now())
	end := h.deselectedAt.Add(delay)
	if h.mayLeaveAt.IsZero() || end.Before(h.mayLeaveAt) {
		h.mayLeaveAt = end
	}
}

// mayLeave reports whether the node has been deselected for removalDelay, or the KataConfig is deleted.
func (h *Host) mayLeave() bool { return !h.mayLeaveAt.IsZero() && !h.w.now().Before(h.mayLeaveAt) }

// mayLoseLabels is mayLeave, or the same by an older spec that the operator's cache still holds.
func (h *Host) mayLoseLabels() bool {
	w := h.w
	cannotBeTimed := annotationsFull.allows(h.wasFull && !h.deselectedAt.IsZero())
	return h.mayLeave() || cannotBeTimed || cacheLags.allows(slices.ContainsFunc(w.configsSeen(), func(config *kataConfig) bool {
		return uninstalls(config) || (w.asksToLeave(config, h) && removalDelay(config) == 0)
	}))
}

// noteSelectionAtRest forgets a deselection once the operator has seen it taken back.
func (h *Host) noteSelectionAtRest(config *kataConfig) {
	w := h.w
	if h.deselectedAt.IsZero() || isDeleted(config) || w.isUnusable(config) || w.asksToLeave(config, h) {
		return
	}
	if !removalIsFinal.allows(h.Record().Phase.Leaving()) && !annotationsFull.allows(h.isFull()) {
		h.deselectedAt, h.mayLeaveAt, h.isCleared = time.Time{}, time.Time{}, false
	}
}

// checkReboot judges a reboot that the MCO starts.
func (w *World) checkReboot(host *Host) {
	host.rebootsAsked--
	if w.ownsItsNames && host.rebootsAsked < 0 {
		annotations := host.Node().Annotations
		w.promise(false, fmt.Sprintf("P3: %s reboots more often than was asked for, from %s to %s", host.Name, annotations[currentKey], annotations[desiredKey]))
	}
}

// forgetSpareReboots ends the account of a cluster in which all that was asked for
// is done. Several wishes often cost one reboot, and the rest must not pay for a later fault.
func (w *World) forgetSpareReboots() {
	config := w.Config()
	unfinished := func(host *Host) bool {
		pool, current := w.poolOf(host.Node()), host.Node().Annotations[currentKey]
		if pool == nil || !host.done() || current != pool.Spec.Configuration.Name {
			return true
		}
		wantsKata := host.wish.inPlace || (host.wish.inOurPool && host.fit())
		return w.hasExtension(current) != wantsKata || (isOurConfig(current) && !w.hasWishedFiles(host))
	}
	if isDeleted(config) || w.isUnusable(config) || config.Status.Condition(katav1.ConditionInProgress).IsTrue() || w.anyHost(unfinished) {
		return
	}
	for _, host := range w.hosts {
		host.rebootsAsked = min(host.rebootsAsked, 0)
	}
}

// hasWishedFiles reports whether the machine runs with the spec's logLevel and settings.
func (w *World) hasWishedFiles(host *Host) bool {
	spec := w.Config().Spec
	current := get[*mcfgv1.MachineConfig](w.live, host.Node().Annotations[currentKey])
	hasLevel := current != nil && strings.Contains(string(current.Spec.Config.Raw), "log_level") == (spec.LogLevel != "")
	lacksSettings := func(class katav1.AdditionalClass) bool { return host.Settings(class.Name) != class.Settings }
	keepsDroppedSettings := func(name string) bool {
		isListed := slices.ContainsFunc(spec.AdditionalClasses, func(class katav1.AdditionalClass) bool { return class.Name == name })
		return !isListed && host.Settings(name) != "" && host.settingsFile(name) != host.settingsFile("kata")
	}
	hasClassSettings := !slices.ContainsFunc(spec.AdditionalClasses, lacksSettings) && !slices.ContainsFunc(classNames, keepsDroppedSettings)
	return hasLevel && host.Settings("kata") == spec.RuntimeClass.Settings && hasClassSettings
}
