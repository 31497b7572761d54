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
	"github.com/katagate/katagate/controllers"
)

// masterPrefix starts the names of a compact cluster's first nodes.
const masterPrefix = "m"

// history draws one run: a fleet, and what befalls it.
type history struct {
	*World
	t    *rapid.T
	pods int
	// external is set if another tool installs Kata.
	external bool
	// wholePool is what existingPools may name.
	wholePool      string
	acceptsHazards bool
	// classes is what each spec says of classes and settings.
	classes string
}

// RunHistory lets random things happen to a random cluster, in a random order,
// and then stops the faults and checks that all ends well.
func RunHistory(t *rapid.T) { newHistory(t).run() }

func (h *history) run() {
	t := h.t
	h.start()
	if pick(t, "Kata is in use", false, true) {
		h.startKataPod()
	}

	events := h.events()
	names := slices.Sorted(maps.Keys(events))
	for range rapid.IntRange(0, 25).Draw(t, "length") {
		events[pick(t, "event", names...)]()
		h.interleave()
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

func newHistory(t *rapid.T) *history {
	cluster := pick(t, "cluster", "OpenShift", "OpenShift", "OpenShift", "OpenShift", "OpenShift", "compact", "External", "Kubernetes")
	h := &history{t: t, external: cluster == "External" || cluster == "Kubernetes"}
	if cluster == "Kubernetes" {
		h.World = NewKubernetes(t)
	} else {
		h.World = New(t)
		h.AddPool("infra")
		h.giveItAPast()
	}
	h.ownsItsNames = true
	h.SparesSettings = pick(t, "a policy spares settings a reboot", false, true)
	if pick(t, "classes from the start", false, true) {
		h.drawClasses()
	}
	h.Watched = pick(t, "watched namespace", "", "elsewhere")
	prefix, most := "n", 5
	if cluster == "compact" {
		prefix, most = masterPrefix, 3
	}
	for i := range rapid.IntRange(1, most).Draw(t, "nodes") {
		h.join(fmt.Sprint(prefix, i))
	}
	return h
}

func (h *history) start() {
	start := pick(h.t, "start", "new", "rolling", "installed", "installed", "halted", "old operator")
	if start == "old operator" && !h.external && !h.Hosts()[0].Has(rolePrefix+"master") {
		h.inheritFleet()
		h.editSpec()
		return
	}
	if start == "halted" && !h.external {
		h.haltRollout()
		return
	}
	h.apply(pick(h.t, "first spec", "", "rollout: {maxUnavailable: 2}", h.inPlace(), "probe: {bootSandbox: true}", h.fleetRollout()))
	switch start {
	case "rolling":
		h.Run(7 * tick)
	case "installed", "halted":
		h.RunAsForecast()
	}
}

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

// pick draws evenly, where rapid would favour the first values. It still shrinks towards the first.
func pick[V any](t *rapid.T, label string, values ...V) V {
	return rapid.Map(rapid.Uint32(), func(n uint32) V { return values[spread(n, len(values))] }).Draw(t, label)
}

func spread(n uint32, over int) int { return int(n*2654435761>>8) % over }

func (h *history) join(name string) {
	kinds := []string{"worker kata=true", "worker", "worker kata=true", "worker kata=true infra", "worker kata=true kubernetes.io/arch=arm64"}
	if strings.HasPrefix(name, masterPrefix) {
		kinds = []string{"master worker kata=true", "master worker"}
	}
	host := h.Join(name, strings.Fields(pick(h.t, name, kinds...))...)
	host.Label(fmt.Sprint("rack=", name[len(name)-1]%2))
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
	for range rapid.IntRange(0, 20).Draw(h.t, "the old operator's head start") {
		h.Step()
	}
}

func (h *history) editSpec() {
	const everyNode, labelled = "{}", "{matchLabels: {kata: 'true'}}"
	parts := []string{
		"kataConfigPoolSelector: " + pick(h.t, "selector", everyNode, labelled, everyNode, labelled, everyNode, labelled, "{matchLabels: {kata: 'not a label value'}}"),
		pick(h.t, "rollout", "rollout: {removalDelay: 0s}", "rollout: {maxUnavailable: 2, maxFailures: 1, removalDelay: 1m}",
			"rollout: {maxUnavailable: 50%, kataPods: Drain}", "rollout: {paused: true}", "rollout: {windows: [{start: '13:00', end: '14:00'}]}", h.fleetRollout(), h.fleetRollout()),
		pick(h.t, "other", "", "", "logLevel: debug", h.inPlace(), "probe: {bootSandbox: true}", "enablePeerPods: true", "deletionPolicy: Keep"),
	}
	h.apply(strings.Join(parts, ", "))
}

// interleave runs the parties in any order, each on caches of any age.
func (h *history) interleave() {
	deliver := func(kind reflect.Type) func() { return func() { h.deliver(kind) } }
	moves := []func(){
		func() { h.Step() },
		func() { h.runAndCheck(time.Minute) },
		func() { h.runAndCheck(6 * time.Minute) },
		func() { h.Pass(controllers.CachedPass) },
		func() { h.Pass(controllers.FreshPass) },
		func() { h.Pass(controllers.StatusPass) },
		func() { h.Pass(controllers.OperandsPass) },
		h.onHost((*Host).Reconcile), h.reconcileNodes,
		h.Operate, h.render, h.assign, h.schedule, h.catchUp,
		h.onHost((*Host).runDaemon), h.onHost((*Host).runPods),
		deliver(nodeKind), deliver(reflect.TypeFor[*katav1.KataNode]()), deliver(reflect.TypeFor[*kataConfig]()), deliver(reflect.TypeFor[*corev1.Pod]()),
		deliver(reflect.TypeFor[*mcfgv1.MachineConfigPool]()), deliver(reflect.TypeFor[*mcfgv1.MachineConfig]()),
	}
	for _, move := range rapid.SliceOfN(rapid.Uint32(), 0, 8).Draw(h.t, "moves") {
		moves[spread(move, len(moves))]()
	}
}

// runAndCheck reports whether the cluster came to rest with nothing in the operator's way.
func (h *history) runAndCheck(d time.Duration) bool {
	mayEndOnAFault := h.fault.kind != "" && h.fault.after >= 0
	if h.Refuse != nil {
		d = min(d, time.Minute) // more retries would show nothing new, and cost most of a history's time
	}
	if h.Run(d); mayEndOnAFault {
		return false
	}
	h.checkRolesAtRest()
	if h.Refuse != nil || h.Step() || h.Config() == nil {
		return false
	}
	h.checkStatusAtRest()
	return true
}

// linger leaves the faults in place until every timer has run out.
func (h *history) linger() {
	h.fault = fault{}
	h.runAndCheck(time.Minute)
	h.Refuse = nil
	if !h.runAndCheck(6 * time.Minute) {
		return
	}
	before := h.States()
	h.advance(5 * time.Minute) // by when a new step of an update is on record
	h.Operate()
	h.advance(61 * time.Minute)
	if h.runAndCheck(time.Minute) {
		h.checkNothingIsOverdue(before)
	}
}

func (h *history) startKataPod() {
	h.pods++
	h.StartPod(fmt.Sprint("pod", h.pods), "kata", nil)
	h.schedule()
}

func (h *history) endKataPods() {
	for _, pod := range all[*corev1.Pod](h.live) {
		if pod.Namespace != namespace {
			h.drop(pod)
		}
	}
}

// heal stops every fault, lets a deletion finish, and asks for Kata on kata=true.
func (h *history) heal() {
	h.fault, h.Refuse, h.acceptsHazards = fault{}, nil, true
	h.classes = strings.ReplaceAll(h.classes, badSettings, goodSettings)
	h.endKataPods()
	h.RevertBadConfig()
	for _, pool := range all[*mcfgv1.MachineConfigPool](h.live) {
		h.PausePool(pool.Name, false)
	}
	for _, host := range h.Hosts() {
		host.NoInitrd, host.NoFirmware, host.ExtensionFails, host.ProbeDown, host.Unreadable = false, false, false, false, false
		host.Full, host.NoVM, host.NoIsolation, host.GuestCrashes, host.DrainHangs = false, false, false, false, false
		if host.handlers != nil {
			host.LoadHandler(true)
		}
		host.Drift(false)
		host.StartDaemon()
		host.PowerOff(false)
		host.Cordon(false)
		host.Exclude(false)
	}
	waived := false
	for range 3 {
		for _, host := range h.Hosts() {
			host.Installed = host.Installed || h.external
			host.Retry()
		}
		spec := "kataConfigPoolSelector: {matchLabels: {kata: 'true'}}"
		if waived = waived || h.isHaltedByDepartedNodes(); waived {
			spec += ", rollout: {maxFailures: 100}"
		}
		h.apply(spec)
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

// isHaltedByDepartedNodes reports a halt that no repair lifts: a failed node's
// removal does not clear the config that it failed on.
func (h *history) isHaltedByDepartedNodes() bool {
	config := h.Config()
	if config == nil {
		return false
	}
	halt := config.Status.Condition(katav1.ConditionDegraded)
	return halt.Reason == katav1.ReasonUpdateHalted && !slices.ContainsFunc(h.Hosts(), func(host *Host) bool {
		return host.namesOurConfig() && strings.HasSuffix(halt.NextStep, " "+host.Name)
	})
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
