package mco

import (
	"cmp"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/katagate/katagate/internal/memo"
)

// Namespace is where the MCO runs.
const Namespace = "openshift-machine-config-operator"

// The two pools that the MCO tells from custom ones.
const (
	Worker = "worker"
	Master = "master"
)

// Pool is a MachineConfigPool.
type Pool struct {
	Name string
	UID  types.UID
	// Selector is nil if it does not parse.
	Selector labels.Selector
	// ConfigSelector picks the pool's MachineConfigs. It is nil if it picks none.
	ConfigSelector   labels.Selector
	Paused, Deleting bool
	MaxUnavailable   *intstr.IntOrString
	// Target is the rendered config that members should run, and Sources names
	// the MachineConfigs that went into it.
	Target  string
	Sources []string
	// Completed is the last rendered config that all members ran. One cordoned node holds it back.
	Completed string
	// RenderError and NodeError are the messages of the pool's degraded conditions.
	RenderError, NodeError string
}

// ReadPool reads a MachineConfigPool.
func ReadPool(live *mcfgv1.MachineConfigPool) Pool {
	pool := Pool{
		Name: live.Name, UID: live.UID, Paused: live.Spec.Paused, Deleting: !live.DeletionTimestamp.IsZero(),
		MaxUnavailable: live.Spec.MaxUnavailable, Target: live.Spec.Configuration.Name, Completed: live.Status.Configuration.Name,
	}
	// To the MCO, an empty selector matches no node.
	selector := live.Spec.NodeSelector
	if selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		selector = nil
	}
	pool.Selector, _ = memo.Selector(selector) // nil tells of the error
	if live.Spec.MachineConfigSelector != nil {
		pool.ConfigSelector, _ = memo.Selector(live.Spec.MachineConfigSelector)
	}
	for _, source := range live.Spec.Configuration.Source {
		pool.Sources = append(pool.Sources, source.Name)
	}
	for _, condition := range live.Status.Conditions {
		message := cmp.Or(condition.Message, condition.Reason, string(condition.Type))
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == mcfgv1.MachineConfigPoolRenderDegraded:
			pool.RenderError = message
		case condition.Type == mcfgv1.MachineConfigPoolNodeDegraded:
			pool.NodeError = message
		}
	}
	return pool
}

// Takes reports whether the pool renders the MachineConfigs of a role.
func (p *Pool) Takes(role string) bool {
	return p.ConfigSelector != nil && p.ConfigSelector.Matches(labels.Set{mcfgv1.MachineConfigRoleLabelKey: role})
}

// Roles lists, sorted, the roles that the pool's selector names and takes.
func (p *Pool) Roles() []string {
	if p.ConfigSelector == nil {
		return nil
	}
	var roles []string
	requirements, _ := p.ConfigSelector.Requirements()
	for _, requirement := range requirements {
		if requirement.Key() == mcfgv1.MachineConfigRoleLabelKey {
			roles = append(roles, requirement.ValuesUnsorted()...)
		}
	}
	slices.Sort(roles)
	return slices.DeleteFunc(roles, func(role string) bool { return role == "" || !p.Takes(role) })
}

// Pools are a cluster's pools.
type Pools []Pool

// Get returns a pool, or nil.
func (pools Pools) Get(name string) *Pool {
	for i := range pools {
		if pools[i].Name == name {
			return &pools[i]
		}
	}
	return nil
}

// Taking names the pools that render the MachineConfigs of a role.
func (pools Pools) Taking(role string) (names []string) {
	for i := range pools {
		if pools[i].Takes(role) {
			names = append(names, pools[i].Name)
		}
	}
	return names
}

// Matches are the pools whose selectors match a node.
type Matches struct {
	Master, Worker bool
	Custom         []string
}

// Match applies each pool's selector to a node's labels.
func (pools Pools) Match(node labels.Set) (m Matches) {
	if node[corev1.LabelOSStable] == "windows" {
		return m
	}
	for i := range pools {
		switch pool := &pools[i]; {
		case pool.Selector == nil || !pool.Selector.Matches(node):
		case pool.Name == Master:
			m.Master = true
		case pool.Name == Worker:
			m.Worker = true
		default:
			m.Custom = append(m.Custom, pool.Name)
		}
	}
	return m
}

// Pool names the one that manages the node. It is empty if none does, as when
// two custom pools match.
func (m Matches) Pool() string {
	switch {
	case len(m.Custom) > 1:
		return ""
	case m.Master:
		return Master
	case len(m.Custom) == 1:
		return m.Custom[0]
	case m.Worker:
		return Worker
	}
	return ""
}

// Without is the matches if a custom pool were not there.
func (m Matches) Without(pool string) Matches {
	if i := slices.Index(m.Custom, pool); i >= 0 {
		m.Custom = slices.Concat(m.Custom[:i], m.Custom[i+1:])
	}
	return m
}

// Scale reads a maxUnavailable: a percentage rounds down, and the least is one.
func Scale(limit *intstr.IntOrString, total int) int {
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(limit, total, false) // unset is 1, like nonsense
	return max(scaled, 1)
}

// CompareZones orders nodes' zones as the MCO takes them: nodes with none go last.
func CompareZones(a, b string) int {
	const afterAnyZone = "~"
	return cmp.Compare(cmp.Or(a, afterAnyZone), cmp.Or(b, afterAnyZone))
}
