package budget

import (
	"cmp"
	"slices"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// maxGrants bounds the reboots of one decision, so that all of them are written
// while the read that they rest on is still fresh.
const maxGrants = 200

// maxBlockedHolds bounds the nodes that say that they start last. The others show as queued.
const maxBlockedHolds = 20

// Wait is one node in a queue.
type Wait struct {
	Node  *facts.Node
	Queue installer.Queue
	// Stage is set for an install, if there are stages. New is true for a node that
	// has just joined and may skip the windows and the stages, if it is empty.
	Stage string
	New   bool
	// Last is true for a node that cannot run the main class. Its proof may wait for
	// the cloud adaptor, and says little about the others.
	Last bool
}

// wouldBlock reports whether the node would stay cordoned, and reboot whenever a PodDisruptionBudget relents.
func (w Wait) wouldBlock() bool { return len(w.Node.DrainBlocks) > 0 }

func (w Wait) isKnownToBeEmpty() bool { return w.Node.Drain != nil && w.Node.Drain.Evicted == 0 }

// Hold is why a queue does not move. With Stage or Node set, only those nodes show it.
type Hold struct {
	Queue       installer.Queue
	Stage, Node string
	Cause       cause.Cause
}

// Decision is who goes, and why the others do not. A node that is in neither
// list waits for no more than its turn.
type Decision struct {
	Grants []Wait
	Holds  []Hold
	// AskDrains names new nodes that would go if they are empty.
	AskDrains []string
}

// Spend grants requests in order, as far as the capacity goes.
func Spend(waits []Wait, capacity Capacity, queues map[installer.Queue]installer.QueueState, stages Stages) Decision {
	s := spender{capacity: capacity, stages: stages, granted: map[installer.Queue]int{}, reported: map[group]bool{}}
	for _, wait := range slices.SortedFunc(slices.Values(waits), stages.CompareTurns) {
		s.answer(wait, queues[wait.Queue])
	}
	s.nameIdleRack()
	return s.Decision
}

// spender is a decision in the making.
type spender struct {
	Decision
	capacity Capacity
	stages   Stages
	granted  map[installer.Queue]int
	reported map[group]bool
	// blocked has the nodes that start last.
	blocked []Wait
}

func (s *spender) answer(wait Wait, queue installer.QueueState) {
	limit, others := s.capacity.limitFor(wait.Queue.Action), s.capacity.Others
	hold, isHeld := holdOn(wait, queue, s.stages)
	if isHeld && wait.New && queue.OpenToNewNodes && s.capacity.Tried {
		if wait.Node.Drain == nil && s.capacity.InFlight < limit {
			s.AskDrains = append(s.AskDrains, wait.Node.Name)
		}
		isHeld = !wait.isKnownToBeEmpty()
	}
	hasRoom := s.capacity.InFlight+len(s.Grants) < limit && s.granted[wait.Queue] < queue.Room && len(s.Grants) < maxGrants

	switch {
	case isHeld:
		s.reportOnce(hold, groupOf(wait, queue))
	case queue.Whole || wait.Queue.Action == katav1.ActionUpdate:
	case len(s.capacity.Stuck) >= limit:
		why := stuckTurns(s.capacity.Stuck)
		s.reportOnce(Hold{Queue: wait.Queue, Cause: cause.MayStall("Stuck turns", why, why)}, group{queue: wait.Queue})
	case len(others) >= limit, len(others) > 0 && queue.Room <= 0:
		// Only the next in line names them, or each would rewrite every waiting node.
		s.holdAlone(wait, waitForOthers(others))
		s.capacity.Others = nil
	case wait.wouldBlock() && (!hasRoom || s.capacity.AwaitsReports || s.capacity.ExpectsRemoval):
		s.blocked = append(s.blocked, wait)
		if len(s.blocked) <= maxBlockedHolds {
			s.holdAlone(wait, startsLast(wait.Node.DrainBlocks))
		}
	case hasRoom:
		s.Grants = append(s.Grants, wait)
		s.granted[wait.Queue]++
	}
}

// nameIdleRack is for a rack whose remaining nodes start last, while nothing moves. The nodes of later racks
// then wait for more than their turn. It comes after the holds of single nodes, as a node shows the first that fits.
func (s *spender) nameIdleRack() {
	if len(s.blocked) == 0 || s.capacity.InFlight+len(s.Grants) > 0 {
		return
	}
	first := s.blocked[0]
	why := s.stages.byName[first.Stage].rackHold
	holdsLaterRack := why != nil && s.reported[group{first.Queue, first.Stage}]
	if holdsLaterRack {
		s.Holds = append(s.Holds, Hold{Queue: first.Queue, Stage: first.Stage, Cause: why})
	}
}

func (s *spender) reportOnce(hold Hold, of group) {
	if !s.reported[of] {
		s.Holds = append(s.Holds, hold)
		s.reported[of] = true
	}
}

func (s *spender) holdAlone(wait Wait, why cause.Cause) {
	s.Holds = append(s.Holds, Hold{Queue: wait.Queue, Node: wait.Node.Name, Cause: why})
}

// group is the waiting nodes that one hold speaks for.
type group struct {
	queue installer.Queue
	stage string
}

func groupOf(wait Wait, queue installer.QueueState) group {
	if queue.Hold != nil {
		return group{queue: wait.Queue}
	}
	return group{wait.Queue, wait.Stage}
}

// limitFor lets the first node go alone.
func (c Capacity) limitFor(action katav1.Action) int {
	if action == katav1.ActionInstall && !c.Tried {
		return 1
	}
	return c.Limit
}

// holdOn finds what holds a node: its queue, its stage or its rack.
func holdOn(wait Wait, queue installer.QueueState, stages Stages) (Hold, bool) {
	turn := stages.byName[wait.Stage]
	switch {
	case queue.Hold != nil && wait.Queue.Action == katav1.ActionInstall && !queue.Whole && isPassing(queue.Hold):
		// Only the next in line shows it, or it would cost two writes for every waiting node.
		return Hold{Queue: wait.Queue, Node: wait.Node.Name, Cause: queue.Hold}, true
	case queue.Hold != nil:
		return Hold{Queue: wait.Queue, Cause: queue.Hold}, true
	case queue.Whole:
		return Hold{}, false
	case turn.hold != nil:
		return Hold{Queue: wait.Queue, Stage: wait.Stage, Cause: turn.hold}, true
	case stages.Admits(wait.Stage, wait.Node):
		return Hold{}, false
	case turn.rackIsStuck:
		return Hold{Queue: wait.Queue, Stage: wait.Stage, Cause: turn.rackHold}, true
	}
	// Only the next in line shows it, or each rack would rewrite every waiting node.
	return Hold{Queue: wait.Queue, Node: wait.Node.Name, Cause: turn.rackHold}, true
}

// isPassing is true for a hold that ends by itself in the ordinary course of a rollout.
func isPassing(hold cause.Cause) bool {
	return hold.Words().Reason == katav1.ReasonWaitingForRender
}

func waitForOthers(nodes []string) cause.Cause {
	step := "Update of " + strings.Join(nodes[:min(len(nodes), 3)], ",")
	return cause.MayStall(step, otherUpdates(nodes), otherUpdates(nodes))
}

// CompareTurns puts first the nodes that can finish. Of those, installs go first, so
// that Kata pods have somewhere to move to.
func (s Stages) CompareTurns(a, b Wait) int {
	switch {
	case a.wouldBlock() && !b.wouldBlock():
		return 1
	case b.wouldBlock() && !a.wouldBlock():
		return -1
	case a.Queue.Action != b.Queue.Action:
		return cmp.Compare(a.Queue.Action, b.Queue.Action)
	case a.Stage != b.Stage:
		return cmp.Compare(s.byName[a.Stage].order, s.byName[b.Stage].order)
	case a.Last && !b.Last:
		return 1
	case b.Last && !a.Last:
		return -1
	}
	return InOrder(a.Node, b.Node)
}

// InOrder compares nodes by their turn: by zone as the MCO has them, and then by name.
func InOrder(a, b *facts.Node) int {
	if a.Zone != b.Zone {
		return mco.CompareZones(a.Zone, b.Zone)
	}
	return cmp.Compare(a.Name, b.Name)
}
