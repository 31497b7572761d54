package model

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/internal/operands"
)

// history draws one run: a fleet, and what befalls it.
type history struct {
	*World
	t    *rapid.T
	pods int
}

// RunHistory lets random things happen to a random cluster, in a random order,
// and then stops the faults and checks that all ends well.
func RunHistory(t *rapid.T) {
	h := &history{World: New(t), t: t}
	h.ownsItsNames = true
	h.AddPool("infra")
	h.Watched = pick(t, "watched namespace", "", "elsewhere")
	for i := range rapid.IntRange(1, 5).Draw(t, "nodes") {
		h.join(fmt.Sprintf("n%d", i))
	}
	switch start := pick(t, "start", "new", "rolling", "installed", "old operator"); start {
	case "old operator":
		h.inheritFleet()
		h.editSpec()
	default:
		h.Apply(pick(t, "first spec", "", "rollout: {maxUnavailable: 2}", "existingPools: [infra]"))
		for range map[string]int{"rolling": 7, "installed": 30}[start] {
			h.Step()
		}
	}
	if pick(t, "Kata is in use", false, true) {
		h.startKataPod()
	}

	events := h.events()
	names := slices.Sorted(maps.Keys(events))
	for range rapid.IntRange(0, 25).Draw(t, "length") {
		events[pick(t, "event", names...)]()
		h.interleave()
	}
	h.heal()
	h.checkSettled()
	h.DeleteConfig()
	h.Run(2 * time.Hour)
	h.promise(len(h.Leftovers()) == 0, fmt.Sprint("P9: the deletion leaves ", h.Leftovers()))
}

// pick draws evenly, where rapid would favour the first values. It still shrinks towards the first.
func pick[V any](t *rapid.T, label string, values ...V) V {
	return rapid.Map(rapid.Uint32(), func(n uint32) V { return values[spread(n, len(values))] }).Draw(t, label)
}

func spread(n uint32, over int) int { return int(n*2654435761>>8) % over }

