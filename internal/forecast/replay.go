package forecast

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/budget"
	"github.com/katagate/katagate/internal/plan/facts"
)

// The planner costs a pass over all nodes, and a rollout can have as many waves as
// nodes. So while the waves only repeat themselves, the forecast asks the planner's
// budget directly, about the nodes at the head of each queue.

// queue is the nodes that wait for nothing but their turn to move to one pool.
type queue struct {
	to    *pool
	waits []budget.Wait
}

// pacer keeps the counts that the budget is given.
type pacer struct {
	pools
	w            *world
	ours, worker *pool
	queues       map[installer.Queue]*queue
	// selected is what a percentage is taken of, and stuck the places in the budget
	// that no wave gives back.
	selected, stuck int
	// working is true while kata-oc has our pace.
	working bool
	// mixed is true while several stages are open, which only the planner can order.
	mixed bool
	// untried is true while kata-oc is empty.
	untried bool
}

// round is the nodes that go between two waves.
type round struct {
	nodes []*facts.Node
	// turning is true when a queue or a pool's backlog ends, which may change any decision.
	turning bool
}

// matches is false for a turning round, as it says nothing of those that follow.
func (r *round) matches(grants sets.Set[*facts.Node]) bool {
	return r != nil && !r.turning && len(r.nodes) == len(grants) && grants.HasAll(r.nodes...)
}

// replay foretells the planner's next round. If the last one was foretold rightly,
// it first plays those that only repeat it.
func (w *world) replay(pools pools, trusted bool) *round {
	p := w.newPacer(pools)
	for {
		next := p.next()
		if !trusted || next.turning || w.mayTurn {
			return next
		}
		for _, n := range next.nodes {
			grant := memory.Grant{Action: katav1.ActionUninstall, At: w.now}
			if pools.of[n] == p.ours {
				grant.Action = katav1.ActionInstall
			}
			w.enrol(plan.Enrolment{Node: n, InPool: grant.Action == katav1.ActionInstall, Grant: grant, Reboots: true})
		}
		if p.working {
			p.ours.MaxUnavailable = p.paced().MaxUnavailable
		}
		if !w.runWave(pools) {
			return nil
		}
	}
}

var (
	installs = installer.Queue{Action: katav1.ActionInstall, Pool: katav1.PoolName}
	removals = installer.Queue{Action: katav1.ActionUninstall, Pool: mco.Worker}
)

func (w *world) newPacer(pools pools) *pacer {
	p := &pacer{pools: pools, w: w, ours: pools.named(katav1.PoolName), worker: pools.named(mco.Worker)}
	if p.ours == nil || p.worker == nil {
		return p
	}
	queued := sets.New[*facts.Node]()
	for i := range w.words.Nodes {
		n := &w.words.Nodes[i]
		if n.Counts {
			p.selected++
		}
		awaitsItsTurn := n.Record.Reason == katav1.ReasonQueued || n.Record.Reason == katav1.ReasonDrainWouldBlock
		switch {
		case awaitsItsTurn && (n.Queue == installs || n.Enrolled) && n.Request != "":
			queued.Insert(n.Node)
		case n.Queue.Action == katav1.ActionUpdate && !n.Node.Machine.Available() && n.State.InOwnPool:
			p.stuck++
		}
	}

	p.queues = map[installer.Queue]*queue{installs: {to: p.ours}, removals: {to: p.worker}}
	stages := sets.New[string]()
	for _, wait := range slices.SortedFunc(slices.Values(w.last.Waits()), w.last.Stages.CompareTurns) {
		q := p.queues[wait.Queue]
		if q == nil || !queued.Has(wait.Node) || !w.last.Stages.Admits(wait.Stage, wait.Node) {
			continue
		}
		q.waits = append(q.waits, wait)
		if wait.Queue == installs {
			stages.Insert(wait.Stage)
		}
	}
	p.mixed, p.untried = len(stages) > 1, p.ours.load.Members == 0
	p.working = ptr.Equal(p.ours.MaxUnavailable, p.paced().MaxUnavailable)
	return p
}

// paced is kata-oc as it is while we have work there.
func (p *pacer) paced() mco.Pool {
	paced, last := *p.ours.Pool, p.w.last
	pace := budget.Pace(last.Intent, last.Stages, budget.Size{Selected: p.selected, InPool: p.ours.load.Members})
	paced.MaxUnavailable = cmp.Or(pace, p.w.OwnPool.Memory.Pace.Admins)
	return paced
}

// next moves the nodes of one round to their new pools. A percentage changes as
// they move, so it asks again until no more may go.
func (p *pacer) next() *round {
	endsItsBacklog := func(each *pool) bool { return each.load.Pending > 0 && each.load.Pending <= each.free() }
	gateMayOpen := p.ours != nil && p.ours.Paused && p.ours.load.Pending > 0
	r := &round{turning: p.mixed || gateMayOpen || slices.ContainsFunc(p.all, endsItsBacklog)}
	moved := map[*pool]int{}
	for grants := p.spend(moved); len(grants) > 0; grants = p.spend(moved) {
		for _, grant := range grants {
			q := p.queues[grant.Queue]
			p.move(grant.Node, q.to)
			moved[q.to]++
			r.nodes, q.waits = append(r.nodes, grant.Node), q.waits[1:]
			r.turning = r.turning || p.untried || len(q.waits) == 0
		}
	}
	for _, each := range p.all {
		starting := each.backlog[:min(each.free(), len(each.backlog))]
		r.turning = r.turning || slices.ContainsFunc(starting, p.w.mayBeFreedByReboot)
	}
	return r
}

// spend asks the budget, given how many nodes this round has moved to each pool.
func (p *pacer) spend(moved map[*pool]int) []budget.Wait {
	if p.queues == nil {
		return nil
	}
	rules := map[*pool]mco.Pool{p.ours: p.paced(), p.worker: *p.worker.Pool}
	capacity := budget.Capacity{Limit: rules[p.ours].Limit(p.ours.load), InFlight: p.stuck, Tried: !p.untried}
	var heads []budget.Wait
	states := map[installer.Queue]installer.QueueState{}
	for name, q := range p.queues {
		rule, load := rules[q.to], q.to.load
		capacity.InFlight += moved[q.to]
		if !rule.Paused {
			capacity.InFlight += min(load.Pending-moved[q.to], rule.Free(load))
		}
		states[name] = installer.QueueState{Room: rule.Room(load)}
		heads = append(heads, q.waits[:min(len(q.waits), capacity.Limit)]...)
	}
	return budget.Spend(heads, capacity, states, p.w.last.Stages).Grants
}

// mayBeFreedByReboot is true for a node that has failed, or whose Kata pods hold it.
func (w *world) mayBeFreedByReboot(n *facts.Node) bool {
	record := w.status.Record(n)
	return record.Phase.Failed() || record.Reason == katav1.ReasonKataPodsRunning
}

func (p *pacer) move(n *facts.Node, to *pool) {
	if from := p.of[n]; from != nil {
		from.load.Members--
		if n.Machine.Desired != from.Target {
			from.load.Pending--
		}
	}
	p.of[n], to.load, to.backlog = to, to.load.With(n.Name, n.Machine, to.Target), append(to.backlog, n)
}
