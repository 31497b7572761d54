package plan

import (
	"fmt"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

// load is how much of a pool's allowance the MCO is using, or is about to.
type load struct {
	// updating nodes are being worked on, and pending ones are next.
	updating, pending int
	// blockers use up the allowance and will not give it back by themselves.
	blockers []string
}

// load counts the pool's nodes as the MCO does, once.
func (pool *pool) load() *load {
	if pool.counted != nil {
		return pool.counted
	}
	pool.counted = &load{}
	for _, n := range pool.nodes {
		switch {
		case n.Machine.Degraded && n.Machine.Current != n.Machine.Desired:
			pool.counted.blockers = append(pool.counted.blockers, n.Name+" (degraded)")
		case n.Machine.Updating():
			pool.counted.updating++
		case n.Unavailable != "":
			pool.counted.blockers = append(pool.counted.blockers, n.Name+" ("+n.Unavailable+")")
		case n.Machine.Desired != pool.Target:
			pool.counted.pending++
		}
	}
	return pool.counted
}

// free is how many more nodes the MCO could start on at once.
func (pool *pool) free() int {
	load := pool.load()
	return max(pool.limit()-load.updating-len(load.blockers), 0)
}

// stopped says why the MCO would start on no node of the pool, or nil.
func (pool *pool) stopped() *cause {
	if paused := pool.paused(); paused != nil {
		return paused
	}
	if blockers := pool.load().blockers; len(blockers) >= pool.limit() {
		return &cause{katav1.ReasonPoolBlocked, fmt.Sprintf(
			"The pool %s updates no node while these are unavailable: %s. Mend or uncordon them, or raise its maxUnavailable.",
			pool.Name, text.List(blockers, 3))}
	}
	return nil
}

func (pool *pool) paused() *cause {
	if !pool.Paused {
		return nil
	}
	return &cause{katav1.ReasonPoolPaused, fmt.Sprintf(
		`The pool %s is paused. To resume: oc patch machineconfigpool %[1]s --type merge -p '{"spec":{"paused":false}}'`, pool.Name)}
}

// unavailable says why the MCO would pass the node over, or nil.
func (n *node) unavailable() *cause {
	switch {
	case n.Machine.Degraded && len(n.otherPools) == 0:
		return &cause{katav1.ReasonNodeUnavailable, degradedUpdate(n).message}
	case n.Machine.Updating() || n.Machine.Current == "":
		return &cause{katav1.ReasonOtherUpdate, "Waits for the MCO to finish another update, of this node."}
	case n.Unavailable == Cordoned:
		return &cause{katav1.ReasonNodeUnavailable, "The MCO passes over a cordoned node. To let it go on: oc adm uncordon " + n.Name}
	case n.Unavailable != "":
		return &cause{katav1.ReasonNodeUnavailable, "The MCO passes over a node that is " + n.Unavailable +
			". Mend it, or delete the Node if it is gone for good. See: oc describe node " + n.Name}
	}
	return nil
}

var updating = &cause{katav1.ReasonUpdating, "The MCO drains, updates and reboots the node."}

// followUpdate reports on a reboot that was handed to the MCO.
func (p *pass) followUpdate(n *node, to *pool, phase, failed katav1.Phase) {
	switch {
	case n.Machine.Degraded:
		n.set(failed, degradedUpdate(n))
	case n.Machine.Updating():
		n.set(phase, updating)
	case to.stopped() != nil:
		n.set(phase, to.stopped())
	case n.Unavailable != "":
		n.set(phase, n.unavailable())
	case to.load().pending > to.free():
		n.set(phase, &cause{katav1.ReasonQueued, "Waits for the MCO, which updates the pool " + to.Name + " at that pool's pace."})
	default:
		n.set(phase, updating)
	}
}
