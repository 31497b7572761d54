package model

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	katav1 "github.com/katagate/katagate/api/v1"
)

// masterPrefix starts the names of a compact cluster's first nodes.
const masterPrefix = "m"

// history draws one run: a fleet, and what befalls it.
type history struct {
	*World
	t     *dice
	steps []step
	pods  int
	// external is set if another tool installs Kata.
	external bool
	// wholePool is what existingPools may name.
	wholePool      string
	acceptsHazards bool
	// readsOnlyFiles turns the boot test off in each spec.
	readsOnlyFiles bool
	// classes is what each spec says of classes and settings.
	classes string
}

// RunHistory lets random things happen to a random cluster, in a random order,
// and then stops the faults and checks that all ends well.
func RunHistory(t *rapid.T) { newHistory(t).run() }

// RunLayeredHistory is RunHistory in a cluster that builds an image for each config of kata-oc.
func RunLayeredHistory(t *rapid.T) { newHistory(t).layered().run() }

func (h *history) layered() *history {
	if h.APIs.MachineConfig {
		h.APIs.Layering, h.SparesSettings = true, false // a new image always costs a reboot
		h.BuildImages("stock")
	}
	return h
}

func (h *history) run() {
	t := h.t
	h.start()
	if pick(t, "Kata is in use", false, true) {
		h.startKataPod()
	}

	events := h.events()
	names := slices.Sorted(maps.Keys(events))
	moves := h.moves()
	moveNames := slices.Sorted(maps.Keys(moves))
	for _, step := range h.steps {
		t.play(step, func() {
			events[pick(t, "event", names...)]()
			for range step.Moves {
				moves[pick(t, "move", moveNames...)]()
			}
		})
	}
	if pick(t, "the faults last", false, true) {
		h.linger()
	}
	h.heal()
	h.checkSettled()
	if pick(t, "one more edit", false, true) {
		h.editAsForecast()
	}
	h.DeleteConfig()
	h.RunAsForecast()
	h.promise(len(h.Leftovers()) == 0, fmt.Sprint("P9: the deletion leaves ", h.Leftovers()))
}

func newHistory(source *rapid.T) *history {
	t, steps := &dice{T: source}, anySteps.Draw(source, "steps")
	cluster := pick(t, "cluster", "OpenShift", "OpenShift", "OpenShift", "OpenShift", "OpenShift", "compact", "External", "Kubernetes")
	h := &history{t: t, steps: steps, external: cluster == "External" || cluster == "Kubernetes"}
	if cluster == "Kubernetes" {
		h.World = NewKubernetes(t)
	} else {
		h.World = New(t)
		h.AddPool("infra")
		h.giveItAPast()
	}
	h.ownsItsNames = true
	h.readsOnlyFiles = pick(t, "the boot test is off", false, false, true)
	h.SparesSettings = pick(t, "a policy spares settings a reboot", false, true)
	if pick(t, "classes from the start", false, true) {
		h.drawClasses()
	}
	h.Watched = pick(t, "watched namespace", "", "elsewhere")
	prefix, most := "n", 5
	if cluster == "compact" {
		prefix, most = masterPrefix, 3
	}
	for i := range t.between("nodes", 1, most) {
		h.join(fmt.Sprint(prefix, i))
	}
	return h
}

func (h *history) start() {
	start := pick(h.t, "start", "new", "rolling", "installed", "installed", "halted", "old operator", "in stages", "updating", "updating", "updating", "widened", "under a budget")
	if start == "old operator" && !h.external && !h.isCompact() {
		h.inheritFleet()
		h.editSpec()
		return
	}
	if start == "halted" && !h.external {
		h.haltRollout()
		return
	}
	inOurPool := map[string]func(){"in stages": h.startInStages, "widened": h.widenStages, "under a budget": h.startUnderBudget, "updating": h.startUpdating}
	if inOurPool[start] != nil && !h.external && !h.isCompact() {
		inOurPool[start]()
		return
	}
	h.apply(pick(h.t, "first spec", "", "", "", "rollout: {maxUnavailable: 2}", h.inPlace(), h.fleetRollout()))
	switch start {
	case "rolling":
		h.Run(7 * tick)
	case "installed", "halted":
		h.RunAsForecast()
	}
}

func (h *history) isCompact() bool { return h.Hosts()[0].Has(rolePrefix + "master") }

// haltRollout leaves a node that failed, and one that only the halt holds back.
func (h *history) haltRollout() {
	h.apply("rollout: {maxUnavailable: 2}")
	h.Run(30 * tick)
	h.Join("failing", "worker", "kata=true").NoInitrd = true
	h.Run(15 * time.Minute)
	h.Join("held", "worker", "kata=true")
}

// apply keeps the installer, which cannot be changed.
func (h *history) apply(spec string) {
	if h.acceptsHazards {
		spec = acceptAll + spec
	}
	if h.readsOnlyFiles {
		spec = "probe: {bootSandbox: false}, " + spec
	}
	if h.external && h.APIs.MachineConfig {
		spec = "installer: External, " + spec
	}
	h.Apply(h.classes + spec)
}