func (h *history) join(name string) {
	labels := strings.Fields(pick(h.t, name, "worker kata=true", "worker", "worker kata=true infra", "worker kata=true kubernetes.io/arch=arm64"))
	host := h.Join(name, labels...)
	switch pick(h.t, name+"'s fault", "", "", "", "no KVM", "no initrd", "extension fails") {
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
	for range rapid.IntRange(0, 20).Draw(h.t, "the old operator's head start") {
		h.Step()
	}
}

func (h *history) editSpec() {
	const everyNode, labelled = "{}", "{matchLabels: {kata: 'true'}}"
	parts := []string{
		"kataConfigPoolSelector: " + pick(h.t, "selector", everyNode, labelled, everyNode, labelled, everyNode, labelled, "{matchLabels: {kata: 'not a label value'}}"),
		pick(h.t, "rollout", "rollout: {removalDelay: 0s}", "rollout: {maxUnavailable: 2, maxFailures: 1, removalDelay: 1m}",
			"rollout: {maxUnavailable: 50%, kataPods: Drain}", "rollout: {paused: true}", "rollout: {windows: [{start: '13:00', end: '14:00'}]}"),
		pick(h.t, "other", "", "", "logLevel: debug", "existingPools: [infra]", "probe: {bootSandbox: true}", "enablePeerPods: true"),
	}
	h.Apply(strings.Join(parts, ", "))
}

func (h *history) onHost(act func(*Host)) func() {
	return func() {
		if hosts := h.Hosts(); len(hosts) > 0 {
			act(hosts[rapid.IntRange(0, len(hosts)-1).Draw(h.t, "node")])
		}
	}
}

func (h *history) events() map[string]func() {
	toggle := func(label string) func() {
		return h.onHost(func(host *Host) {
			key, _, isPair := strings.Cut(label, "=")
			if host.Has(key) || (!isPair && host.Has(rolePrefix+key)) {
				host.Label(label + "-")
			} else {
				host.Label(label)
			}
		})
	}
	return map[string]func(){
		"the spec is edited":        h.editSpec,
		"the KataConfig is deleted": h.DeleteConfig,
		"a node is (de)selected":    toggle("kata=true"),
		"the selection narrows": h.onHost(func(host *Host) {
			host.Label("kata=-")
			h.Apply("kataConfigPoolSelector: {matchLabels: {kata: 'true'}}, rollout: {removalDelay: 0s}")
		}),
		"a role is set by hand": h.onHost((*Host).SetRoleByHand),
		"a node joins":          func() { h.join(fmt.Sprintf("j%d", h.version)) },
		"a node leaves":         h.onHost((*Host).Leave),
		"a node is replaced":    h.onHost(func(host *Host) { host.Leave(); h.join(host.Name) }),
		"a node reboots":        h.onHost((*Host).Reboot),
		"a node reboots unnoticed": h.onHost(func(host *Host) {
			if !host.down {
				host.boot() // too fast for the node or its pods to turn unready
			}
		}),
		"a node dies or returns":   h.onHost(func(host *Host) { host.PowerOff(!host.dead) }),
		"a node is (un)cordoned":   h.onHost(func(host *Host) { host.Cordon(!host.Node().Spec.Unschedulable) }),
		"a host breaks or heals":   h.onHost(func(host *Host) { host.NoInitrd = !host.NoInitrd }),
		"a probe stops or resumes": h.onHost(func(host *Host) { host.ProbeDown = !host.ProbeDown }),
		"a probe cannot tell":      h.onHost(func(host *Host) { host.Unreadable = !host.Unreadable }),
		"a Kata pod is created":    h.startKataPod,
		"Kata pods end":            h.endKataPods,
		"the workers get a config": func() { h.AddConfig("worker") },
		"the probes are deleted":   func() { Delete[*appsv1.DaemonSet](h.World, operands.ProbeName) },
		"time passes":              func() { h.advance(pick(h.t, "time", time.Minute, 11*time.Minute, 61*time.Minute)) },
		"the operator restarts":    h.Restart,
		"a pool is paused or resumed": func() {
			if pool := get[*mcfgv1.MachineConfigPool](h.live, pick(h.t, "pool", "worker", katav1.PoolName)); pool != nil {
				h.PausePool(pool.Name, !pool.Spec.Paused)
			}
		},
		"a write will go wrong": func() {
			h.fault = fault{kind: pick(h.t, "fault", crash, writeFails, answerIsLost), after: rapid.IntRange(0, 8).Draw(h.t, "writes until then")}
		},
	}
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
		h.Operate, h.render, h.assign, h.schedule, h.catchUp,
		h.onHost((*Host).runDaemon), h.onHost((*Host).runPods),
		deliver(nodeKind), deliver(reflect.TypeFor[*katav1.KataNode]()), deliver(reflect.TypeFor[*kataConfig]()), deliver(reflect.TypeFor[*corev1.Pod]()),
	}
	for _, move := range rapid.SliceOfN(rapid.Uint32(), 0, 8).Draw(h.t, "moves") {
		moves[spread(move, len(moves))]()
	}
}

func (h *history) runAndCheck(d time.Duration) {
	mayEndOnAFault := h.fault.kind != "" && h.fault.after >= 0
	if h.Run(d); !mayEndOnAFault {
		h.checkRolesAtRest()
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
	h.fault = fault{}
	h.endKataPods()
	for _, pool := range all[*mcfgv1.MachineConfigPool](h.live) {
		h.PausePool(pool.Name, false)
	}
	for _, host := range h.Hosts() {
		host.NoInitrd, host.ExtensionFails, host.ProbeDown, host.Unreadable = false, false, false, false
		host.PowerOff(false)
		host.Cordon(false)
	}
	for range 3 {
		h.Apply("kataConfigPoolSelector: {matchLabels: {kata: 'true'}}")
		h.Run(2 * time.Hour)
		// The old operator, or an existing pool, may have brought the extension to a
		// node that cannot run it. That takes a person.
		for _, host := range h.Hosts() {
			if !host.fit() && host.Record().Phase.Failed() {
				host.Leave()
			}
		}
	}
}

func (h *Host) fit() bool { return !h.NoKVM && h.Node().Status.NodeInfo.Architecture == "amd64" }

func (h *history) checkSettled() {
	for _, host := range h.Hosts() {
		wanted := host.Has("kata") && !host.Has(rolePrefix+"infra") && host.fit()
		h.promise(host.HasRole() == wanted, "P8: "+host.Name+" does not end as the spec asks")
	}
	h.promise(!h.Config().Status.Condition(katav1.ConditionInProgress).IsTrue(), "P8: the rollout does not finish")
	before := h.Writes
	h.Restart()
	h.Run(24 * time.Hour)
	h.promise(h.Writes == before, "P8: a settled cluster is written to")
}
