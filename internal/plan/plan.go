// Package plan makes every decision of the operator, as a pure function of a
// snapshot and the time. It imports no client.
package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
)

// Plan is how the cluster should look after one pass.
type Plan struct {
	// Nodes has an entry for each node of the snapshot, in the same order.
	Nodes     []NodePlan
	Configs   ConfigChanges
	Workloads Workloads
	Status    katav1.KataConfigStatus
	// Release is true when nothing will be left once this plan is applied, so
	// that the finalizer can go.
	Release bool

	// Ask is what must be asked about Kata pods before this plan may be trusted.
	// Plan again with the answer.
	Ask PodQuery
	// RecheckAt is when the plan changes through time alone. Zero means never.
	RecheckAt time.Time
	// Warnings are hazards that stop nothing.
	Warnings []string
}

// NodePlan is how one node should look.
type NodePlan struct {
	Node *Node
	// Tracked is true when the node should have a KataNode, holding Record.
	Tracked bool
	Record  katav1.NodeRecord
	Marks   Marks
	// RoleRemovals is the count that the node should carry. Zero clears it.
	RoleRemovals int
	// BootTest is true when a boot test should exist for the node's current boot.
	BootTest bool
	// Contested is true when something keeps putting the role back.
	Contested bool
	// Wanted is true when the KataConfig selects the node.
	Wanted bool
	// NeedsFreshRead is true when a stale cache could make this step harmful,
	// or could be its only cause.
	NeedsFreshRead bool
}

// ConfigChanges are the writes to the MCO's objects, in the order of the fields.
type ConfigChanges struct {
	WriteExtensions []ExtensionConfig
	WritePool       *PoolWrite
	WriteLogLevel   *LogLevelConfig
	DeleteLogLevel  bool
	DeletePool      bool
	// DeleteConfigs names MachineConfigs.
	DeleteConfigs []string
}

// Empty reports whether there is nothing to write.
func (c ConfigChanges) Empty() bool {
	return len(c.WriteExtensions) == 0 && c.WritePool == nil && c.WriteLogLevel == nil &&
		!c.DeleteLogLevel && !c.DeletePool && len(c.DeleteConfigs) == 0
}

// PoolWrite is our part of the pool kata-oc.
type PoolWrite struct {
	// MaxUnavailable is zero to leave the pace to the admin.
	MaxUnavailable int
}

// Workloads says what to do about the probe, the RuntimeClass and kata-monitor.
type Workloads struct {
	Action WorkloadAction
	// Spec has defaults in place of any part that is invalid.
	Spec katav1.KataConfigSpec
}

// WorkloadAction is how far the operator goes to keep its workloads.
type WorkloadAction int

// The actions on workloads.
const (
	LeaveWorkloads WorkloadAction = iota
	CreateMissingWorkloads
	KeepWorkloads
	RemoveWorkloads
)

// pass holds the working values of one call of Make.
type pass struct {
	*Snapshot
	settings
	now   time.Time
	plan  *Plan
	nodes []node
	pools map[string]*pool
	// podsOn indexes KataPods by node.
	podsOn map[string][]KataPod

	deleting bool
	// freeze is set while the selection must stay as it is: the spec is unusable,
	// or Kata pods block the deletion.
	freeze     *cause
	takingOver bool
	// clockHold is set while a pause or a closed window holds all reboots.
	clockHold *cause
	halt      *cause
	poolWork  poolWork
	// takeover says what the takeover waits for.
	takeover *cause
	// teardown says what the deletion waits for once no node has the runtime.
	teardown *cause
	// problems are what a person must mend, other than single nodes.
	problems []cause
}

// cause is a reason with its message.
type cause struct {
	reason  katav1.Reason
	message string
}

// Make plans one pass.
func Make(snapshot *Snapshot, now time.Time) *Plan {
	p := &pass{
		Snapshot: snapshot,
		now:      now.Truncate(time.Microsecond), // as it will be stored
		plan:     &Plan{Nodes: make([]NodePlan, len(snapshot.Nodes)), Ask: PodQuery{Nodes: sets.New[string]()}},
		deleting: !snapshot.Config.DeletionTimestamp.IsZero(),
	}
	p.readSettings()
	p.placeNodes()
	p.guardDeletion()
	p.clockHold = p.holdByClock()

	for i := range p.nodes {
		p.judge(&p.nodes[i])
	}
	p.finishTakeover()
	p.halt = p.haltOnFailures()
	p.planConfigs()
	p.handOverReboots()
	p.planExistingPools()
	p.planTeardown()
	p.planWorkloads()

	for i := range p.nodes {
		p.conclude(&p.nodes[i])
	}
	p.summarize()
	return p.plan
}

// passed reports whether a deadline has come, and if not, books a look then.
func (p *pass) passed(deadline time.Time) bool {
	if !p.now.Before(deadline) {
		return true
	}
	p.recheck(deadline)
	return false
}

func (p *pass) recheck(at time.Time) {
	if p.plan.RecheckAt.IsZero() || at.Before(p.plan.RecheckAt) {
		p.plan.RecheckAt = at
	}
}

// stamp formats a time for a message.
func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
