package plan

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/budget"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/lifecycle"
)

// Enrolment is a node's place in the pool, and the grant behind the label's last change.
type Enrolment struct {
	Node   *facts.Node
	InPool bool
	Grant  memory.Grant
	// Reboots is false for a repair, a cancellation or a takeover.
	Reboots bool
}

// Write edits a Node's metadata, whose maps must not be nil.
func (e Enrolment) Write(node *metav1.ObjectMeta) {
	delete(node.Labels, katav1.EnrolledLabel)
	if e.InPool {
		node.Labels[katav1.EnrolledLabel] = ""
	}
	stored := e.Node.OnNode
	stored.Grant = e.Grant
	stored.Write(node.Annotations)
}

func (e Enrolment) isStored() bool {
	n := e.Node
	cannotBeNoted := n.NoRoom && e.Grant != memory.Grant{}
	return e.InPool == n.HasPoolLabel() && n.Labels[katav1.EnrolledLabel] == "" && (e.Grant == n.Grant || cannotBeNoted)
}

// enrolments puts the grants last, so that no reboot starts ahead of a repair.
func (p *Plan) enrolments(grants []budget.Wait) (changes []Enrolment) {
	granted := make(map[*facts.Node]*lifecycle.Decision, len(grants))
	for _, grant := range grants {
		granted[grant.Node] = nil
	}
	for i := range p.Nodes {
		decision := &p.Nodes[i]
		_, isGranted := granted[decision.Node]
		if isGranted {
			granted[decision.Node] = decision
			continue
		}
		kept := keptEnrolment(decision, p.Now)
		switch {
		case p.Work.KeepsPoolLabels:
			kept = Enrolment{Node: decision.Node, InPool: decision.Node.HasPoolLabel()}
		case p.Work.CancelsInstalls && decision.State.Progress == installer.Granted:
			kept = Enrolment{Node: decision.Node}
		}
		kept.Grant.RemovalOf = countedRemoval(decision, p.Removals.Allowed.Has(decision.Node))
		if !kept.isStored() {
			changes = append(changes, kept)
		}
	}
	for _, grant := range grants {
		changes = append(changes, grantedEnrolment(granted[grant.Node], p.Now))
	}
	return changes
}

// countedRemoval notes that a removal may start, for as long as the node remembers that removal.
func countedRemoval(decision *lifecycle.Decision, isAllowed bool) time.Time {
	n := decision.Node
	switch {
	case isAllowed:
		return n.Memory.DeselectedAt
	case n.Grant.RemovalOf.Equal(n.Memory.DeselectedAt):
		return n.Grant.RemovalOf
	}
	return time.Time{}
}

func grantedEnrolment(decision *lifecycle.Decision, now time.Time) Enrolment {
	grant := memory.Grant{Action: decision.Request, At: now}
	if decision.Phase == katav1.PhaseFailedToInstall {
		grant.Action, grant.Retry = katav1.ActionRollBack, decision.Node.Retry
	}
	return Enrolment{Node: decision.Node, InPool: grant.Action == katav1.ActionInstall, Grant: grant, Reboots: true}
}

// keptEnrolment is what a node should have while it gets no grant.
func keptEnrolment(decision *lifecycle.Decision, now time.Time) Enrolment {
	n, progress := decision.Node, decision.State.Progress
	wasInstall := n.Grant.Action == katav1.ActionInstall
	isOnItsWayOut := progress == installer.Removing && !wasInstall
	switch {
	case decision.Enrolled && (wasInstall || (n.HasPoolLabel() && progress != installer.Granted)):
		return Enrolment{Node: n, InPool: true, Grant: n.Grant}
	case decision.Enrolled:
		return Enrolment{Node: n, InPool: true, Grant: memory.Grant{Action: katav1.ActionInstall, At: now}}
	case isOnItsWayOut || (decision.Wanted && n.RolledBack()):
		return Enrolment{Node: n, Grant: n.Grant}
	}
	return Enrolment{Node: n}
}
