package model

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
)

const (
	currentKey = mcd.CurrentMachineConfigAnnotationKey
	desiredKey = mcd.DesiredMachineConfigAnnotationKey
	stateKey   = mcd.MachineConfigDaemonStateAnnotationKey
	roleKey    = mcfgv1.MachineConfigRoleLabelKey
	rolePrefix = "node-role.kubernetes.io/"
)

// AddPool adds a pool that selects the role of its name.
func (w *World) AddPool(name string) {
	w.put(&mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{poolPrefix + name: ""}},
		Spec: mcfgv1.MachineConfigPoolSpec{
			NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{rolePrefix + name: ""}}, MachineConfigSelector: configsOf(name),
		},
	})
	w.render()
}

// configsOf selects a pool's own role, and for a custom pool that of worker too.
func configsOf(pool string) *metav1.LabelSelector {
	roles := []string{pool}
	if pool != "master" && pool != "worker" {
		roles = append(roles, "worker")
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: roleKey, Operator: metav1.LabelSelectorOpIn, Values: roles}}}
}

// AddConfig gives a role an unrelated MachineConfig, which reboots its nodes.
func (w *World) AddConfig(role string) (name string) {
	name = fmt.Sprintf("60-%s-%d", role, w.version)
	w.put(&mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{roleKey: role}},
		Spec:       mcfgv1.MachineConfigSpec{KernelArguments: []string{name}},
	})
	return name
}

// BadConfigName names the MachineConfig of AddBadConfig, and its one kernel argument.
const BadConfigName = "60-bad"

// AddBadConfig gives kata-oc a MachineConfig under which no guest image is built.
func (w *World) AddBadConfig() {
	if get[*mcfgv1.MachineConfig](w.live, BadConfigName) != nil {
		return // applying a file again changes nothing
	}
	w.put(&mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: BadConfigName, Labels: map[string]string{roleKey: katav1.PoolName}},
		Spec:       mcfgv1.MachineConfigSpec{KernelArguments: []string{BadConfigName}},
	})
}

// RevertBadConfig deletes that MachineConfig.
func (w *World) RevertBadConfig() { Delete[*mcfgv1.MachineConfig](w, BadConfigName) }

// PausePool pauses or resumes a pool.
func (w *World) PausePool(name string, paused bool) {
	Edit(w, name, func(pool *mcfgv1.MachineConfigPool) {
		if name == katav1.PoolName && paused != pool.Spec.Paused { // only a change takes the field over
			w.notePauseByHand(pool, paused)
		}
		pool.Spec.Paused = paused
	})
}

