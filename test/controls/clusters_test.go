// Package controls tests that each control says what will really follow, and writes the
// cases against which the console's plugin is tested.
package controls

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/verb"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/test/model"
)

// aWhile is long enough for any rollout here, and too short for a stall.
const aWhile = 45 * time.Minute

const (
	paused      = "rollout: {paused: true}"
	inInfra     = "existingPools: [infra]"
	onlyKata    = "kataConfigPoolSelector: {matchLabels: {kata: 'true'}}"
	onlyInfra   = "kataConfigPoolSelector: {matchLabels: {node-role.kubernetes.io/infra: ''}}"
	slip        = "kataConfigPoolSelector: {matchLabels: {rakc: a}}"
	newSettings = `runtimeClass: {settings: "[hypervisor.qemu]\ndefault_memory = 4096\n"}`
)

// A cluster brings the model into one state. Its first node is the one that matters.
type cluster func(*testing.T) *model.World

// workers applies each spec in turn to three workers.
func workers(prepare func(first *model.Host), specs ...string) cluster {
	return func(t *testing.T) *model.World {
		w := model.New(t)
		prepare(w.Workers(3, "kata=true")[0])
		return applied(w, specs)
	}
}

func healthy(*model.Host) {}

func applied(w *model.World, specs []string) *model.World {
	for _, spec := range specs {
		w.Apply(spec)
		w.Run(aWhile)
	}
	return w
}

func compact(specs ...string) cluster {
	return func(t *testing.T) *model.World {
		w := model.New(t)
		w.Join("m0", "master", "worker", "kata=true")
		w.Join("m1", "master", "worker")
		w.Join("m2", "master", "worker")
		return applied(w, specs)
	}
}

// heir has a node of the pool infra, which inherits the MachineConfigs of worker.
func heir(specs ...string) cluster {
	return func(t *testing.T) *model.World {
		w := model.New(t)
		w.AddPool("infra")
		w.Join("i0", "worker", "infra")
		w.Workers(1)
		return applied(w, specs)
	}
}

func external(specs ...string) cluster {
	return func(t *testing.T) *model.World {
		w := model.NewKubernetes(t)
		w.Join("a").Installed = true
		w.Join("b")
		return applied(w, specs)
	}
}

// then changes the cluster, and lets it come to rest.
func (c cluster) then(change func(*model.World, *model.Host)) cluster {
	return func(t *testing.T) *model.World {
		w := c(t)
		change(w, w.Hosts()[0])
		w.Run(aWhile)
		return w
	}
}

func (c cluster) excluded() cluster {
	return c.then(func(_ *model.World, first *model.Host) { first.Exclude(true) })
}

// underWay applies each spec in turn, while no drain ends.
func underWay(c cluster, specs ...string) cluster {
	return func(t *testing.T) *model.World {
		w := c(t)
		for _, host := range w.Hosts() {
			host.DrainHangs = true
		}
		return applied(w, specs)
	}
}

var (
	installed  = workers(healthy, "")
	degraded   = workers(func(h *model.Host) { h.ExtensionFails = true }, "")
	rolledBack = workers(func(h *model.Host) { h.NoInitrd = true }, "rollout: {onFailure: RollBack, maxFailures: 1}")
)

