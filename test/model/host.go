package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
)

// Host is a machine. Set its exported fields to break it.
type Host struct {
	w    *World
	Name string
	// Installed is whether Kata's files are on the disk.
	Installed bool
	Reboots   int

	NoKVM, NoInitrd, ExtensionFails, DrainHangs bool
	// TDX and Adaptor are what those two classes need, and NoFirmware breaks the first.
	TDX, Adaptor, NoFirmware bool
	// OldKata keeps Kata's configuration under /usr.
	OldKata bool
	// MainFolder moves the main handler's configuration to a subfolder, and SharesConfig makes kata-gpu read it too.
	MainFolder   string
	SharesConfig bool
	// Override is what the probe says of a later drop-in that wins over katagate's.
	Override string
	// Unreadable makes the probe unable to tell, and ProbeDown stops it.
	Unreadable, ProbeDown bool
	// Full, NoVM, NoIsolation and GuestCrashes are faults that only a boot test finds.
	Full, NoVM, NoIsolation, GuestCrashes bool
	// RuntimeConfig, if set, is the result of the check runtime-config.
	RuntimeConfig katav1.CheckResult
	// ConfigEdits counts changes to the runtime's configuration. Each gives a new digest.
	ConfigEdits int
	// SlowToStop keeps a deleted probe pod terminating.
	SlowToStop bool
	// BootTests counts the test pods that ran to their end.
	BootTests int

	bootID                         string
	down, dead, drifted, badConfig bool
	// drained is set from the end of a drain until the daemon marks the update done.
	drained bool
	// isGuardedByBudget is set while a PodDisruptionBudget allows no eviction of one of the node's pods.
	isGuardedByBudget bool
	budgetChangedAt   time.Time
	// hadTDX is set while TDX is lost.
	hadTDX   bool
	handlers []corev1.NodeRuntimeHandler
	// dropIns is the content of Kata's, by path.
	dropIns map[string]string
	// bootedInto is the config of an update that the daemon has yet to mark done, and bootedImage its layered image.
	bootedInto, bootedImage string
	// firstConfig is what the machine was installed with, until its daemon starts.
	firstConfig string
	hostMemory
}

// hostMemory is what the checks of the promises remember of a machine.
type hostMemory struct {
	roleMemory
	wishMemory
	slipMemory
	rerunMemory
	// failedOn and testedOn are boot IDs: of the last evidence against the host, and of the last boot test that passed.
	failedOn, testedOn string
	// passedOnConfig is the last rendered config under which the probe passed.
	passedOnConfig string
	// These are when the operator added it to the pool, when its probe first passed with Kata
	// installed, and when the MCO last started and finished an update within the pool.
	enrolledAt, firstPassedAt, sentAt, updatedAt time.Time
	// lostHandlerOn and guestFailedOn are the evidence that bears on every class.
	lostHandlerOn, guestFailedOn string
	// hardFailureOn is the last boot with a fault that no time after a boot would cure.
	hardFailureOn string
	labels        [3]labelMemory
	// testedEdits is ConfigEdits as that test found it.
	testedEdits int
	// failedInstall is set from a record of FailedToInstall until its cause is gone.
	failedInstall bool
	// wasCalledFailed is set from such a record until the node is called Ready, or leaves the pool.
	wasCalledFailed bool
	// released is set once the operator has started the node's removal from the pool,
	// and guarded if it took the node to be free of Kata pods.
	released, guarded bool
	// wasFull is set from when the Node's annotations fill up until the operator has seen them freed.
	wasFull bool
	// lostItsPast is set once the Node has lost katagate's annotations, until it is proven again.
	lostItsPast bool
	// inWave is set if Kata worked there when the MCO last started on it, in a gated update.
	inWave bool
	// onTrial is set if that was before the update had its soak and its approval.
	onTrial bool
	// rolledBack is set from a rollback until the node is deselected or a retry is asked for,
	// and wasRolledBack until it is in the pool again.
	rolledBack, wasRolledBack bool
}

