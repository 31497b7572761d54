package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
)

const (
	defaultExtension = "sandboxed-containers"
	okdExtension     = "kata-containers"

	// generatedLogLevel is the MachineConfig that the MCO makes of our
	// ContainerRuntimeConfig, after "99-POOL". It may add a numbered suffix.
	generatedLogLevel = "-generated-containerruntime"
)

// planConfigs keeps the pool kata-oc and what goes into it. A repair restores
// what the pool has already rendered and so prevents reboots: nothing holds it.
func (p *pass) planConfigs() {
	if p.external || !p.APIs.MachineConfig {
		return
	}
	ours := p.pools[katav1.PoolName]
	inUse := slices.ContainsFunc(p.nodes, func(n node) bool { return n.out.Marks.Enrolled || n.onOurConfig })
	awaited := slices.ContainsFunc(p.nodes, func(n node) bool {
		return n.out.Tracked && n.out.Record.Phase == katav1.PhaseWaitingToInstall && n.home == p.pools[workerPool] ||
			n.next == installStep && n.home == p.pools[workerPool]
	})
	if !p.takingOver && (inUse || (p.freeze == nil && !p.deleting && (awaited || ours.exists))) {
		p.keepExtension(ours, inUse)
		p.keepPool(ours)
		p.keepLogLevel(inUse)
	} else if !p.takingOver && p.logLevelPool() != ours {
		p.keepLogLevel(true)
	}
	p.reportDegraded(ours)
}

func (p *pass) keepPool(ours *pool) {
	var pace int
	switch limit := p.spec.Rollout.MaxUnavailable; {
	case p.freeze != nil && ours.PacedByUs:
		pace = ours.limit()
	case p.freeze == nil && limit != nil:
		// The pool would take a percentage of its members, not of the selected nodes.
		pace = scale(limit, p.selectedCount())
	}
	samePace := ours.PacedByUs == (pace > 0) && (pace == 0 || ours.MaxUnavailable != nil && *ours.MaxUnavailable == intstr.FromInt(pace))
	if !ours.Deleting && (!ours.Ours || !ours.Intact || !samePace) {
		p.plan.Configs.WritePool = &PoolWrite{MaxUnavailable: pace}
	}
	if pace > 0 {
		ours.MaxUnavailable = new(intstr.FromInt(pace))
	} else if ours.PacedByUs {
		ours.MaxUnavailable = nil
	}
}

// selectedCount is what a percentage is taken of: the nodes that can run Kata,
// or while more are leaving than staying, those that have it. A deletion goes by
// the selector, or its pace would dwindle with the nodes that are left.
func (p *pass) selectedCount() int {
	count := 0
	for i := range p.nodes {
		n := &p.nodes[i]
		wanted := n.out.Wanted && (n.next == installStep || n.out.Record.Phase != katav1.PhaseIneligible)
		if wanted || (p.deleting && p.usable && n.matched && p.objection(n) == nil) {
			count++
		}
	}
	return max(count, len(p.pools[katav1.PoolName].nodes))
}

func (p *pass) extensionFor(pool string) *ExtensionConfig {
	for i := range p.Extensions {
		if p.Extensions[i].Pool == pool {
			return &p.Extensions[i]
		}
	}
	return nil
}

func (p *pass) isKataExtension(name string) bool {
	return name == defaultExtension || name == okdExtension || (name != "" && name == p.Options.Extension)
}

// keepExtension writes the pool's MachineConfig if it is not as it should be.
func (p *pass) keepExtension(pool *pool, inUse bool) {
	have := p.extensionFor(pool.Name)
	want := ExtensionConfig{Name: p.extensionConfigName(pool), Pool: pool.Name, Ours: true, Intact: true}

	// Another spelling renders another config and reboots every member, so the
	// one in use stays unless the admin overrides it.
	spellings := slices.Clone(p.Rendered[pool.Target].Extensions)
	if have != nil {
		spellings = append(spellings, have.Extension)
	}
	if i := slices.IndexFunc(spellings, p.isKataExtension); i >= 0 {
		want.Extension = spellings[i]
	}
	pendingOverride := have != nil && have.Extension == p.Options.Extension
	if p.Options.Extension != "" && (!inUse || pendingOverride || p.holdReboots() == nil && !p.deleting) {
		want.Extension = p.Options.Extension
	}
	want.Extension = cmp.Or(want.Extension, p.Options.Extension, defaultExtension)

	if have == nil || *have != want {
		p.plan.Configs.WriteExtensions = append(p.plan.Configs.WriteExtensions, want)
	}
}

// extensionConfigName keeps the old operator's name for the one pool that it
// would have used, and tells the others apart by a suffix.
func (p *pass) extensionConfigName(pool *pool) string {
	if have := p.extensionFor(pool.Name); have != nil {
		return have.Name
	}
	if rendered := pool.renderedExtensionConfig(); rendered != "" {
		return rendered
	}
	plain := katav1.PoolName
	if len(p.plan.Status.ImpliedPools) > 0 {
		plain = masterPool
	}
	taken := p.ForeignExtensionRole != "" || slices.ContainsFunc(p.Extensions, func(c ExtensionConfig) bool { return c.Name == katav1.ExtensionConfigName })
	if pool.Name == plain && !taken {
		return katav1.ExtensionConfigName
	}
	return katav1.ExtensionConfigName + "-" + pool.Name
}

