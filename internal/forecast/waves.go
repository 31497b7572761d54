package forecast

import (
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/budget"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
)

// pool is the work that the MCO has in one pool, kept so that a wave costs no more
// than its own nodes.
type pool struct {
	*mco.Pool
	load mco.Load
	// updating nodes have been started. Of those that wait, backlog is in the MCO's
	// order, and the updates of unrelated have nothing to do with us.
	updating, backlog, unrelated []*facts.Node
}

// pools is the MCO's work, and the pool of each node.
type pools struct {
	all []*pool
	of  map[*facts.Node]*pool
}

func (p pools) named(name string) *pool {
	if i := slices.IndexFunc(p.all, func(each *pool) bool { return each.Name == name }); i >= 0 {
		return p.all[i]
	}
	return nil
}

func (w *world) survey() pools {
	found := pools{of: make(map[*facts.Node]*pool, len(w.Nodes))}
	for i := range w.Pools {
		found.all = append(found.all, &pool{Pool: &w.Pools[i]})
	}
	for i := range w.Nodes {
		n := &w.Nodes[i]
		p := found.named(w.Pools.Match(n.Labels).Pool())
		if p == nil {
			continue
		}
		switch found.of[n], p.load = p, p.load.With(n.Name, n.Machine, p.Target); {
		case n.Machine.Updating():
			p.updating = append(p.updating, n)
		case !n.Machine.Available() || w.isUpToDate(n.Machine, p.Pool):
		case w.purposeOf(n.Machine, w.whenUpdated(n.Machine, p.Pool)) == "":
			p.unrelated = append(p.unrelated, n)
		default:
			p.backlog = append(p.backlog, n)
		}
	}
	for _, p := range found.all {
		slices.SortFunc(p.backlog, budget.InOrder)
	}
	return found
}

// free is on how many nodes the MCO starts.
func (p *pool) free() int {
	if p.Paused {
		return 0
	}
	return p.Free(p.load)
}

// runWave plays the MCO's node controller and daemons for one round of reboots,
// and reports whether any node moved.
func (w *world) runWave(pools pools) (moved bool) {
	var wave []Reboot
	var start waveStart
	for _, p := range pools.all {
		for _, n := range p.takeDue(pools) {
			wasBehindOnOurs := w.wasBehindOnOurs(n, p.Name)
			switch reboot, spared := w.reboot(n, p.Pool); {
			case spared:
				w.spared[reboot.Purpose] = append(w.spared[reboot.Purpose], n.Name)
			case reboot.Purpose != "":
				wave, start = append(wave, reboot), start.with(w, n, reboot)
			case !wasBehindOnOurs: // else its update is reverted before it came
				w.assumedUpdated.Insert(n.Name)
			}
			w.granted.Delete(n.Name)
			w.mayTurn = w.mayTurn || w.decisive.Has(n.Name)
			moved = true
		}
	}
	if wave != nil {
		w.out.Waves, w.out.starts, w.wroteConfigs = append(w.out.Waves, wave), append(w.out.starts, start), false
		w.shortenRemovalDelay()
	}
	return moved
}

// wasBehindOnOurs reports whether the node lacks a change of ours that its pool had at the start.
func (w *world) wasBehindOnOurs(n *facts.Node, pool string) bool {
	atStart := w.start.Pools.Get(pool)
	return atStart != nil && differInOurs(w.Rendered[n.Machine.Current], w.Rendered[atStart.Target])
}

// takeDue gives the members that the MCO is updating, and those that it starts on.
func (p *pool) takeDue(pools pools) []*facts.Node {
	due, free := p.updating, p.free()
	if free > 0 { // other updates are not ours to list, so their pace does not matter
		due, p.unrelated = append(due, p.unrelated...), nil
	}
	for ; free > 0 && len(p.backlog) > 0; p.backlog = p.backlog[1:] {
		if n := p.backlog[0]; pools.of[n] == p { // else it has left since
			due, free = append(due, n), free-1
		}
	}
	p.load.Pending -= len(due) - len(p.updating)
	p.updating, p.load.Updating = nil, 0
	return due
}

// reboot gives even a node that is spared a new boot, after which it is proven at once.
func (w *world) reboot(n *facts.Node, pool *mco.Pool) (reboot Reboot, spared bool) {
	updated := w.whenUpdated(n.Machine, pool)
	spared = w.isSpared(pool, n.Machine.Current, updated.Current) && !updated.Layered() && !n.Machine.Layered()
	reboot = Reboot{Node: n.Name, Purpose: w.purposeOf(n.Machine, updated), Pool: pool.Name, Started: n.Machine.Updating()}
	if stage := w.last.Intent.StageOf(n.Labels); reboot.Purpose == Install && pool.Name == katav1.PoolName && stage != intent.LastStage {
		reboot.Stage = stage
	}
	n.Machine = updated
	n.BootID += "+"
	w.rebooted.Insert(n.Name)
	n.RuntimeHandlers, n.BootTests = nil, nil
	if reboot.Purpose != "" && !spared && n.HasKataPods() {
		n.KataPods = nil
		w.drained.Insert(n.Name)
	}
	return reboot, spared
}

// whenUpdated is a machine after its next update. Only kata-oc has an image that the forecast knows.
func (w *world) whenUpdated(machine mco.Machine, pool *mco.Pool) mco.Machine {
	config, image := pool.Target, machine.DesiredImage
	switch {
	case machine.Updating():
		config = machine.Desired
	case pool.Name == katav1.PoolName && w.APIs.Layering:
		image = w.OwnPool.Image.Name
	case pool.Name != katav1.PoolName && machine.Uses(katav1.PoolName):
		image = ""
	}
	return mco.Machine{Current: config, Desired: config, Idle: true, CurrentImage: image, DesiredImage: image}
}

func (w *world) isUpToDate(machine mco.Machine, pool *mco.Pool) bool {
	updated := w.whenUpdated(machine, pool)
	return machine.Current == updated.Current && machine.CurrentImage == updated.CurrentImage
}

// purposeOf also counts an update of kata-oc that brings only a new image.
func (w *world) purposeOf(before, after mco.Machine) Purpose {
	if before.Current == after.Current && before.CurrentImage != after.CurrentImage && before.Uses(katav1.PoolName) {
		return Update
	}
	return w.purpose(before.Current, after.Current)
}
