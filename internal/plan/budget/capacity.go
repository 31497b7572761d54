package budget

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
)

// Capacity is the budget that all single reboots share.
type Capacity struct {
	Limit int
	// InFlight counts the places that are taken. Others names the nodes among them
	// that are being updated for another cause.
	InFlight int
	Others   []string
	// Stuck has the nodes among them that cannot use their turn until a person acts.
	Stuck []*facts.Node
	// Tried is true once a node has been proven, so that more than one may go.
	Tried bool
	// AwaitsReports is true while a node that could go next has yet to be probed, and
	// ExpectsRemoval while one is about to ask for its removal.
	AwaitsReports, ExpectsRemoval bool
}

// Count says how much of the installer's limit is taken.
func Count(members []*installer.Member, work *installer.Work, stages Stages) Capacity {
	capacity := Capacity{Limit: work.Limit}
	for _, m := range members {
		capacity.Tried = capacity.Tried || (m.HoldsPoolLabel() && m.Phase == katav1.PhaseReady)
		capacity.AwaitsReports = capacity.AwaitsReports || (awaitsReport(m) && stages.isTurnOf(m))
		switch {
		case m.IsRebooting() && isStuck(m):
			capacity.InFlight++
			capacity.Stuck = append(capacity.Stuck, m.Node)
		case m.IsRebooting():
			capacity.InFlight++
		case m.Node.Machine.Updating() && m.State.SharesBudget:
			capacity.InFlight++
			capacity.Others = append(capacity.Others, m.Node.Name)
		}
	}
	// Between two nodes of another rollout nothing is updating, but not for long.
	for _, backlog := range work.Backlogs {
		next := 0
		for _, m := range backlog.Members {
			if !m.IsRebooting() {
				next++
			}
		}
		capacity.InFlight += min(next, backlog.Free)
	}
	return capacity
}

// isStuck leaves out a node that has not failed: its own wait has a deadline.
func isStuck(m *installer.Member) bool {
	machine := m.Node.Machine
	return machine.Degraded || (m.Phase.Failed() && !machine.Updating() && !machine.Available())
}

func awaitsReport(m *installer.Member) bool {
	return m.Phase == katav1.PhaseWaitingToInstall && m.State.PassedOver == nil && m.Node.Report == nil
}

// Size is the nodes that a percentage can be taken of.
type Size struct{ Selected, InPool int }

// SizeOf counts them.
func SizeOf(members []*installer.Member) (size Size) {
	for _, m := range members {
		if m.Counts {
			size.Selected++
		}
		if m.HoldsPoolLabel() && m.State.Conflict == nil {
			size.InPool++
		}
	}
	return size
}

// Pace is how many of our reboots may be in flight, or nil if the KataConfig does not
// say. The pool would take a percentage of its members, but ours is of the selected nodes.
// Of the stages that install together, the slowest sets it.
func Pace(want *intent.Intent, stages Stages, size Size) *intstr.IntOrString {
	ofRollout := scaleOrZero(want.Spec.Rollout.MaxUnavailable, max(size.Selected, size.InPool))
	var paces []int
	for _, ofStage := range stages.paces {
		paces = append(paces, cmp.Or(ofStage, ofRollout))
	}
	if len(paces) == 0 {
		paces = []int{ofRollout}
	}
	if slices.Max(paces) == 0 {
		return nil
	}
	return new(intstr.FromInt(max(slices.Min(paces), 1)))
}

func scaleOrZero(limit *intstr.IntOrString, nodes int) int {
	if limit == nil {
		return 0
	}
	return mco.Scale(limit, nodes)
}