// render plays the render and container-runtime-config controllers. As in the
// MCO, equal content renders the same name.
func (w *World) render() {
	w.build() // of the config that was rendered before
	// Most steps change nothing that goes into a config.
	if maps.EqualFunc(w.rendered, w.renderInputs(), isSameMap) {
		return
	}
	defer func() { w.rendered = w.renderInputs() }()
	w.pruneTuning()
	for _, pool := range all[*mcfgv1.MachineConfigPool](w.live) {
		var merged mcfgv1.MachineConfigSpec
		var settings []byte
		sources, addOn := w.kubeletSources(pool), false
		selector, err := metav1.LabelSelectorAsSelector(pool.Spec.MachineConfigSelector)
		if err != nil {
			continue
		}
		for _, config := range all[*mcfgv1.MachineConfig](w.live) {
			if selector.Matches(labels.Set(config.Labels)) {
				merged.Extensions = append(merged.Extensions, config.Spec.Extensions...)
				merged.KernelArguments = append(merged.KernelArguments, config.Spec.KernelArguments...)
				merged.OSImageURL, addOn = cmp.Or(config.Spec.OSImageURL, merged.OSImageURL), addOn || bytes.Contains(config.Spec.Config.Raw, []byte(addOnPath))
				sources = append(sources, corev1.ObjectReference{Name: config.Name})
				if config.Name == katav1.SettingsConfigName {
					settings = config.Spec.Config.Raw
				}
			}
		}
		if config := get[*mcfgv1.ContainerRuntimeConfig](w.live, katav1.ContainerRuntimeConfigName); config != nil &&
			labels.Set(config.Spec.MachineConfigPoolSelector.MatchLabels).Has("pools.operator.machineconfiguration.openshift.io/"+pool.Name) {
			merged.Config.Raw = logLevelFile(config.Spec.ContainerRuntimeConfig.LogLevel)
			sources = append(sources, corev1.ObjectReference{Name: "99-" + pool.Name + "-generated-containerruntime"})
		}
		merged.Config.Raw = joinFiles(merged.Config.Raw, settings)

		next := mcfgv1.MachineConfigPoolStatusConfiguration{Source: sources}
		var conditions []mcfgv1.MachineConfigPoolCondition
		if slices.ContainsFunc(merged.Extensions, func(name string) bool { return !strings.HasSuffix(name, "-containers") }) {
			next = pool.Spec.Configuration
			conditions = []mcfgv1.MachineConfigPoolCondition{{Type: mcfgv1.MachineConfigPoolRenderDegraded, Status: corev1.ConditionTrue, Message: "invalid extensions found"}}
		} else {
			hash := fnv.New32()
			_, _ = fmt.Fprint(hash, merged.Extensions, merged.KernelArguments, string(merged.Config.Raw), merged.OSImageURL, addOn)
			next.Name = fmt.Sprintf("rendered-%s-%x", pool.Name, hash.Sum32())
			if get[*mcfgv1.MachineConfig](w.live, next.Name) == nil {
				w.put(&mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: next.Name}, Spec: merged})
			}
			if pool.Name == katav1.PoolName && next.Name != pool.Spec.Configuration.Name {
				w.noteTarget(pool.Spec.Configuration.Name, w.renderedConfig(next.Name))
			}
		}
		if !reflect.DeepEqual(next, pool.Spec.Configuration) || len(conditions) != len(pool.Status.Conditions) {
			Edit(w, pool.Name, func(pool *mcfgv1.MachineConfigPool) {
				pool.Spec.Configuration, pool.Status.Conditions = next, conditions
			})
		}
	}
}

func (w *World) renderInputs() store {
	inputs := store{}
	for _, o := range []object{(*mcfgv1.MachineConfigPool)(nil), (*mcfgv1.MachineConfig)(nil), (*mcfgv1.ContainerRuntimeConfig)(nil), (*mcfgv1.KubeletConfig)(nil)} {
		inputs[reflect.TypeOf(o)] = w.live[reflect.TypeOf(o)]
	}
	return inputs
}

func logLevelFile(level string) []byte {
	if level == "" {
		return nil
	}
	content := url.PathEscape(fmt.Sprintf("[crio.runtime]\nlog_level = %q", level))
	return fmt.Appendf(nil, `{"storage":{"files":[{"path":"/etc/crio/crio.conf.d/01-ctrcfg-logLevel","contents":{"source":"data:,%s"}}]}}`, content)
}

// collectGarbage deletes a deleted pool's rendered configs.
func (w *World) collectGarbage(deleted object) {
	if _, isPool := deleted.(*mcfgv1.MachineConfigPool); isPool {
		for _, config := range all[*mcfgv1.MachineConfig](w.live) {
			if strings.HasPrefix(config.Name, "rendered-"+deleted.GetName()+"-") {
				w.drop(config)
			}
		}
	}
}

// poolOf resolves a node's labels to its pool, or nil.
func (w *World) poolOf(node object) *mcfgv1.MachineConfigPool {
	var master, worker, custom *mcfgv1.MachineConfigPool
	for _, each := range w.live[reflect.TypeFor[*mcfgv1.MachineConfigPool]()] {
		pool := each.(*mcfgv1.MachineConfigPool)
		switch {
		case !matches(pool.Spec.NodeSelector, node) || node.GetLabels()[corev1.LabelOSStable] == "windows":
		case pool.Name == "master":
			master = pool
		case pool.Name == "worker":
			worker = pool
		case custom != nil:
			return nil
		default:
			custom = pool
		}
	}
	return cmp.Or(master, custom, worker)
}