var clusters = map[string]cluster{
	"installed":                    installed,
	"excluded":                     installed.excluded(),
	"no removal delay":             workers(healthy, "rollout: {removalDelay: 0s, kataPods: Drain, gateUpdates: false}"),
	"paused before the install":    workers(healthy, paused),
	"paused during the install":    underWay(workers(healthy), "", paused),
	"paused with new settings":     workers(healthy, "", paused+", "+newSettings),
	"paused with another's update": workers(healthy, "", paused).then(func(w *model.World, _ *model.Host) { w.AddConfig("worker") }),
	"paused with a removal":        workers(healthy, "", paused).excluded(),
	"paused with a deletion":       workers(healthy, "", paused).then(func(w *model.World, _ *model.Host) { w.DeleteConfig() }),
	"paused with nothing to do":    workers(healthy, "", paused),
	"paused before a manual stage": workers(healthy, "rollout: {paused: true, stages: [{name: all, approval: Manual}]}"),
	"a stage awaits approval":      workers(healthy, "rollout: {stages: [{name: all, approval: Manual}]}"),
	"an update awaits approval":    workers(healthy, "", "rollout: {updates: {approval: Manual}, approvedChanges: [update-old]}, "+newSettings),
	"a stage runs again": func(t *testing.T) *model.World {
		const approved = "rollout: {stages: [{name: all, approval: Manual}], approvedStages: [all]}"
		return workers(func(h *model.Host) { h.Label("kata=-") }, onlyKata+", "+approved, approved)(t)
	},
	"frozen":                   workers(healthy, `rollout: {freezes: [{start: "2020-01-01T00:00:00Z", end: "2040-01-01T00:00:00Z", reason: Audit}]}`),
	"a slip in the selector":   workers(healthy, "", slip),
	"a slip with new settings": workers(healthy, "", slip+", "+newSettings),
	"a slip holds an update":   workers(healthy, "", slip).then(func(w *model.World, _ *model.Host) { w.AddConfig("worker") }),
	"a halt holds a change": func(t *testing.T) *model.World {
		w := installed(t)
		w.Join("x0", "worker").NoInitrd = true
		return applied(w, []string{"", "logLevel: debug"})
	},
	"a rollback halts installs":    workers(func(h *model.Host) { h.NoInitrd = true }, "rollout: {onFailure: RollBack}"),
	"deselected":                   workers(healthy, onlyKata).then(func(_ *model.World, h *model.Host) { h.Label("kata=-") }),
	"in removalDelay":              workers(healthy, onlyKata+", rollout: {removalDelay: 1h}").then(func(_ *model.World, h *model.Host) { h.Label("kata=-") }),
	"a Kata pod holds a removal":   installed.then(func(w *model.World, h *model.Host) { w.StartPod("job", "kata", h) }).excluded(),
	"degraded":                     degraded,
	"degraded and excluded":        degraded.excluded(),
	"rolled back":                  rolledBack,
	"rolled back and excluded":     rolledBack.excluded().then(func(_ *model.World, h *model.Host) { h.NoInitrd = false }),
	"a halted update":              installed.then(func(w *model.World, _ *model.Host) { w.AddBadConfig() }),
	"no KVM":                       workers(func(h *model.Host) { h.NoKVM = true }, ""),
	"no initrd":                    workers(func(h *model.Host) { h.NoInitrd = true }, ""),
	"an ignored check":             workers(func(h *model.Host) { h.NoInitrd = true }, "probe: {bootSandbox: false, ignoreChecks: [initrd]}"),
	"a failed boot test":           workers(func(h *model.Host) { h.NoIsolation = true }, ""),
	"no room for the boot test":    workers(func(h *model.Host) { h.Full = true }, ""),
	"no probe":                     workers(func(h *model.Host) { h.ProbeDown = true }, ""),
	"a silent probe":               installed.then(func(_ *model.World, h *model.Host) { h.ProbeDown = true }),
	"a lost handler":               installed.then(func(_ *model.World, h *model.Host) { h.LoadHandler(false) }),
	"powered off":                  installed.then(func(_ *model.World, h *model.Host) { h.PowerOff(true) }),
	"cordoned":                     installed.then(func(_ *model.World, h *model.Host) { h.Cordon(true) }),
	"the wrong architecture":       workers(func(h *model.Host) { h.Label(corev1.LabelArchStable + "=arm64") }, ""),
	"a class fails":                workers(func(h *model.Host) { h.TDX, h.NoFirmware = true, true }, "additionalClasses: [{name: kata-tdx}]"),
	"compact":                      compact(""),
	"compact and paused":           compact(onlyKata + ", " + paused),
	"compact, paused and excluded": compact(onlyKata + ", " + paused).excluded(),
	"compact and excluded":         compact(onlyKata + ", " + paused).excluded().then(func(w *model.World, _ *model.Host) { w.Apply(onlyKata) }),
	"compact and paused under way": underWay(compact(), "", paused),
	"compact and under way":        underWay(compact(), ""),
	"compact before a stage":       compact("rollout: {stages: [{name: all, approval: Manual}]}"),
	"compact with a slip":          compact("", slip),
	"a pool is dropped":            heir(onlyInfra+", "+inInfra, onlyInfra),
	"a halted update and a pool":   heir(inInfra).then(func(w *model.World, _ *model.Host) { w.AddBadConfig() }),
	"an existing pool":             heir(inInfra),
	"excluded in a leaving pool":   heir(inInfra).excluded().then(func(w *model.World, _ *model.Host) { w.Apply(paused) }),
	"an heir":                      heir("existingPools: [worker]"),
	"an excluded heir":             heir("existingPools: [worker]").excluded(),
	"a paused heir":                heir("existingPools: [worker], " + paused),
	"external":                     external(""),
	"external and excluded":        external("").excluded(),
	"external and paused":          external("", paused),
}

// outcomeOf tries a verb on a copy of the cluster.
func outcomeOf(t *testing.T, w *model.World, v verb.Verb) (*verb.Outcome, error) {
	objects := []client.Object{w.Config().DeepCopy()}
	for _, host := range w.Hosts() {
		objects = append(objects, host.Node().DeepCopy())
		if record := model.Get[*katav1.KataNode](w, host.Name); record != nil {
			objects = append(objects, record.DeepCopy())
		}
	}
	for _, object := range objects {
		object.SetManagedFields(nil)
	}
	return v.Do(t.Context(), fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build(), true)
}

var scheme = observe.NewScheme()

func effectsOf(t *testing.T, w *model.World, v verb.Verb) []string {
	outcome, err := outcomeOf(t, w, v)
	require.NoError(t, err)
	return outcome.Effects
}
