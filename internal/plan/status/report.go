package status

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/cause"
)

// input is all that has been decided.
type input struct {
	*plan.Plan
	last  *Last
	nodes []Node
	holds []katav1.Hold
}

// Report is a plan in words.
type Report struct {
	Status katav1.KataConfigStatus
	// Nodes has an entry for each node of the plan, in the same order.
	Nodes []Node
	// Warnings are what an admin should know, and stop nothing.
	Warnings []string
	// News is what the status adds to its history.
	News      []katav1.FleetEntry
	RecheckAt time.Time

	problems []problem
}

// NeedsAPerson reports whether status.attention is about the node, even if it has no room to name it.
func (r *Report) NeedsAPerson(node string) bool {
	return slices.ContainsFunc(r.problems, func(p problem) bool {
		return slices.Contains(p.nodes, node) || slices.Contains(namesOf(p.each), node)
	})
}

// Describe puts a plan in words.
func Describe(p *plan.Plan, last *Last) *Report {
	in := input{Plan: p, last: last, nodes: make([]Node, len(p.Nodes)), holds: holdsInWords(p.Holds)}
	report := &Report{Nodes: in.nodes, RecheckAt: p.RecheckAt}
	for i := range p.Nodes {
		in.nodes[i] = OfNode(&p.Nodes[i], last.Record(p.Nodes[i].Node), in.holds, p.Now)
		report.RecheckAt = cause.Earliest(p.Now, report.RecheckAt, in.nodes[i].WordsChangeAt)
	}
	t, classes := count(in.nodes, last), countClasses(in)
	report.Warnings = slices.Concat(classes.failures, warnings(in))
	pool := followPool(in)
	report.RecheckAt = cause.Earliest(p.Now, report.RecheckAt, pool.stallsAt)
	report.Status = katav1.KataConfigStatus{
		ObservedGeneration: p.Snapshot.Config.Generation, KataNodes: t.counts, Holds: in.holds,
		Approvals: approvals(p), RuntimeClasses: runtimeClasses(in), Classes: classes.status, KataVersions: Versions(p.Snapshot.Nodes),
		Installer: p.Memory.Installer, ImpliedPools: p.Memory.ImpliedPools, ExistingPools: p.Memory.Pools, PoolProgress: pool.progress,
	}
	report.addHistory(in)
	report.Status.InPlacePools, report.Status.OnResume = inPlacePools(p), onResume(p)
	wait := p.Intent.Memory.CacheWait
	if wait.Step != "" {
		report.Status.SettlingFor, report.Status.SettlingSince = wait.Step, new(metav1.NewMicroTime(wait.Since))
	}

	progress := t.progress(p.Intent.Deleting, report.Warnings)
	work := cmp.Or(remainingWork(in, t, progress), classWork(in, classes))
	ready, degrading := whyReadyOrNot(in, t, work, progress), faults(in, t, classes, pool.stalled)
	if len(degrading) == 0 { // any other fault says more
		rollout := followRollout(in, classes, work)
		degrading, report.Status.LastProgress = problemsOf(rollout.stalled), rollout.progress
		report.RecheckAt = cause.Earliest(p.Now, report.RecheckAt, rollout.stallsAt)
	}
	report.Status.Conditions = conditions(in, t, ready, work, degradation(degrading))

	lasting, lastsAt := lastingWaits(in)
	report.problems = slices.Concat(degrading, obstacles(in, t, ready), classes.cordoned, lasting, classes.neverProven)
	report.Status.Attention, report.Status.Zones = attention(report.problems), t.byZone()
	report.RecheckAt = cause.Earliest(p.Now, report.RecheckAt, lastsAt)
	return report
}

func approvals(p *plan.Plan) []katav1.PendingApproval {
	all := slices.Concat(p.Work.Approvals, p.Stages.Approvals)
	if p.Removals.Hold != nil {
		all = append(all, removalApproval(p))
	}
	return all
}

// removalApproval also tells of a change that the held removal holds in turn.
func removalApproval(p *plan.Plan) katav1.PendingApproval {
	approval := p.Removals.Approval
	if p.Work.HoldsChange || p.Work.UpdateRemains {
		approval.Message += " A change to the pool kata-oc also waits for this approval, and may then reboot each node of that pool once more."
	}
	return approval
}
