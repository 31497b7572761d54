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
	// AskTenants names new nodes that would go if they are empty.
	AskTenants []string
}

// Spend grants wishes in order, as far as the capacity goes. Installs go first,
// so that Kata pods have somewhere to move to.
func Spend(waits []Wait, capacity installer.Capacity, lanes map[installer.Queue]installer.Lane, stages Stages) Decision {
	waits = slices.SortedFunc(slices.Values(waits), func(a, b Wait) int {
		if a.Queue.Action != b.Queue.Action {
			return cmp.Compare(a.Queue.Action, b.Queue.Action)
		}
		if a.Stage != b.Stage {
			return cmp.Compare(stages.byName[a.Stage].order, stages.byName[b.Stage].order)
		}
		if a.Last != b.Last {
			return map[bool]int{true: 1, false: -1}[a.Last]
		}
		return InOrder(a.Node, b.Node)
	})
	var d Decision
	granted, reported, others := map[installer.Queue]int{}, map[Wait]bool{}, capacity.Others
	for _, wait := range waits {
		lane, limit := lanes[wait.Queue], capacity.Limit
		if wait.Queue.Action == katav1.ActionInstall && !capacity.Tried {
			limit = 1
		}
		hold := Hold{Queue: wait.Queue, Cause: lane.Hold}
		if hold.Cause == nil && !lane.Whole {
			hold.Stage, hold.Cause = wait.Stage, stages.byName[wait.Stage].hold
		}
		held := hold.Cause != nil || (!lane.Whole && !stages.Admits(wait.Stage, wait.Node))
		if held && wait.New && lane.OpenToNewNodes && capacity.Tried {
			if wait.Node.Tenants == nil && capacity.InFlight < limit {
				d.AskTenants = append(d.AskTenants, wait.Node.Name)
			}
			held = wait.Node.Tenants == nil || wait.Node.Tenants.Evicted > 0
		}
		switch group := (Wait{Queue: hold.Queue, Stage: hold.Stage}); {
		case held:
			if hold.Cause != nil && !reported[group] {
				d.Holds, reported[group] = append(d.Holds, hold), true
			} else if !reported[group] {
				d.Holds, reported[group] = append(d.Holds, stages.holdForRack(wait, waits)), true
			}
		case lane.Whole || wait.Queue.Action == katav1.ActionUpdate:
		case len(others) >= limit:
			// Only the next in line names them, or each would rewrite every waiting node.
			step := "Update of " + strings.Join(others[:min(len(others), 3)], ",")
			d.Holds = append(d.Holds, Hold{Queue: wait.Queue, Node: wait.Node.Name, Cause: cause.MayStall(step, otherUpdates(others), otherUpdates(others))})
			others = nil
		case capacity.InFlight+len(d.Grants) < limit && granted[wait.Queue] < lane.Room && len(d.Grants) < maxGrants:
			d.Grants = append(d.Grants, wait)
			granted[wait.Queue]++
		}
	}
	return d
}

// InOrder compares nodes by their turn: by zone as the MCO has them, and then by name.
func InOrder(a, b *facts.Node) int {
	if a.Zone != b.Zone {
		return mco.CompareZones(a.Zone, b.Zone)
	}
	return cmp.Compare(a.Name, b.Name)
}