func (h *history) inPlace() string {
	if h.external {
		return ""
	}
	return "existingPools: [" + h.wholePool + "]"
}

func (h *history) join(name string) {
	kinds := []string{"worker kata=true", "worker", "worker kata=true", "worker kata=true infra", "worker kata=true kubernetes.io/arch=arm64"}
	if strings.HasPrefix(name, masterPrefix) {
		kinds = []string{"master worker kata=true", "master worker"}
	}
	host := h.Join(name, strings.Fields(pick(h.t, name, kinds...))...)
	host.Label(fmt.Sprint("rack=", name[len(name)-1]%2))
	if name == canary {
		host.Label(canaryLabel)
	}
	host.TDX = pick(h.t, name+" has TDX", true, false)
	if h.external {
		host.Installed = pick(h.t, name+" has Kata", true, true, false)
	}
	switch pick(h.t, name+"'s fault", "", "", "", "", "", "no KVM", "no initrd", "extension fails", "no VM") {
	case "no VM":
		host.NoVM = true
	case "no KVM":
		host.NoKVM = true
	case "no initrd":
		host.NoInitrd = true
	case "extension fails":
		host.ExtensionFails = true
	}
}

func (h *history) inheritFleet() {
	for _, host := range h.Hosts() {
		if host.Has("kata") && !host.Has(rolePrefix+"infra") && host.Node().Status.NodeInfo.Architecture == "amd64" {
			host.Label("kata-oc")
		}
	}
	h.OldOperator(katav1.PoolName, &metav1.LabelSelector{MatchLabels: map[string]string{katav1.RoleLabel: ""}})
	h.reshapeOldInstall()
	for range h.t.between("the old operator's head start", 0, 20) {
		h.Step()
	}
}

