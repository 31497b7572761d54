package forecast

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan"
)

// world is a copy of a snapshot that plans are applied to. Its clock stands
// still: the timers that would run out are zero instead.
type world struct {
	plan.Snapshot
	start *plan.Snapshot
	now   time.Time
	last  *plan.Plan
	out   Forecast

	// kataExtensions are the names that our MachineConfigs have asked for.
	kataExtensions sets.Set[string]
	// These name the nodes for which something was taken for granted.
	assumedFit, assumedProven, assumedUpdated sets.Set[string]
}

func newWorld(start *plan.Snapshot, now time.Time) *world {
	w := &world{
		Snapshot: *start, start: start, now: now, out: Forecast{Waves: [][]Reboot{}},
		kataExtensions: sets.New[string](), assumedFit: sets.New[string](), assumedProven: sets.New[string](), assumedUpdated: sets.New[string](),
	}
	w.Config = start.Config.DeepCopy()
	w.Config.Spec.Rollout.RemovalDelay, w.Config.Status.SettlingSince = &metav1.Duration{}, nil
	w.Options.SettleTime = 0
	w.Asked = plan.PodQuery{Everywhere: true}
	w.Pools, w.Extensions, w.Nodes = slices.Clone(start.Pools), slices.Clone(start.Extensions), slices.Clone(start.Nodes)
	w.Rendered = map[string]plan.RenderedConfig{}
	maps.Copy(w.Rendered, start.Rendered)
	for _, config := range w.Extensions {
		w.kataExtensions.Insert(config.Extension)
	}
	for i := range w.Nodes {
		n := &w.Nodes[i]
		n.Labels, n.RoleRemovals = labels.Merge(n.Labels, nil), plan.RoleRemovals{}
		if n.Record == nil {
			continue
		}
		// The cluster's clock may be ahead of ours.
		n.Record = n.Record.DeepCopy()
		for _, timer := range []*metav1.MicroTime{&n.Record.DeselectedAt, &n.Record.RemovalStartedAt} {
			if timer.After(now) {
				timer.Time = now.Add(-time.Second)
			}
		}
	}
	return w
}

// apply makes a plan's writes, and reports whether there were any.
func (w *world) apply(p *plan.Plan) bool {
	status := &w.Config.Status
	changed := !p.Configs.Empty() || status.Installer != p.Status.Installer || !slices.Equal(status.ExistingPools, p.Status.ExistingPools)
	*status = p.Status
	w.applyConfigs(p.Configs)
	for i := range p.Nodes {
		changed = applyNode(&p.Nodes[i]) || changed
	}
	for _, warning := range p.Warnings {
		if !slices.Contains(w.out.Warnings, warning) {
			w.out.Warnings = append(w.out.Warnings, warning)
		}
	}
	return changed
}

func applyNode(planned *plan.NodePlan) (changed bool) {
	n := planned.Node
	if n.Marks() != planned.Marks {
		setLabel(n, katav1.SelectedLabel, planned.Marks.Selected)
		setLabel(n, katav1.EnrolledLabel, planned.Marks.Enrolled)
		setLabel(n, katav1.RoleLabel, planned.Marks.Role)
		changed = true
	}
	switch {
	case !planned.Tracked && n.Record != nil:
		n.Record, n.Report, changed = nil, nil, true
	case planned.Tracked && (n.Record == nil || *n.Record != planned.Record):
		n.Record, changed = new(planned.Record), true
	}
	if planned.BootTest && !planned.Record.Phase.Failed() {
		n.BootTest, changed = &plan.BootTest{Finished: true, GuestBootID: "guest"}, true
	}
	return changed
}

func setLabel(n *plan.Node, key string, present bool) {
	if delete(n.Labels, key); present {
		n.Labels[key] = ""
	}
}

func (w *world) applyConfigs(changes plan.ConfigChanges) {
	for _, config := range changes.WriteExtensions {
		have := w.extensionFor(config.Pool)
		w.noteWrite("MachineConfig", config.Name, have != nil, have != nil && !have.Ours)
		w.deleteConfig(config.Name)
		w.Extensions = append(w.Extensions, config)
		w.kataExtensions.Insert(config.Extension)
	}
	if changes.WritePool != nil {
		w.writePool(changes.WritePool.MaxUnavailable)
	}
	if changes.WriteLogLevel != nil {
		w.noteWrite("ContainerRuntimeConfig", katav1.ContainerRuntimeConfigName, w.LogLevel != nil, false)
		w.LogLevel = changes.WriteLogLevel
	}
	if changes.DeleteLogLevel {
		w.note("delete", "ContainerRuntimeConfig", katav1.ContainerRuntimeConfigName)
		w.LogLevel = nil
	}
	if changes.DeletePool {
		w.note("delete", "MachineConfigPool", katav1.PoolName)
		w.Pools = slices.DeleteFunc(w.Pools, func(pool plan.Pool) bool { return pool.Name == katav1.PoolName })
	}
	for _, name := range changes.DeleteConfigs {
		w.note("delete", "MachineConfig", name)
		w.deleteConfig(name)
	}
}

func (w *world) deleteConfig(name string) {
	w.Extensions = slices.DeleteFunc(w.Extensions, func(config plan.ExtensionConfig) bool { return config.Name == name })
	w.PoolLeftovers = slices.DeleteFunc(slices.Clone(w.PoolLeftovers), func(leftover string) bool { return leftover == name })
}

func (w *world) writePool(pace int) {
	pool := w.pool(katav1.PoolName)
	w.noteWrite("MachineConfigPool", katav1.PoolName, pool != nil, pool != nil && !pool.Ours)
	if pool == nil {
		w.Pools = append(w.Pools, plan.Pool{Name: katav1.PoolName})
		pool = w.pool(katav1.PoolName)
	}
	if pace > 0 {
		pool.MaxUnavailable = new(intstr.FromInt(pace))
	} else if pool.PacedByUs {
		pool.MaxUnavailable = nil
	}
	pool.Selector = labels.SelectorFromSet(labels.Set{katav1.EnrolledLabel: ""})
	pool.Ours, pool.Intact, pool.PacedByUs = true, true, pace > 0
}

func (w *world) noteWrite(kind, name string, exists, inherited bool) {
	switch {
	case inherited:
		w.out.Takeover = true
		w.note("adopt", kind, name)
	case exists:
		w.note("update", kind, name)
	default:
		w.note("create", kind, name)
	}
}

// note lists an object once, unless it is also deleted.
func (w *world) note(verb, kind, name string) {
	listed := slices.ContainsFunc(w.out.Objects, func(c ObjectChange) bool { return c.Kind == kind && c.Name == name })
	if !listed || verb == "delete" {
		w.out.Objects = append(w.out.Objects, ObjectChange{Verb: verb, Kind: kind, Name: name})
	}
}

func (w *world) pool(name string) *plan.Pool {
	if i := slices.IndexFunc(w.Pools, func(pool plan.Pool) bool { return pool.Name == name }); i >= 0 {
		return &w.Pools[i]
	}
	return nil
}

func (w *world) extensionFor(pool string) *plan.ExtensionConfig {
	if i := slices.IndexFunc(w.Extensions, func(config plan.ExtensionConfig) bool { return config.Pool == pool }); i >= 0 {
		return &w.Extensions[i]
	}
	return nil
}
