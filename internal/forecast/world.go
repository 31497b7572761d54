package forecast

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/estimate"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/readiness"
	"github.com/katagate/katagate/internal/plan/schedule"
	"github.com/katagate/katagate/internal/plan/status"
)

// world is a copy of a snapshot that plans are applied to. Its clock stands still, but for
// one second in shortenRemovalDelay: the timers that would run out are shortened instead.
type world struct {
	facts.Snapshot
	start      *facts.Snapshot
	now        time.Time
	rebootTime estimate.RebootTime
	// last is the planner's latest answer, and words its description.
	last  *plan.Plan
	words *status.Report
	// status is as the operator would have written it, and startStatus as the cluster has it.
	status      status.Last
	startStatus *status.Last
	out         Forecast

	// grants are the nodes that the planner has let go since the last wave.
	grants sets.Set[*facts.Node]
	// decisive is from the planner's latest answer. mayTurn is true once a wave has done what that answer did not allow for.
	decisive sets.Set[string]
	mayTurn  bool
	// rebooted names the nodes that have had a new boot.
	rebooted sets.Set[string]
	// granted names the nodes that the planner has let go, until they reboot.
	granted sets.Set[string]
	// wroteConfigs is true from a write that may reboot a whole pool until the next wave.
	wroteConfigs bool
	// spared names the nodes that have taken an update with no reboot, by its purpose.
	spared map[Purpose][]string
	// given are applied at the start, and planned is what is known of each config that has been rendered since.
	given   []GivenConfig
	planned map[string]plannedConfig
	// removed are the classes whose RuntimeClass has gone.
	removed []intent.Class
	// drained names the nodes whose Kata pods have been evicted.
	drained sets.Set[string]
	// droppedTuning is the MachineConfig that our pool has cost worker.
	droppedTuning string
	// configFiles has each handler's Kata configuration as some node has reported it, or "".
	configFiles map[string]string
	// assumedClasses names the classes whose hardware was taken for granted.
	assumedClasses sets.Set[string]
	// These name the nodes for which something was taken for granted.
	assumedFit, assumedProven, assumedUpdated sets.Set[string]
}

func newWorld(start *facts.Snapshot, last *status.Last, now time.Time, reboot estimate.RebootTime, given []GivenConfig) *world {
	w := &world{
		Snapshot: *start, start: start, now: now, rebootTime: reboot, out: Forecast{Waves: [][]Reboot{}, now: now.UTC().Truncate(time.Second)},
		given: given, planned: map[string]plannedConfig{}, granted: sets.New[string](), rebooted: sets.New[string](), spared: map[Purpose][]string{},
		drained: sets.New[string](), configFiles: map[string]string{}, assumedClasses: sets.New[string](),
		assumedFit: sets.New[string](), assumedProven: sets.New[string](), assumedUpdated: sets.New[string](),
	}
	w.startStatus, w.status = last, status.Last{Config: last.Config, Nodes: map[string]*katav1.KataNodeStatus{}}
	maps.Copy(w.status.Nodes, last.Nodes)
	w.out.schedule, _ = schedule.Parse(start.Config.Spec.Rollout) // the planner reports the errors
	w.Config = start.Config.DeepCopy()
	w.Config.Spec.Rollout.RemovalDelay = new(*w.Config.Spec.WithDefaults().Rollout.RemovalDelay)
	w.Memory.CacheWait = memory.CacheWait{}
	w.Options.SettleTime = 0
	w.AllPodsKnown, w.HasProbes = true, true
	w.Pools, w.Extensions, w.Nodes = slices.Clone(start.Pools), slices.Clone(start.Extensions), slices.Clone(start.Nodes)
	w.KataPods, w.Rendered = slices.Clone(start.KataPods), map[string]facts.RenderedConfig{}
	maps.Copy(w.Rendered, start.Rendered)
	for i := range w.Nodes {
		n := &w.Nodes[i]
		n.Labels, n.PodsKnown, n.OldProbePod = labels.Merge(n.Labels, nil), true, ""
		n.Memory, n.Outdated = withShortWaitsOver(n.Memory, now), false
	}
	return w
}

