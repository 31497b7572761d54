// Package installer is what the deciders need to know of whoever puts the runtime
// on nodes. Its subpackages implement it, and nothing else asks which is in use.
package installer

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/readiness"
)

// Installer decides, and writes nothing. It is made from a facts.Cluster.
type Installer interface {
	// Unsupported says why the KataConfig cannot be used with this installer here, or nil.
	Unsupported() cause.Cause
	// Inspect says whether a node can take Kata, and whether it has it. It looks at
	// no other node.
	Inspect(*intent.Intent, *facts.Node) State
	// Plan says which objects must exist, and how many more nodes may start.
	Plan(Fleet) Work
}

// Progress is how far the runtime has come on a node.
type Progress int

// The values of Progress.
const (
	Absent Progress = iota
	// Granted has been given its turn and not begun, so it can be cancelled for free.
	Granted
	Installing
	Installed
	Removing
)

// State is one node as its installer sees it.
type State struct {
	Progress Progress
	// Default is true for a node that an empty selector takes in.
	Default bool
	// Objection is why the node cannot take Kata, or nil.
	Objection cause.Cause

	// Enrolled is true when the node has been given a turn of its own. Strayed is
	// true when someone else has removed its label since, which is not too late to undo.
	Enrolled, Strayed bool
	// Inherited is true while the node is the old operator's.
	Inherited bool
	// RoleFromOldOperator is true when the old operator installed Kata and set the
	// role, which then stays until the probe has spoken.
	RoleFromOldOperator bool
	// Foreign is why the node's role must be neither given nor withdrawn, or nil.
	Foreign cause.Cause
	// Evicted is true when the node must lose its labels even if it is selected.
	Evicted bool
	// RemovalReboots is false where deselecting the node only takes its role.
	RemovalReboots bool

	// SharesBudget is true when any update of the node takes a place in our budget.
	// InOwnPool is true from its grant until it has left the pool kata-oc.
	SharesBudget, InOwnPool bool

	// Unmanaged is true while two pools other than kata-oc select the node. The MCO then counts it in neither.
	Unmanaged bool
	// WholePool names the existing pool whose MachineConfig gives the node Kata, if one does.
	WholePool string
	// Joins and Returns name the pools whose pace an install and a removal go at.
	Joins, Returns string
	// UpdateOf names the MachineConfigs that the node's present or last update changes, if that is known.
	UpdateOf []string
	// Runtime is for the node's proof, and says how an update is going.
	Runtime readiness.Runtime
	// PassedOver is why no update would start on the node now, or nil.
	PassedOver cause.Cause
	// Conflict is why the installer has lost hold of an enrolled node, or nil.
	Conflict cause.Cause
	// Stuck is why a removal would do harm, or nil.
	Stuck cause.Cause
}

// Queue is the nodes that wait for the same thing.
type Queue struct {
	Action katav1.Action
	Pool   string
}

// Member is what Plan is told of one node.
type Member struct {
	Node  *facts.Node
	State State
	// Wanted is true when the KataConfig selects the node.
	Wanted bool
	// Phase is empty for a node that has no KataNode.
	Phase katav1.Phase
	// Verdict is on the class that the phase follows. FollowsMain is true if that is the main one.
	Verdict     readiness.Verdict
	FollowsMain bool
	// HasLabel is true when the node has the label of that class.
	HasLabel bool
	// Proofs has each class that selects a node which has Kata from the pool kata-oc.
	Proofs []ClassProof
	// Request is the reboot that the node is ready for, or empty.
	Request katav1.Action
	// Enrolled is whether the node should have that label until its request is granted.
	Enrolled bool
	// Counts is true for the nodes that a percentage is taken of.
	Counts bool
	// Stage names the stage of a node that is selected and not ineligible, if there are stages.
	Stage string
	// Admitted is true for a node that awaits its install, and has passed the hardware checks.
	Admitted bool
	// Unreadable is true for a selected node whose install could not be proven.
	Unreadable bool
}

// ClassProof is what the gate needs to know of one class on one node.
type ClassProof struct {
	facts.Class
	// Fit is false when the node lacks the class's hardware.
	Fit, HasLabel bool
	// IsJudged is false on a node whose removal has begun.
	IsJudged bool
	// WasProven may be true with no ProvenConfig: that takes a round of the probe, and a boot test.
	WasProven bool
	// ProvenConfig is the config of the class's last proof, and FailedConfig the first on which it has failed since.
	ProvenConfig, FailedConfig string
	readiness.OnConfig
	// Refuted is true while there is evidence against the class, and Certain if no wait would cure that.
	Refuted, Certain bool
}

// IsRebooting reports whether a reboot that we started has no outcome yet. One that
// is being cancelled counts too, as the MCO may yet start on the node first.
func (m *Member) IsRebooting() bool {
	isRollingBack := m.Node.RolledBack() && m.State.Progress == Removing && !m.Node.Machine.Degraded
	isUnderWay := m.Phase == katav1.PhaseInstalling || m.Phase == katav1.PhaseVerifying || m.Phase == katav1.PhaseUninstalling
	return m.State.Progress == Granted || isRollingBack || (isUnderWay && m.State.InOwnPool)
}

// IsReady is the one meaning of "ready": a new Kata pod could start on the node.
// A node that waits for its removal is ready until it loses its label.
func (m *Member) IsReady() bool {
	hasKata := m.Phase == katav1.PhaseReady || m.Phase == katav1.PhaseWaitingToUninstall
	return hasKata && m.IsReadyFor(m.Verdict.Outcome, m.HasLabel)
}

// IsReadyFor is IsReady for any one class: it is proven and has its label, and the
// scheduler may use the node.
func (m *Member) IsReadyFor(class readiness.Outcome, hasLabel bool) bool {
	return class == readiness.Proven && hasLabel && m.Node.Machine.Unavailable == ""
}

// HoldsPoolLabel reports whether the node is in the pool kata-oc, or on its way in.
func (m *Member) HoldsPoolLabel() bool { return m.State.Enrolled && !m.State.Strayed }

// Holds say why no reboot of a kind may start. Each may be nil.
type Holds struct {
	// Reboots holds all, Changes those that bring a new config to a node that has
	// Kata, and Installs those that bring Kata.
	Reboots, Changes, Installs cause.Cause
	// NewNodes is as Installs, but takes no notice of a closed window.
	NewNodes cause.Cause
	// WithoutReboot is as Reboots, but takes no notice of windows or freezes. It holds a change that costs no reboot.
	WithoutReboot cause.Cause
}

// Fleet is the input of Plan.
type Fleet struct {
	Intent  *intent.Intent
	Members []*Member
	Holds   Holds
	// Pace is how many of our reboots may be in flight, or nil if the KataConfig does not say.
	Pace *intstr.IntOrString
	// Stages is the progress that the pool is to remember.
	Stages memory.Stages
	// WholePoolHolds has the stage, if any, that each existing pool waits for.
	WholePoolHolds map[string]cause.Cause
	// RemovalHold is set while deselected nodes keep their labels until an approval.
	RemovalHold cause.Cause
	Now         time.Time
}