// SetRoleByHand gives the node the role, as a person would. If the MCO has been
// handed its removal already, the pods that come from now on are that person's doing.
func (h *Host) SetRoleByHand() {
	h.guarded = h.guarded && h.hasBusyPods()
	if !h.HasRole() {
		h.bootedWithRoleOn = h.bootID
		if h.w.takingOver() {
			h.rebootsAsked += 2 // into the old operator's pool, and out again
		}
	}
	h.Label("kata-oc")
}

// Join adds a node with the given labels: "key=value", or a bare role.
func (w *World) Join(name string, labels ...string) *Host {
	host := &Host{w: w, Name: name}
	w.hosts[name] = host
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name:        name,
		Labels:      map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"},
		Annotations: map[string]string{},
	}}
	for _, label := range labels {
		setLabel(node, label)
	}
	node.Status.NodeInfo = corev1.NodeSystemInfo{Architecture: node.Labels[corev1.LabelArchStable], OSImage: "Red Hat Enterprise Linux CoreOS 9.6"}
	if pool := w.poolOf(node); pool != nil {
		config := pool.Spec.Configuration.Name
		if !maps.EqualFunc(w.rendered, w.renderInputs(), isSameMap) {
			host.rebootsAsked++ // for a config that the MCO has yet to render
		}
		node.Annotations = map[string]string{currentKey: config, desiredKey: config, stateKey: mcd.MachineConfigDaemonStateDone}
		host.Installed = slices.ContainsFunc(pool.Spec.Configuration.Source, func(source corev1.ObjectReference) bool {
			return strings.HasPrefix(source.Name, katav1.ExtensionConfigName)
		})
	}
	if host.Installed {
		host.rebootsAsked++ // its pool may be about to lose the extension
	}
	w.put(node)
	host.boot()
	return host
}

// Workers adds the workers w0, w1 and so on.
func (w *World) Workers(count int, labels ...string) []*Host {
	hosts := make([]*Host, count)
	for i := range hosts {
		hosts[i] = w.Join(fmt.Sprintf("w%d", i), append(labels, "worker")...)
	}
	return hosts
}

// Hosts lists the machines by name.
func (w *World) Hosts() []*Host {
	return slices.SortedFunc(maps.Values(w.hosts), func(a, b *Host) int { return strings.Compare(a.Name, b.Name) })
}

// Leave takes the machine out of the cluster.
func (h *Host) Leave() {
	h.noteFailure() // a node that leaves its wave may count as failed
	for _, pod := range h.pods() {
		h.w.drop(pod)
	}
	h.w.drop(h.Node())
	delete(h.w.hosts, h.Name)
}

// Node is the machine's Node.
func (h *Host) Node() *corev1.Node { return get[*corev1.Node](h.w.live, h.Name) }

// Record is the operator's record of the node, empty if there is none.
func (h *Host) Record() katav1.NodeRecord {
	if kataNode := get[*katav1.KataNode](h.w.live, h.Name); kataNode != nil {
		return kataNode.Status.NodeRecord
	}
	return katav1.NodeRecord{}
}

// State is "Phase/Reason", or "-" for a node without a KataNode.
func (h *Host) State() string {
	if record := h.Record(); record.Phase != "" {
		return string(record.Phase) + "/" + string(record.Reason)
	}
	return "-"
}

// Has reports whether the node has a label.
func (h *Host) Has(label string) bool { return metav1.HasLabel(h.Node().ObjectMeta, label) }

// HasRole reports whether the node has the role kata-oc.
func (h *Host) HasRole() bool { return h.Has(katav1.RoleLabel) }