// withShortWaitsOver also allows for a cluster whose clock is ahead of ours.
func withShortWaitsOver(node memory.Node, now time.Time) memory.Node {
	for _, start := range []*time.Time{&node.DeselectedAt, &node.RemovalStartedAt} {
		if start.After(now) {
			*start = now.Add(-time.Second).UTC()
		}
	}
	node.Classes = slices.Clone(node.Classes)
	for i := range node.Classes {
		node.Classes[i].Withdrawals.Last = time.Time{}
	}
	return node
}

// apply makes a plan's writes, and reports whether there were any.
func (w *world) apply(p *plan.Plan) bool {
	changed := !p.Work.Changes.Empty() || len(p.Enrolments) > 0 || p.Memory.Encode() != w.Memory.Encode()
	w.Memory, w.status.Config = p.Memory, w.words.Status
	w.applyConfigs(p.Work.Changes)
	changed = w.removeClasses(p.Intent) || changed
	for i := range w.words.Nodes {
		changed = w.applyNode(&w.words.Nodes[i]) || changed
	}
	for _, enrolment := range p.Enrolments {
		w.enrol(enrolment)
		if enrolment.Reboots {
			w.grants.Insert(enrolment.Node)
		}
	}
	w.noteHazards(p.Work.Hazards)
	for _, warning := range w.words.Warnings {
		if !slices.Contains(w.out.Warnings, warning) {
			w.out.Warnings = append(w.out.Warnings, warning)
		}
	}
	return changed
}

// removeClasses plays the deletion of the RuntimeClasses that no pod holds.
func (w *world) removeClasses(want *intent.Intent) bool {
	inUse, before := want.ClassesInUse(w.KataPods), len(w.Classes)
	w.Classes = slices.DeleteFunc(slices.Clone(w.Classes), func(live facts.LiveClass) bool {
		class := want.Class(live.Name)
		gone := want.Installs() && class != nil && class.Leaving && !slices.Contains(inUse, live.Name)
		if gone {
			w.removed = append(w.removed, *class)
		}
		return gone
	})
	return len(w.Classes) < before
}

// noteHazards keeps the accepted ones, which the planner forgets once they are met.
func (w *world) noteHazards(found []installer.Hazard) {
	w.out.Hazards = slices.DeleteFunc(w.out.Hazards, func(h Hazard) bool { return !h.Accepted })
	for _, h := range found {
		hazard := Hazard{Name: h.Name, Accepted: h.Accepted, Kind: h.Kind, Object: h.Object, Message: h.Words().Message(math.MaxInt)}
		if h.Accepted {
			hazard.Message = "The " + h.Kind + " " + h.Object + " " + h.Harm
		}
		if !slices.Contains(w.out.Hazards, hazard) {
			w.out.Hazards = append(w.out.Hazards, hazard)
		}
	}
}

func (w *world) applyNode(planned *status.Node) (changed bool) {
	n := planned.Node
	if planned.ChangesNode() {
		had := maps.Clone(n.Labels)
		planned.WriteNode(&metav1.ObjectMeta{Labels: n.Labels, Annotations: map[string]string{}})
		changed = !maps.Equal(had, n.Labels)
	}
	if !n.NoRoom && !n.Memory.Equal(&planned.Memory) {
		n.Memory, changed = w.afterAProbeRound(planned.Memory), true
	}
	if !n.HasProbeLabel() && n.ProbePod != nil {
		n.ProbePod, changed = nil, true
	}
	stored := w.status.Nodes[n.Name]
	switch {
	case planned.Phase == "" && stored != nil:
		delete(w.status.Nodes, n.Name)
		n.Report, changed = nil, true
	case planned.Phase != "" && (stored == nil || stored.NodeRecord != planned.Record):
		w.status.Nodes[n.Name], changed = &katav1.KataNodeStatus{NodeRecord: planned.Record}, true
	}
	for i := range planned.Classes {
		class := &planned.Classes[i]
		isFailureOver := !class.Verdict.Outcome.Failed() || w.rebooted.Has(n.Name) // the reboot may have brought its fix
		if class.Verdict.BootTest && isFailureOver && !failsBootTest(n) {
			passed := facts.BootTest{Label: class.Label, For: class.BootTestFor(), Result: facts.OwnKernel}
			n.BootTests, changed = slices.Insert(slices.Clone(n.BootTests), 0, passed), true
		}
	}
	return changed
}

