// Package plan runs the deciders in its subpackages, in order: intent, then for
// each node readiness and lifecycle, then the installer and the budget. All are pure
// functions of facts and the time, and import no client. Package status then puts a
// plan in words.
package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/installer/external"
	"github.com/katagate/katagate/internal/installer/machineconfig"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/budget"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/deletion"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/identity"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/lifecycle"
	"github.com/katagate/katagate/internal/plan/removals"
)

var installers = map[katav1.Installer]func(*facts.Cluster) installer.Installer{
	katav1.InstallerMachineConfig: machineconfig.New,
	katav1.InstallerExternal:      external.New,
}

// Begin reads the KataConfig. It reports false until the rollout controller has
// seen it, as nothing may act on what is not yet settled.
func Begin(cluster *facts.Cluster, now time.Time) (lifecycle.Decider, bool) {
	remembered, seen := identity.Recall(cluster)
	if !seen || !identity.IsClaimed(cluster.Config) {
		return lifecycle.Decider{}, false
	}
	return begin(cluster, remembered, now), true
}

// At moves a decider on to a later time, which must be before its Intent.NextChange.
func At(decider lifecycle.Decider, now time.Time) lifecycle.Decider {
	decider.Now = asStored(now)
	return decider
}

func asStored(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

func begin(cluster *facts.Cluster, remembered memory.Config, now time.Time) lifecycle.Decider {
	now = asStored(now)
	newInstaller, known := installers[remembered.Installer]
	if !known { // only a hand edit gives that, and this one reboots nothing
		newInstaller = external.New
	}
	chosen := newInstaller(cluster)
	want := intent.Read(cluster, remembered, chosen.Unsupported(), now)
	return lifecycle.Decider{Cluster: cluster, Intent: want, Installer: chosen, Now: now}
}

// Plan is how the whole cluster should look next.
type Plan struct {
	Snapshot *facts.Snapshot
	Intent   *intent.Intent
	// Nodes has an entry for each node of the snapshot, in the same order.
	Nodes    []lifecycle.Decision
	Stages   budget.Stages
	Removals removals.Decision
	Work     installer.Work
	Holds    []budget.Hold
	// Memory is to be stored before the work's changes are made, and those before Enrolments.
	Memory     memory.Config
	Enrolments []Enrolment
	// Ask is what must be asked about Kata pods before this plan may be acted on.
	// Plan again with the answer.
	Ask            facts.PodQuery
	Now, RecheckAt time.Time
}

// Make decides all nodes, and what they share. No status goes into that.
func Make(snapshot *facts.Snapshot, now time.Time) *Plan {
	remembered, seen := identity.Recall(&snapshot.Cluster)
	if !seen {
		remembered = identity.FirstSight(snapshot)
	}
	remembered.DeletedBy = deletion.Deleter(&snapshot.Cluster, remembered.DeletedBy)
	step := deletion.Current(snapshot, remembered)
	remembered.Deletion = step.Step
	decider := begin(&snapshot.Cluster, remembered, now)
	want := decider.Intent

	p := &Plan{Snapshot: snapshot, Intent: want, Nodes: make([]lifecycle.Decision, len(snapshot.Nodes)), Now: decider.Now}
	members := make([]*installer.Member, len(p.Nodes))
	for i := range p.Nodes {
		p.Nodes[i] = decider.Decide(&snapshot.Nodes[i])
		members[i] = &p.Nodes[i].Member
	}

	p.Removals = removals.Decide(want, p.Nodes, p.Now)
	p.Stages = budget.DecideStages(&snapshot.Cluster, want, members, p.Now)
	p.Work = decider.Installer.Plan(installer.Fleet{
		Intent: want, Members: members, Stages: p.Stages.Memory, WholePoolHolds: p.Stages.WholePoolHolds, Now: p.Now,
		RemovalHold: p.Removals.Hold,
		Holds:       budget.Holds(budget.Situation{Snapshot: snapshot, Intent: want, Members: members}),
		Pace:        budget.Pace(want, p.Stages, budget.SizeOf(members)),
	})
	capacity := budget.Count(members, &p.Work, p.Stages)
	capacity.ExpectsRemoval = p.expectsRemoval()
	spent := budget.Spend(p.Waits(), capacity, p.Work.Queues, p.Stages)
	p.Holds = spent.Holds
	if p.Removals.Hold != nil {
		p.Holds = append(p.Holds, budget.Hold{Queue: lifecycle.Uncounted, Cause: p.Removals.Hold})
	}
	if step.Step != memory.LeavingKata {
		p.Enrolments = p.enrolments(spent.Grants)
	}

	hasPhase := func(m *installer.Member) bool { return m.Phase != "" }
	step = deletion.Next(snapshot, remembered.DeletedBy, step, deletion.Remains{
		Kata: p.Work.Remains || slices.ContainsFunc(members, hasPhase), Update: p.Work.UpdateRemains,
	})
	p.Memory = remembered
	p.Memory.Deletion, p.Memory.CacheWait = step.Step, p.Work.CacheWait
	p.Memory.Pools, p.Memory.LeavingPools = p.Work.Pools, p.Work.LeavingPools
	p.Memory.Waivers = want.Waivers()
	p.Memory.MassRemoval, p.Memory.Stages = p.Removals.Memory, memory.Stages{}
	if !snapshot.OwnPool.Ours {
		p.Memory.Stages = p.Stages.Memory
	}
	p.Ask, p.RecheckAt = p.questions(spent, step), p.nextChange()
	return p
}

// expectsRemoval reports whether a node will ask for its removal within seconds. While writes are refused, it may never.
func (p *Plan) expectsRemoval() bool {
	if p.Snapshot.Refusal != "" {
		return false
	}
	for i := range p.Nodes {
		isBeingCounted := p.Nodes[i].IsDue && p.Removals.Hold == nil
		if isBeingCounted || p.Nodes[i].AwaitsOnlyTheScheduler() {
			return true
		}
	}
	return false
}

// Waits lists the nodes that are in a queue.
func (p *Plan) Waits() []budget.Wait {
	waits := make([]budget.Wait, 0, len(p.Nodes))
	for i := range p.Nodes {
		decision := &p.Nodes[i]
		if decision.Queue.Action == "" || decision.AwaitsCount {
			continue
		}
		wait := budget.Wait{Node: decision.Node, Queue: decision.Queue, Last: !decision.FollowsMain}
		if decision.Queue.Action == katav1.ActionInstall {
			hasJustJoined := p.Now.Sub(decision.Node.Created) < facts.NewFor
			wait.Stage, wait.New = decision.Stage, hasJustJoined && p.Intent.Spec.Rollout.NewNodes == katav1.NewNodesImmediately
		}
		waits = append(waits, wait)
	}
	return waits
}

func (p *Plan) questions(spent budget.Decision, step deletion.Step) facts.PodQuery {
	ask := facts.PodQuery{Everywhere: step.AskPods, Nodes: sets.New(p.Work.AskPods...), NewNodes: sets.New(spent.AskDrains...)}
	ask.Budgets = len(spent.Grants) > 0 && !p.Snapshot.BudgetsKnown
	for _, grant := range spent.Grants {
		if grant.Queue.Action == katav1.ActionUninstall && !grant.Node.PodsKnown && !p.Intent.Drains() {
			ask.Nodes.Insert(grant.Node.Name)
		}
	}
	return ask
}

// nextChange is when the plan changes through time alone, or zero.
func (p *Plan) nextChange() time.Time {
	next := cause.Earliest(p.Now, p.Intent.NextChange, p.Work.RecheckAt, p.Stages.RecheckAt)
	for i := range p.Nodes {
		next = cause.Earliest(p.Now, next, p.Nodes[i].RecheckAt)
	}
	return next
}