// Label sets "key=value" or a bare role; with a trailing "-" it removes either.
func (h *Host) Label(label string) {
	before := h.selectedClasses()
	Edit(h.w, h.Name, func(node *corev1.Node) { setLabel(node, label) })
	leavesAClass := !h.selectedClasses().IsSuperset(before)
	if leavesAClass && h.namesOurConfig() && h.w.anyHost((*Host).isBehindOurPool) {
		h.noteFailure() // as for a node that leaves its wave
	}
}

func (h *Host) selectedClasses() sets.Set[string] {
	selected, config := sets.New[string](), h.w.Config()
	for _, class := range classNames {
		if config != nil && h.isSelectedFor(config, class) {
			selected.Insert(class)
		}
	}
	return selected
}

func setLabel(node *corev1.Node, label string) {
	label, remove := strings.CutSuffix(label, "-")
	key, value, isPair := strings.Cut(label, "=")
	if !isPair {
		key = rolePrefix + key
	}
	if node.Labels[key] = value; remove {
		delete(node.Labels, key)
	}
}

func (h *Host) annotate(key, value string) {
	if h.Node().Annotations[key] != value {
		Edit(h.w, h.Name, func(node *corev1.Node) { node.Annotations[key] = value })
	}
}

// Cordon cordons or uncordons the node.
func (h *Host) Cordon(cordoned bool) {
	Edit(h.w, h.Name, func(node *corev1.Node) { node.Spec.Unschedulable = cordoned })
}

// Reboot takes the machine down until its next step.
func (h *Host) Reboot() {
	h.Reboots++
	h.down = true
	h.postStatus(corev1.ConditionFalse)
}

// PowerOff takes the machine down, or lets it boot again.
func (h *Host) PowerOff(off bool) {
	if h.dead = off; off {
		h.down = true
		h.postStatus(corev1.ConditionUnknown)
	}
}

func (h *Host) boot() {
	next := fmt.Sprintf("boot-%d", h.w.version)
	h.noteBoot(next)
	h.down, h.bootID = false, next
	h.postStatus(corev1.ConditionTrue)
	h.postHandlers()
}

func (h *Host) postStatus(ready corev1.ConditionStatus) {
	Edit(h.w, h.Name, func(node *corev1.Node) {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
		node.Status.NodeInfo.BootID = h.bootID
	})
}

// LoadHandler makes the kubelet list its runtime handlers, with or without Kata's.
// A machine that is down shows that when it has booted.
func (h *Host) LoadHandler(loaded bool) {
	if h.handlers = []corev1.NodeRuntimeHandler{{Name: "runc"}}; loaded {
		h.handlers = append(h.handlers, corev1.NodeRuntimeHandler{Name: "kata"}, corev1.NodeRuntimeHandler{Name: TDX}, corev1.NodeRuntimeHandler{Name: GPU})
	}
	if !h.down {
		h.postHandlers()
	}
}

func (h *Host) postHandlers() {
	if h.handlers != nil {
		Edit(h.w, h.Name, func(node *corev1.Node) { node.Status.RuntimeHandlers = h.handlers })
	}
	if h.lacksHandler() {
		h.failedOn, h.lostHandlerOn, h.hardFailureOn = h.bootID, h.bootID, h.bootID
	}
}

// lacksHandler is false for a kubelet that lists no handlers at all, as older ones do.
func (h *Host) lacksHandler() bool {
	handlers := h.Node().Status.RuntimeHandlers
	return len(handlers) > 0 && !slices.ContainsFunc(handlers, func(handler corev1.NodeRuntimeHandler) bool { return handler.Name == "kata" })
}

// runsKata is the truth that the role stands for, as far as files show it.
func (h *Host) runsKata() bool {
	return h.Installed && !h.NoKVM && !h.lacksInitrd() && h.RuntimeConfig != katav1.CheckFail
}

func (h *Host) failsBootTest() bool { return h.NoVM || h.NoIsolation || h.GuestCrashes }

func (h *Host) lacksInitrd() bool { return h.NoInitrd || h.badConfig || h.hasBadSettings("kata") }