// afterAProbeRound lets the time pass that a config takes to be proven without a reboot.
func (w *world) afterAProbeRound(node memory.Node) memory.Node {
	node.Classes = slices.Clone(node.Classes)
	for i := range node.Classes {
		awaited := &node.Classes[i].NewConfig
		if awaited.Name != "" {
			awaited.Since = w.now.Add(-readiness.ProbeRound).UTC().Truncate(time.Second)
		}
	}
	return node
}

func (w *world) enrol(enrolment plan.Enrolment) {
	n := enrolment.Node
	if enrolment.Reboots {
		w.granted.Insert(n.Name)
	}
	n.Grant = enrolment.Grant
	enrolment.Write(&metav1.ObjectMeta{Labels: n.Labels, Annotations: map[string]string{}})
}

func (w *world) applyConfigs(changes installer.Changes) {
	writesLogLevel := changes.WriteLogLevel != nil || changes.DeleteLogLevel
	w.wroteConfigs = w.wroteConfigs || writesLogLevel || len(changes.WriteExtensions)+len(changes.DeleteConfigs) > 0
	for _, config := range changes.WriteExtensions {
		have := w.ExtensionFor(config.Pool)
		w.noteWrite("MachineConfig", config.Name, have != nil, have != nil && !have.Ours)
		w.deleteConfig(config.Name)
		w.Extensions = append(w.Extensions, config)
	}
	if changes.WriteSettings != nil {
		w.noteWrite("MachineConfig", katav1.SettingsConfigName, w.Settings != nil, false)
		w.Settings = changes.WriteSettings
	}
	if changes.WritePool != nil {
		w.writePool(*changes.WritePool)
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
		w.OwnPool = facts.OwnPool{}
		w.Pools = slices.DeleteFunc(w.Pools, func(pool mco.Pool) bool { return pool.Name == katav1.PoolName })
	}
	for _, name := range changes.DeleteConfigs {
		w.note("delete", "MachineConfig", name)
		w.deleteConfig(name)
	}
}

func (w *world) deleteConfig(name string) {
	if name == katav1.SettingsConfigName {
		w.Settings = nil
	}
	w.Extensions = slices.DeleteFunc(w.Extensions, func(config facts.ExtensionConfig) bool { return config.Name == name })
	w.PoolLeftovers = slices.DeleteFunc(slices.Clone(w.PoolLeftovers), func(leftover string) bool { return leftover == name })
}

func (w *world) writePool(want memory.Pool) {
	pool := w.Pools.Get(katav1.PoolName)
	w.noteWrite("MachineConfigPool", katav1.PoolName, pool != nil, pool != nil && !w.OwnPool.Ours)
	if pool == nil {
		w.Pools = append(w.Pools, mco.Pool{Name: katav1.PoolName})
		w.droppedTuning, w.WorkerTuning = w.WorkerTuning, ""
		pool = w.Pools.Get(katav1.PoolName)
	}
	wasAdminsPause := pool.Paused && w.OwnPool.Memory.PausedSince.IsZero()
	pool.MaxUnavailable = cmp.Or(want.Pace.Written, want.Pace.Admins)
	pool.Selector = labels.SelectorFromSet(labels.Set{katav1.EnrolledLabel: ""})
	pool.Paused = wasAdminsPause || !want.PausedSince.IsZero()
	if want.Baseline.Config != "" {
		w.OwnPool.Baseline = want.Baseline
	}
	w.OwnPool.Ours, w.OwnPool.Intact, w.OwnPool.Memory = true, true, want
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
