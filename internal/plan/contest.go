package plan

import "time"

const (
	// freeRemovals is how often in a row the role is removed without delay.
	freeRemovals = 3
	firstBackOff = 30 * time.Second
	maxBackOff   = 10 * time.Minute
	// contestMemory is how long a removal counts towards a contest.
	contestMemory = 30 * time.Minute
	// maxClockSkew is how far ahead the clock of an earlier leader may have been.
	maxClockSkew = time.Minute
)

const contestAdvice = "Something keeps putting the role kata-oc back, so Kata pods may land where they cannot start. " +
	"Remove the label from the node's MachineSet and Machine, or from whatever else sets it."

// pastRemovals ignores a date in the future, as a node can write its own annotations.
func (p *pass) pastRemovals(n *node) RoleRemovals {
	if n.RoleRemovals.Last.After(p.now.Add(maxClockSkew)) {
		return RoleRemovals{Count: n.RoleRemovals.Count}
	}
	return n.RoleRemovals
}

// withdrawRole counts removals of the role, and backs off when it keeps coming
// back. The Machine API restores a Machine's labels on every change to its Node,
// so removing it each time would be a write loop.
func (p *pass) withdrawRole(n *node) {
	past := p.pastRemovals(n)
	switch {
	case n.out.Marks.Role || p.plan.Release:
		return
	case !n.has.Role:
		forgotten := !n.out.Tracked && past.Count > 0 &&
			((n.Record != nil && past.Count == 1) || p.passed(past.Last.Add(contestMemory)))
		if !forgotten {
			n.out.RoleRemovals = past.Count
		}
		n.out.Contested = past.Count > freeRemovals && !p.passed(past.Last.Add(firstBackOff))
		return
	}

	if p.now.After(past.Last.Add(contestMemory)) {
		n.out.RoleRemovals = 1
		return
	}
	n.out.RoleRemovals, n.out.Contested = past.Count+1, past.Count >= freeRemovals
	if n.out.Contested && !p.passed(past.Last.Add(min(firstBackOff<<min(past.Count-freeRemovals, 5), maxBackOff))) {
		n.out.Marks.Role, n.out.RoleRemovals = true, past.Count
	}
}
