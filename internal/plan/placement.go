package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
)

// node is a Node while it is being planned.
type node struct {
	*Node
	// out is the result, has the labels as they are, and before the record as it
	// was stored: empty if there is none for this machine.
	out    *NodePlan
	has    Marks
	before *katav1.NodeRecord

	// home is the pool that the node is in when it is not in kata-oc. It is nil if
	// there is none, or if otherPools names several.
	home       *pool
	otherPools []string
	// member is true when kata-oc holds the node, and onOurConfig when it runs or
	// is moving to one of that pool's rendered configs.
	member, onOurConfig bool
	// inherited is true while the node is the old operator's to hand over.
	inherited bool
	// matched is true when the selector takes in the node, whatever else holds.
	matched bool
	// next is the reboot that the node is ready for, if its turn comes.
	next step
}

type step int

const (
	noStep step = iota
	installStep
	removalStep
)

// pool is a Pool with the nodes that the MCO counts in it.
type pool struct {
	Pool
	exists bool
	nodes  []*node
	// counted is the result of load.
	counted *load
}

// placeNodes works out, as the MCO does, which pool each node is in.
func (p *pass) placeNodes() {
	p.pools = map[string]*pool{
		katav1.PoolName: {Pool: Pool{Name: katav1.PoolName}},
		workerPool:      {Pool: Pool{Name: workerPool}},
	}
	for _, observed := range p.Pools {
		p.pools[observed.Name] = &pool{Pool: observed, exists: true}
	}
	p.podsOn = map[string][]KataPod{}
	for _, pod := range p.KataPods {
		p.podsOn[pod.Node] = append(p.podsOn[pod.Node], pod)
	}
	p.takingOver = p.findsOldOperator()

	p.nodes = make([]node, len(p.Nodes))
	noRecord := &katav1.NodeRecord{}
	for i := range p.Nodes {
		n := &p.nodes[i]
		*n = node{Node: &p.Nodes[i], out: &p.plan.Nodes[i], has: p.Nodes[i].Marks(), before: noRecord}
		if n.Record != nil && n.Record.NodeUID == n.UID {
			n.before = n.Record
		}
		*n.out = NodePlan{Node: n.Node, Record: *n.before}
		if !p.external && n.OS != "windows" {
			p.place(n)
		}
		n.matched = p.matches(n)
	}
}

func (p *pass) place(n *node) {
	ours := p.pools[katav1.PoolName]
	var inMaster, inWorker, inOurs bool
	for i := range p.Pools {
		switch candidate := &p.Pools[i]; {
		case candidate.Selector == nil || !candidate.Selector.Matches(n.Labels):
		case candidate.Name == masterPool:
			inMaster = true
		case candidate.Name == workerPool:
			inWorker = true
		case candidate.Name == katav1.PoolName:
			inOurs = true
		default:
			n.otherPools = append(n.otherPools, candidate.Name)
		}
	}
	switch {
	case len(n.otherPools) > 1:
	case inMaster:
		n.home = p.pools[masterPool]
	case len(n.otherPools) == 1:
		n.home = p.pools[n.otherPools[0]]
	case inWorker:
		n.home = p.pools[workerPool]
	}

	n.onOurConfig = IsRenderedFor(n.Machine.Current, katav1.PoolName) || IsRenderedFor(n.Machine.Desired, katav1.PoolName)
	if ours.exists && !ours.Ours {
		n.member = inOurs && !inMaster && (len(n.otherPools) == 0 || n.onOurConfig)
		n.inherited = n.member
	} else {
		// A label that we did not set, and that the MCO has not acted on, counts for
		// nothing: the node waits for its turn like any other.
		n.member = n.has.Enrolled && !inMaster && (n.onOurConfig || !n.before.InstallStartedAt.IsZero())
	}
	switch {
	case n.member && len(n.otherPools) == 0:
		ours.nodes = append(ours.nodes, n)
	case !n.member && n.home != nil:
		n.home.nodes = append(n.home.nodes, n)
		config := p.extensionFor(n.home.Name)
		n.inherited = config != nil && !config.Ours
	}
}

// matches applies the selector. An empty one means the workers, not every node.
func (p *pass) matches(n *node) bool {
	if p.selector.Empty() {
		return p.isWorker(n) || p.wantsInPlace(n.home)
	}
	return p.selector.Matches(n.Labels)
}

func (p *pass) isWorker(n *node) bool {
	plainKubernetes := !p.APIs.OpenShift && !p.APIs.MachineConfig
	return n.Labels.Has(workerRole) || (plainKubernetes && !isControlPlane(n.Labels))
}

// IsRenderedFor reports whether a name is rendered-POOL-HASH.
func IsRenderedFor(config, pool string) bool {
	cut := strings.LastIndexByte(config, '-')
	name, rendered := strings.CutPrefix(config[:max(cut, 0)], "rendered-")
	return rendered && name == pool
}

// viaOurPool reports whether kata-oc gave, is giving or is taking the runtime.
func (n *node) viaOurPool() bool { return n.member || n.onOurConfig }

// runsExtension reports whether the node has booted into a config with Kata.
func (p *pass) runsExtension(n *node) bool { return p.hasExtension(n.Machine.Current) }

func (p *pass) hasExtension(config string) bool {
	return slices.ContainsFunc(p.Rendered[config].Extensions, p.isKataExtension)
}

// limit is the pool's maxUnavailable as the MCO reads it.
func (pool *pool) limit() int { return scale(pool.MaxUnavailable, len(pool.nodes)) }

// scale rounds a percentage down, and never gives less than one.
func scale(limit *intstr.IntOrString, total int) int {
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(limit, total, false) // unset is 1, like nonsense
	return max(scaled, 1)
}
