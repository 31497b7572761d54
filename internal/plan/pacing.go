package plan

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

// maxHandOvers bounds the reboots of one pass, so that all of them are written
// while the read that they rest on is still fresh.
const maxHandOvers = 200

// queued does not say which limit holds just now, or each change would rewrite every waiting node.
var queued = map[step]*cause{
	installStep: {katav1.ReasonQueued, "Waits for its turn. The first node goes alone, and once one is proven, maxUnavailable go at a time."},
	removalStep: {katav1.ReasonQueued, "Waits for its turn within maxUnavailable, and within that of the pool that takes it back."},
}

// handOverReboots enrols and un-enrols nodes, as far as the budget goes.
// Installs go first, so that Kata pods have somewhere to move to.
func (p *pass) handOverReboots() {
	var waiting []*node
	for i := range p.nodes {
		if n := &p.nodes[i]; n.next != noStep && (n.onOurConfig || n.home.Name == workerPool) {
			waiting = append(waiting, n)
		}
	}
	if len(waiting) == 0 {
		return
	}
	slices.SortStableFunc(waiting, func(a, b *node) int { return cmp.Or(cmp.Compare(a.next, b.next), InOrder(a.Node, b.Node)) })

	inFlight, others := p.inFlight()
	handed := 0
	budget := map[step]int{removalStep: p.window(), installStep: p.window()}
	if !slices.ContainsFunc(p.pools[katav1.PoolName].nodes, func(n *node) bool { return n.out.Record.Phase == katav1.PhaseReady }) {
		budget[installStep] = 1
	}
	installHold := cmp.Or(p.holdInstalls(), p.pools[workerPool].paused(), p.awaitRender())
	room, stopped := map[*pool]int{}, map[*pool]*cause{}

	for _, n := range waiting {
		to, phase, hold := n.home, katav1.PhaseWaitingToUninstall, p.holdReboots()
		if n.next == installStep {
			to, phase, hold = p.pools[katav1.PoolName], katav1.PhaseWaitingToInstall, installHold
		}
		if _, known := room[to]; !known {
			room[to], stopped[to] = to.free()-to.load().pending, to.stopped()
		}
		switch hold = cmp.Or(hold, n.unavailable(), stopped[to]); {
		case hold != nil:
			n.set(phase, hold)
		case len(others) >= budget[n.next]:
			// Only the next in line names them, or each would rewrite every waiting node.
			n.set(phase, &cause{katav1.ReasonOtherUpdate, "Waits for the MCO to finish another update, of " + text.List(others, 3) + "."})
			others = nil
		case inFlight+handed >= budget[n.next] || room[to] <= 0 || handed == maxHandOvers:
			n.set(phase, queued[n.next])
		default:
			p.handOver(n)
			handed++
			room[to]--
		}
	}
}

func (p *pass) handOver(n *node) {
	if n.out.Marks.Enrolled = n.next == installStep; !n.out.Marks.Enrolled {
		p.takeRuntime(n)
		return
	}
	n.out.NeedsFreshRead = true
	// An earlier claim stands if its label was never written.
	n.out.Record.InstallStartedAt = cmp.Or(n.before.InstallStartedAt, p.second())
	n.set(katav1.PhaseInstalling, updating)
}

// InOrder compares nodes by their turn: by zone, with zoneless nodes last as
// the MCO has them, and then by name.
func InOrder(a, b *Node) int {
	const afterAnyZone = "~"
	return cmp.Or(cmp.Compare(cmp.Or(a.zone(), afterAnyZone), cmp.Or(b.zone(), afterAnyZone)), cmp.Compare(a.Name, b.Name))
}

func (n *Node) zone() string { return n.Labels.Get(corev1.LabelTopologyZone) }

// window is how many nodes may be in flight at once.
func (p *pass) window() int { return p.pools[katav1.PoolName].limit() }

// inFlight counts the nodes that use up the budget, and names those that the MCO
// is updating for another cause. Its own limits are per pool, so two pools could
// take down two nodes where one was meant.
func (p *pass) inFlight() (count int, others []string) {
	for i := range p.nodes {
		n := &p.nodes[i]
		if n.holdsPlace() {
			count++
		} else if n.Machine.Updating() && (n.viaOurPool() || n.home == p.pools[workerPool]) {
			others = append(others, n.Name)
		}
	}
	// Between two nodes of another rollout nothing is updating, but not for long.
	for _, name := range []string{workerPool, katav1.PoolName} {
		pool, pending := p.pools[name], 0
		for _, n := range pool.nodes {
			if !n.holdsPlace() && n.Machine.Done() && n.Unavailable == "" && n.Machine.Desired != pool.Target {
				pending++
			}
		}
		if !pool.Paused {
			count += min(pending, pool.free())
		}
	}
	return count + len(others), others
}

// holdsPlace reports whether a reboot that we handed over has no outcome yet.
func (n *node) holdsPlace() bool {
	// Even if this pass cancels it: the MCO may yet start on the node first.
	if n.member && !n.onOurConfig {
		return true
	}
	phase := n.out.Record.Phase
	return n.out.Tracked && n.next == noStep && n.viaOurPool() &&
		(phase == katav1.PhaseInstalling || phase == katav1.PhaseVerifying || phase == katav1.PhaseUninstalling)
}

// holdByClock says whether the admin has ruled out reboots for now.
func (p *pass) holdByClock() *cause {
	change := p.schedule.nextChange(p.now)
	if !change.IsZero() {
		p.recheck(change)
	}
	switch {
	case p.badRollout != nil:
		return p.badRollout
	case p.spec.Rollout.Paused:
		return &cause{katav1.ReasonPaused, fmt.Sprintf(
			`The rollout is paused. To resume: oc patch kataconfig %s --type merge -p '{"spec":{"rollout":{"paused":false}}}'`, p.Config.Name)}
	case !p.schedule.open(p.now):
		return &cause{katav1.ReasonOutsideWindow, "Waits for the next maintenance window, which opens at " + stamp(change) + "."}
	}
	return nil
}

// holdReboots says why no reboot of any kind may start, or nil.
func (p *pass) holdReboots() *cause {
	if hold := cmp.Or(p.freeze, p.clockHold); hold != nil || !p.takingOver {
		return hold
	}
	return takingOver
}

// holdInstalls says why no node may be given the runtime, or nil.
func (p *pass) holdInstalls() *cause {
	if hold := cmp.Or(p.holdReboots(), p.halt); hold != nil || !p.Upgrading {
		return hold
	}
	return &cause{katav1.ReasonClusterUpgrading, "Waits for the cluster's upgrade to end. See: oc get clusterversion"}
}

func (p *pass) haltOnFailures() *cause {
	var failed []string
	for i := range p.nodes {
		if n := &p.nodes[i]; n.out.Tracked && n.out.Record.Phase == katav1.PhaseFailedToInstall {
			failed = append(failed, n.Name)
		}
	}
	if len(failed) <= int(p.spec.Rollout.MaxFailures) {
		return nil
	}
	return &cause{katav1.ReasonHalted, "Installs are halted, as Kata failed on " + text.List(failed, 3) +
		". They resume when failed nodes are mended or deselected, or spec.rollout.maxFailures is raised."}
}
