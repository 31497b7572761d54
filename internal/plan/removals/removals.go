// Package removals answers: are so many nodes deselected that a person must agree?
package removals

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/lifecycle"
	"github.com/katagate/katagate/internal/text"
)

// Decision is what becomes of the deselected nodes that await their count.
type Decision struct {
	// Allowed are those whose removal may start.
	Allowed sets.Set[*facts.Node]
	// Hold is nil unless all of them wait for Approval.
	Hold     cause.Cause
	Approval katav1.PendingApproval
	Memory   memory.MassRemoval
}

// Decide counts all deselected nodes that still have Kata, so that a slip is seen whole.
func Decide(want *intent.Intent, nodes []lifecycle.Decision, now time.Time) Decision {
	stored := want.Memory.MassRemoval
	if want.SelectionKept != nil {
		return Decision{Memory: stored}
	}
	c := count(nodes, stored)
	decision := Decision{Allowed: allow(c.approved)}
	if len(c.approved) > 0 {
		decision.Memory.ApprovedAt = stored.ApprovedAt
	}
	if len(c.waiting) == 0 {
		return decision
	}

	limit, _ := intstr.GetScaledValueFromIntOrPercent(want.Spec.Rollout.MaxRemovals, c.withKata, true) // it has been validated
	mass := describe(c)
	switch {
	case c.leaving == 0, c.leaving <= limit && c.leaving < c.withKata:
		due := slices.DeleteFunc(c.waiting, func(node *lifecycle.Decision) bool { return !node.IsDue })
		decision.Allowed = decision.Allowed.Union(allow(due))
	case want.Approves(mass.approval) && !slices.ContainsFunc(c.waiting, isUntimed):
		decision.Allowed = decision.Allowed.Union(allow(c.waiting))
		decision.Memory.ApprovedAt = now
	default:
		decision.Hold, decision.Approval = mass, katav1.PendingApproval{Name: mass.approval, Message: mass.effect()}
		decision.Memory.WithKata = c.withKata
	}
	return decision
}

// census is the nodes that have Kata, and those of them that are deselected.
type census struct {
	withKata, leaving int
	// waiting and approved are the leaving nodes whose removal has not been allowed yet.
	waiting, approved []*lifecycle.Decision
}

func count(nodes []lifecycle.Decision, stored memory.MassRemoval) (c census) {
	for i := range nodes {
		node := &nodes[i]
		// Counting an excluded node among those that keep Kata would make a slip look small.
		counts := hasKata(node) && !node.Node.Excluded
		if counts {
			c.withKata++
		}
		if counts && node.Phase.Leaving() {
			c.leaving++
		}
		deselectedAt := node.Node.Memory.DeselectedAt
		switch {
		case !node.AwaitsCount:
		case !deselectedAt.IsZero() && deselectedAt.Before(stored.ApprovedAt):
			c.approved = append(c.approved, node)
		default:
			c.waiting = append(c.waiting, node)
		}
	}
	if stored.WithKata > 0 {
		c.withKata = max(min(c.withKata, stored.WithKata), c.leaving)
	}
	return c
}

func hasKata(node *lifecycle.Decision) bool {
	switch node.Phase {
	case "", katav1.PhaseWaitingToInstall:
		return false
	case katav1.PhaseFailedToInstall: // another class may work there
		return slices.ContainsFunc(node.Classes, func(class lifecycle.Class) bool { return class.HasLabel })
	}
	return node.KataHasWorked()
}

// isUntimed is true until a node has stored the start of its removalDelay, which names its removal.
// An approval of that node would fit each of its later removals too.
func isUntimed(node *lifecycle.Decision) bool { return node.Node.Memory.DeselectedAt.IsZero() }

func allow(nodes []*lifecycle.Decision) sets.Set[*facts.Node] {
	allowed := sets.New[*facts.Node]()
	for _, node := range nodes {
		if !isUntimed(node) {
			allowed.Insert(node.Node)
		}
	}
	return allowed
}

type massRemoval struct {
	approval          string
	nodes             []string
	leaving, withKata int
	// reboots counts the nodes that lose more than their role, and wholePools has the existing pools that reboot with them.
	reboots    int
	wholePools sets.Set[string]
}

func describe(c census) massRemoval {
	mass := massRemoval{leaving: c.leaving, withKata: c.withKata, wholePools: sets.New[string]()}
	var removals []string
	for _, node := range c.waiting {
		mass.nodes = append(mass.nodes, node.Node.Name)
		removals = append(removals, node.Node.Name, node.Node.Memory.DeselectedAt.String())
		if !node.State.RemovalReboots {
			continue
		}
		mass.reboots++
		if node.State.WholePool != "" {
			mass.wholePools.Insert("the pool " + node.State.Returns)
		}
	}
	mass.approval = cause.ApprovalName("removal", removals...)
	return mass
}

func (m massRemoval) effect() string {
	effect := "Kata is removed from " + text.List(m.nodes, 5) + "."
	switch m.reboots {
	case 0:
		effect += " The removal costs no reboot."
	case 1:
		effect += " The removal drains and reboots 1 node."
	default:
		effect += fmt.Sprintf(" The removal drains and reboots %d nodes.", m.reboots)
	}
	if len(m.wholePools) > 0 {
		effect += " In " + text.List(sets.List(m.wholePools), 5) + ", all nodes reboot, selected or not, at the pool's own pace."
	}
	return effect
}

func (m massRemoval) Words() cause.Words {
	return cause.Say(katav1.ReasonMassRemoval, fmt.Sprintf(
		"The KataConfig no longer selects %s. Taking Kata from %d of %d nodes needs an approval (spec.rollout.maxRemovals), "+
			"so nothing is removed yet. If this is a mistake, correct the selector or the nodes' labels.",
		text.List(m.nodes, 3), m.leaving, m.withKata)).Then("To remove Kata", "kata", "approve", m.approval)
}