// renderedExtensionConfig names our MachineConfig if the pool's target holds it.
func (pool *pool) renderedExtensionConfig() string {
	for _, source := range pool.Sources {
		if source == katav1.ExtensionConfigName || source == katav1.ExtensionConfigName+"-"+pool.Name {
			return source
		}
	}
	return ""
}

// logLevelPool is kata-oc, unless the old operator aimed the level at master.
func (p *pass) logLevelPool() *pool {
	if p.LogLevel != nil && p.LogLevel.Pool == masterPool && p.extensionFor(masterPool) != nil && p.pools[masterPool] != nil {
		return p.pools[masterPool]
	}
	return p.pools[katav1.PoolName]
}

// renderedLogLevel is the level that we gave to the pool's target.
func (p *pass) renderedLogLevel(pool *pool) string {
	if slices.ContainsFunc(pool.Sources, func(s string) bool { return strings.HasPrefix(s, "99-"+pool.Name+generatedLogLevel) }) {
		return p.Rendered[pool.Target].LogLevel
	}
	return katav1.DefaultLogLevel
}

func (p *pass) keepLogLevel(inUse bool) {
	pool, level := p.logLevelPool(), p.spec.LogLevel
	want := LogLevelConfig{Level: level, Pool: pool.Name, Intact: true}
	stored := p.LogLevel != nil && *p.LogLevel == want || p.LogLevel == nil && level == katav1.DefaultLogLevel
	rendered := p.renderedLogLevel(pool) == level

	hold := cmp.Or(p.holdReboots(), p.halt)
	switch {
	case stored && level == katav1.DefaultLogLevel && p.LogLevel != nil:
		// The old operator's own "info": deleting it would cost a reboot for nothing.
	case stored || (p.LogLevel != nil && p.LogLevel.Deleting):
	case !rendered && (p.deleting || p.freeze != nil):
		return
	case !rendered && inUse && hold != nil:
		p.poolWork.why = hold
		return
	case level == katav1.DefaultLogLevel && p.LogLevel.Level != level:
		p.plan.Configs.DeleteLogLevel = true
	default:
		p.plan.Configs.WriteLogLevel = &want
	}

	target := p.Rendered[pool.Target].LogLevel
	behind := func(n *node) bool {
		return n.out.Record.Phase == katav1.PhaseReady && p.Rendered[n.Machine.Current].LogLevel != target
	}
	if inUse && !p.awaitPool(pool, behind, "a new logLevel") && !rendered {
		p.poolWork.why = rebootsFor(pool, "a new logLevel")
	}
}

// awaitRender holds enrolment until the pool's target has all our configs. One
// that came after a node had started would cost it a second reboot.
func (p *pass) awaitRender() *cause {
	ours, changes := p.pools[katav1.PoolName], p.plan.Configs
	if problem := p.renderProblem(ours); problem != nil {
		return problem
	}
	config := p.extensionFor(ours.Name)
	settled := len(changes.WriteExtensions) == 0 && changes.WriteLogLevel == nil && !changes.DeleteLogLevel && !ours.Deleting
	if settled && config != nil && ours.renderedExtensionConfig() != "" &&
		slices.Contains(p.Rendered[ours.Target].Extensions, config.Extension) &&
		(p.logLevelPool() != ours || p.renderedLogLevel(ours) == p.spec.LogLevel) {
		return nil
	}
	return &cause{katav1.ReasonWaitingForRender, "Waits for the MCO to render the pool kata-oc with all its configs. See: oc get machineconfigpool kata-oc"}
}

func (p *pass) renderProblem(pool *pool) *cause {
	for _, other := range p.Pools {
		if other.Selector == nil {
			return &cause{katav1.ReasonPoolDegraded, "The node selector of the pool " + other.Name + " is invalid, so the MCO manages no node. Correct it."}
		}
	}
	if pool.RenderError == "" {
		return nil
	}
	return &cause{katav1.ReasonRenderFailed, "The MCO cannot render the pool " + pool.Name + ": " + pool.RenderError +
		". If the extension has another name here, set SANDBOXED_CONTAINERS_EXTENSION on the operator."}
}

func (p *pass) reportDegraded(pool *pool) {
	if problem := p.renderProblem(pool); problem != nil {
		p.problems = append(p.problems, *problem)
	} else if pool.NodeError != "" {
		p.problems = append(p.problems, cause{katav1.ReasonPoolDegraded, "The pool " + pool.Name + " is degraded, which blocks cluster upgrades: " + pool.NodeError})
	}
}

func (p *pass) planWorkloads() {
	hasRuntime := slices.ContainsFunc(p.nodes, func(n node) bool {
		return n.out.Tracked && (n.viaOurPool() || n.inherited || n.out.Record.ProvenBootID != "")
	})
	p.plan.Workloads.Spec = p.spec
	switch {
	case p.plan.Release:
		p.plan.Workloads.Action = RemoveWorkloads
	case p.freeze == nil && !p.deleting:
		p.plan.Workloads.Action = KeepWorkloads
	case hasRuntime:
		p.plan.Workloads.Action = CreateMissingWorkloads
	}
	if p.RuntimeClassOwner != "" && !p.deleting {
		p.problems = append(p.problems, cause{katav1.ReasonRuntimeClassConflict, "The RuntimeClass " + p.spec.RuntimeClass.Name + " belongs to " +
			p.RuntimeClassOwner + " and is left alone, so its pods may land on unproven nodes. Delete it, or use another spec.runtimeClass.name."})
	}
}