func (h *history) editSpec() {
	const everyNode, labelled = "{}", "{matchLabels: {kata: 'true'}}"
	parts := []string{
		"kataConfigPoolSelector: " + pick(h.t, "selector", everyNode, labelled, everyNode, labelled, everyNode, labelled, "{matchLabels: {kata: 'not a label value'}}"),
		pick(h.t, "rollout", "", "", "", "", "rollout: {removalDelay: 0s, maxRemovals: 100%}", "rollout: {maxUnavailable: 2, maxFailures: 1, removalDelay: 1m}",
			"rollout: {maxUnavailable: 50%, kataPods: Drain}", "rollout: {paused: true}", "rollout: {windows: [{start: '13:00', end: '14:00'}]}", h.fleetRollout(), h.fleetRollout(),
			"rollout: {"+h.freeze()+"}"),
		pick(h.t, "other", "", "", "", "logLevel: debug", h.inPlace(), "enablePeerPods: true", "deletionPolicy: Keep"),
	}
	h.apply(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "))
}

// moves run the parties in any order, each on caches of any age.
func (h *history) moves() map[string]func() {
	moves := map[string]func(){
		"a step":                       func() { h.Step() },
		"a minute":                     func() { h.runAndCheck(time.Minute) },
		"six minutes":                  func() { h.runAndCheck(6 * time.Minute) },
		"one node is reconciled":       h.onHost((*Host).Reconcile),
		"the due nodes are reconciled": h.reconcileNodes,
		"the operator runs":            h.Operate,
		"the MCO renders":              h.render,
		"the MCO assigns":              h.assign,
		"the scheduler binds":          h.schedule,
		"others' caches catch up":      h.catchUp,
		"a daemon runs":                h.onHost((*Host).runDaemon),
		"a node's pods run":            h.onHost((*Host).runPods),
	}
	for _, request := range passes {
		moves["the pass "+string(request)] = func() { h.Pass(request) }
	}
	for _, o := range []object{&corev1.Node{}, &katav1.KataNode{}, &kataConfig{}, &corev1.Pod{}, &mcfgv1.MachineConfigPool{}, &mcfgv1.MachineConfig{}} {
		kind := reflect.TypeOf(o)
		moves["the cache gets each "+kind.Elem().Name()] = func() { h.deliver(kind) }
	}
	return moves
}

// runAndCheck reports whether the cluster came to rest with nothing in the operator's way.
func (h *history) runAndCheck(d time.Duration) bool {
	mayEndOnAFault := h.fault.isPending()
	if h.Refuse != nil {
		d = min(d, time.Minute) // more retries would show nothing new, and cost most of a history's time
	}
	if h.Run(d); mayEndOnAFault {
		return false
	}
	h.checkRolesAtRest()
	if writesAreRefused.allows(h.Refuse != nil || len(h.failing) > 0) || h.Step() || h.Config() == nil {
		return false
	}
	h.checkStatusAtRest()
	return true
}

// linger leaves the faults in place until every timer has run out.
func (h *history) linger() {
	h.fault, h.race = fault{}, race{}
	h.runAndCheck(time.Minute)
	h.CheckNoWriteLoop()
	h.Refuse = nil
	if !h.runAndCheck(6 * time.Minute) {
		return
	}
	h.CheckNoWriteLoop()
	states, progress := h.States(), h.progress()
	h.advance(5 * time.Minute) // by when a new step of an update is on record
	h.Operate()
	h.advance(61 * time.Minute)
	if !h.runAndCheck(time.Minute) {
		return
	}
	h.checkNothingIsOverdue(states, progress)
	h.Run(standstill - time.Hour)
	if h.runAndCheck(time.Minute) && slices.Equal(progress, h.progress()) {
		h.checkStandstill()
	}
}

func (h *history) newPodName() string {
	h.pods++
	return fmt.Sprint("pod", h.pods)
}

func (h *history) startKataPod() {
	h.StartPod(h.newPodName(), "kata", nil)
	h.schedule()
}

func (h *history) endKataPods() {
	for _, pod := range h.userPods() {
		h.drop(pod)
	}
}

// heal stops every fault, lets a deletion finish, and asks for Kata on kata=true.
func (h *history) heal() {
	h.fault, h.race, h.Refuse, h.acceptsHazards = fault{}, race{}, nil, true
	h.classes = strings.ReplaceAll(h.classes, badSettings, goodSettings)
	if h.anyHost(func(host *Host) bool { return host.Has(rolePrefix + "master") }) { // settings would hold the install there
		h.classes = ""
	}
	h.endKataPods()
	h.RevertBadConfig()
	for _, pool := range all[*mcfgv1.MachineConfigPool](h.live) {
		if pool.Name != katav1.PoolName || h.pausedByAdmin == pool.UID { // katagate must lift its own pause
			h.PausePool(pool.Name, false)
		}
	}
	for _, host := range h.Hosts() {
		host.NoInitrd, host.NoFirmware, host.ExtensionFails, host.ProbeDown, host.Unreadable = false, false, false, false, false
		host.Full, host.NoVM, host.NoIsolation, host.GuestCrashes, host.DrainHangs = false, false, false, false, false
		if host.handlers != nil {
			host.LoadHandler(true)
		}
		host.TDX, host.hadTDX = host.TDX || host.hadTDX, false
		host.GuardWithBudget(false)
		host.FillAnnotations(false)
		host.Drift(false)
		host.StartDaemon()
		host.PowerOff(false)
		host.Cordon(false)
		host.Exclude(false)
		host.Label(noGPULabel + "=-")
	}
	for range 3 {
		for _, host := range h.Hosts() {
			host.Installed = host.Installed || h.external
			host.Retry()
		}
		h.apply(selectsKata)
		h.Run(time.Minute)
		if h.awaitsRemovalApproval() || h.isHaltedByDepartedNodes() || h.isHaltedOnAnOlderChange() {
			h.Approve()
		}
		h.Run(2 * time.Hour)
		// The old operator, or an existing pool, may have brought the extension to a
		// node that cannot run it. That takes a person.
		for _, host := range h.Hosts() {
			if record := host.Record(); !host.fit() && (record.Phase.Failed() || (host.degraded() && record.Reason == katav1.ReasonStalled)) {
				host.Leave()
			}
		}
	}
}

func (h *history) awaitsRemovalApproval() bool {
	return h.anyHost(func(host *Host) bool { return host.Record().Reason == katav1.ReasonMassRemoval })
}

// isHaltedByDepartedNodes reports a halt that no repair lifts: a failed node's
// removal does not clear the config that it failed on.
func (h *history) isHaltedByDepartedNodes() bool {
	config := h.Config()
	if config == nil {
		return false
	}
	halt := config.Status.Condition(katav1.ConditionDegraded)
	namesAMember := h.anyHost(func(host *Host) bool { return host.namesOurConfig() && strings.HasSuffix(halt.NextStep, " "+host.Name) })
	return halt.Reason == katav1.ReasonUpdateHalted && (!namesAMember || strings.Contains(halt.Message, "left the pool, the selection or a class"))
}

// isHaltedOnAnOlderChange reports a halt that the revert does not lift, as it blames a later change.
func (h *history) isHaltedOnAnOlderChange() bool {
	pool := h.ourPool()
	isHalted := h.Config() != nil && h.Config().Status.Condition(katav1.ConditionDegraded).Reason == katav1.ReasonUpdateHalted
	return isHalted && pool != nil && haltBlamesRecent.allows(h.allRanBadConfig(pool) || h.allRanBadClassSettings(pool))
}

func (h *Host) fit() bool { return !h.NoKVM && h.Node().Status.NodeInfo.Architecture == "amd64" }

func (h *history) checkSettled() {
	for _, host := range h.Hosts() {
		wanted := h.asksFor(h.Config(), host) && (host.fit() || (h.external && !host.NoKVM))
		h.promise(host.HasRole() == wanted, "P8: "+host.Name+" does not end as the spec asks")
		h.checkClassesSettled(host)
	}
	h.promise(!h.Config().Status.Condition(katav1.ConditionInProgress).IsTrue(), "P8: the rollout does not finish")
	h.checkStatusAtRest()
	before := h.Writes
	h.Restart()
	h.Run(24 * time.Hour)
	h.promise(h.Writes == before, "P8: a settled cluster is written to")
}