func matches(selector *metav1.LabelSelector, node object) bool {
	if selector == nil {
		return true
	}
	if len(selector.MatchExpressions) == 0 {
		return labels.ValidatedSetSelector(selector.MatchLabels).Matches(labels.Set(node.GetLabels()))
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(node.GetLabels()))
}

// assign plays the node controller, which takes membership from its cache.
func (w *World) assign() {
	members := map[*mcfgv1.MachineConfigPool][]*Host{}
	for _, host := range w.Hosts() {
		if seen := w.lagging[host.Name]; seen != nil && seen.GetUID() == host.Node().UID {
			pool := w.poolOf(seen)
			members[pool] = append(members[pool], host)
		}
	}
	for _, pool := range all[*mcfgv1.MachineConfigPool](w.live) {
		target := pool.Spec.Configuration.Name
		limit, _ := intstr.GetScaledValueFromIntOrPercent(pool.Spec.MaxUnavailable, len(members[pool]), false)
		capacity := max(limit, 1)
		for _, host := range members[pool] {
			if !host.available() {
				capacity--
			}
		}
		if w.picksBackwards {
			slices.Reverse(members[pool])
		}
		image, isBuilt := w.imageFor(pool)
		mayStart := !pool.Spec.Paused && target != "" && isBuilt
		var started []*Host
		for _, host := range members[pool] {
			if mayStart && capacity > 0 && host.available() && !host.wasSentTargetOf(pool) {
				host.send(target, image)
				started = append(started, host)
				capacity--
			}
		}
		w.checkWave(pool, started)
		if pool.Name == katav1.PoolName {
			w.complete(pool, members[pool])
		}
	}
}

func (h *Host) send(config, image string) {
	Edit(h.w, h.Name, func(node *corev1.Node) {
		node.Annotations[desiredKey] = config
		if node.Annotations[desiredImageKey] != image {
			node.Annotations[desiredImageKey] = image
		}
	})
}

// complete moves the pool's status on to its target. As in the MCO, one unavailable member holds it back.
func (w *World) complete(pool *mcfgv1.MachineConfigPool, members []*Host) {
	target := pool.Spec.Configuration.Name
	isBehind := func(host *Host) bool { return host.Node().Annotations[currentKey] != target }
	if slices.ContainsFunc(members, isBehind) {
		return
	}
	w.pools.completed = target
	isUnavailable := func(host *Host) bool { return !host.available() }
	if pool.Status.Configuration.Name != target && !slices.ContainsFunc(members, isUnavailable) {
		Edit(w, pool.Name, func(pool *mcfgv1.MachineConfigPool) { pool.Status.Configuration = pool.Spec.Configuration })
	}
}

// available is false for a node that uses up its pool's allowance.
func (h *Host) available() bool { return !h.down && !h.Node().Spec.Unschedulable && h.done() }

// done is false, as in the MCO, also for a node that has drifted or has no annotations.
func (h *Host) done() bool {
	annotations := h.Node().Annotations
	return annotations[currentKey] != "" && !h.updating() && annotations[stateKey] == mcd.MachineConfigDaemonStateDone
}

func (h *Host) degraded() bool {
	return h.Node().Annotations[stateKey] == mcd.MachineConfigDaemonStateDegraded
}

func (h *Host) updating() bool {
	annotations := h.Node().Annotations
	return annotations[currentKey] != annotations[desiredKey] || annotations[currentImageKey] != annotations[desiredImageKey]
}

// Drift changes a file that the MCO owns, or puts it back. The daemon degrades a
// drifted node and does nothing more there. It does not look during an update.
func (h *Host) Drift(drifted bool) {
	if h.drifted = drifted && (h.drifted || h.done()); h.drifted {
		h.degrade("content mismatch for file /etc/crio/crio.conf")
	}
}

