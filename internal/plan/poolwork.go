package plan

import (
	"cmp"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

// poolWork is reboots that we cause and that no node's phase shows: for a new log
// level, or of the unselected nodes of an existing pool.
type poolWork struct {
	why *cause
	// left names the nodes that have yet to reboot.
	left []string
}

// awaitPool notes the nodes of a pool that are behind, and reports whether any is.
func (p *pass) awaitPool(pool *pool, behind func(*node) bool, purpose string) bool {
	before := len(p.poolWork.left)
	for _, n := range pool.nodes {
		if behind(n) {
			p.poolWork.left = append(p.poolWork.left, n.Name)
		}
	}
	if len(p.poolWork.left) == before {
		return false
	}
	p.poolWork.why = rebootsFor(pool, purpose)
	return true
}

func rebootsFor(pool *pool, purpose string) *cause {
	return cmp.Or(pool.stopped(), &cause{katav1.ReasonUpdating, "The MCO reboots the nodes of " + pool.Name + " for " + purpose + "."})
}

// followPoolWork calls for a person when no node has finished for an hour.
func (p *pass) followPoolWork() {
	work := p.poolWork
	if len(work.left) == 0 || work.why.reason == katav1.ReasonPoolPaused {
		return
	}
	progress := p.Config.Status.PoolProgress
	if progress == nil || int(progress.NodesLeft) != len(work.left) {
		progress = &katav1.PoolProgress{NodesLeft: int32(len(work.left)), Since: p.second()}
	}
	p.plan.Status.PoolProgress = progress
	if p.passed(progress.Since.Add(stallTime)) {
		p.problems = append(p.problems, cause{katav1.ReasonPoolStalled,
			"No progress for over an hour, with " + text.List(work.left, 3) + " still to reboot. " + work.why.message})
	}
}