// JoinWithoutDaemon adds a node on which the machine-config daemon has never run,
// and which so has none of the MCO's annotations.
func (w *World) JoinWithoutDaemon(name string, labels ...string) *Host {
	host := w.Join(name, labels...)
	host.firstConfig = host.Node().Annotations[currentKey]
	Edit(w, name, func(node *corev1.Node) { clear(node.Annotations) })
	return host
}

// StartDaemon ends what JoinWithoutDaemon began.
func (h *Host) StartDaemon() {
	if h.firstConfig != "" {
		h.annotate(currentKey, h.firstConfig)
		h.annotate(desiredKey, h.firstConfig)
		h.annotate(stateKey, mcd.MachineConfigDaemonStateDone)
		h.firstConfig = ""
	}
}

// runDaemon moves the node's machine-config daemon on by one step.
func (h *Host) runDaemon() {
	annotations := h.Node().Annotations
	current := get[*mcfgv1.MachineConfig](h.w.live, annotations[currentKey])
	desired := get[*mcfgv1.MachineConfig](h.w.live, annotations[desiredKey])
	switch {
	case h.dead:
	case h.down:
		h.boot()
	case annotations[currentKey] == "" || h.drifted:
	case h.bootedInto != "":
		if isOurConfig(annotations[currentKey]) {
			h.updatedAt = h.w.now()
		}
		h.annotate(currentKey, h.bootedInto)
		h.annotate(currentImageKey, h.bootedImage)
		h.annotate(stateKey, mcd.MachineConfigDaemonStateDone)
		h.annotate(mcd.DesiredDrainerAnnotationKey, "uncordon-"+h.bootedInto)
		h.annotate(mcd.LastAppliedDrainerAnnotationKey, "uncordon-"+h.bootedInto)
		h.Cordon(false)
		h.bootedInto, h.drained = "", false
	case current == nil || desired == nil:
		h.degrade("a rendered config is missing")
	case current == desired && !h.changesImage():
		if annotations[stateKey] != mcd.MachineConfigDaemonStateDone {
			h.annotate(stateKey, mcd.MachineConfigDaemonStateDone)
			h.Cordon(false)
		}
	case h.w.isSpared(current, desired) && !h.changesImage():
		h.annotate(stateKey, mcd.MachineConfigDaemonStateWorking)
		h.bootedInto, h.dropIns = desired.Name, dropInsOf(desired)
	case annotations[stateKey] == mcd.MachineConfigDaemonStateDone || (h.degraded() && !h.Node().Spec.Unschedulable && !h.refuses(desired)):
		h.annotate(stateKey, mcd.MachineConfigDaemonStateWorking)
		h.annotate(mcd.DesiredDrainerAnnotationKey, "drain-"+desired.Name)
		h.Cordon(true)
	case h.DrainHangs, h.isGuardedByBudget:
	case h.refuses(desired):
		h.degrade("cannot install the extension")
	default:
		h.w.checkReboot(h)
		h.drain()
		h.annotate(stateKey, mcd.MachineConfigDaemonStateWorking)
		h.annotate(mcd.LastAppliedDrainerAnnotationKey, annotations[mcd.DesiredDrainerAnnotationKey])
		h.bootedInto, h.Installed = desired.Name, len(desired.Spec.Extensions) > 0 || desired.Spec.OSImageURL != ""
		h.bootedImage, h.dropIns = annotations[desiredImageKey], dropInsOf(desired)
		h.badConfig = slices.Contains(desired.Spec.KernelArguments, BadConfigName) || isBadImage(h.bootedImage)
		if !h.Installed {
			h.firstPassedAt = time.Time{}
		}
		h.Reboot()
	}
}

func (h *Host) refuses(config *mcfgv1.MachineConfig) bool {
	return len(config.Spec.Extensions) > 0 && (h.ExtensionFails || h.Node().Status.NodeInfo.Architecture == "arm64")
}

func (h *Host) degrade(reason string) {
	h.annotate(stateKey, mcd.MachineConfigDaemonStateDegraded)
	h.annotate(mcd.MachineConfigDaemonReasonAnnotationKey, reason)
}
