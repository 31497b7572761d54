package machineconfig

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/facts"
)

// The maxUnavailable of kata-oc also paces every cluster upgrade. So it has our
// value only while we have work there. Otherwise it has the admin's, or worker's.

// WorkingPace is how many of our reboots may be in flight. The pool would take a
// percentage of its members, but ours is of the selected nodes.
func WorkingPace(rollout, admins *intstr.IntOrString, selected, members int) *intstr.IntOrString {
	if rollout == nil {
		return admins
	}
	return new(intstr.FromInt(mco.Scale(rollout, max(selected, members))))
}

func (f fleet) workingPace() *intstr.IntOrString {
	// The count is not to be trusted, or the pool is not yet ours to write to.
	if f.Intent.SelectionKept != nil || f.oldPoolRemains() {
		return f.ours.MaxUnavailable
	}
	if f.Pace > 0 {
		return new(intstr.FromInt(f.Pace))
	}
	selected := 0
	for _, member := range f.Members {
		if member.Counts {
			selected++
		}
	}
	return WorkingPace(f.Intent.Spec.Rollout.MaxUnavailable, f.OwnPool.Pace.Admins, selected, len(f.ours.members))
}

// isArriving is false for a node that is only being proven again after somebody else's update.
func isArriving(m *installer.Member) bool {
	return m.Enrolled && (m.Phase == katav1.PhaseInstalling || (m.Phase == katav1.PhaseVerifying && m.Verdict.Record.ProvenBootID == ""))
}

func (f fleet) idlePace() *intstr.IntOrString {
	return cmp.Or(f.OwnPool.Pace.Admins, f.worker.MaxUnavailable)
}

// triesOneFirst reports whether a change of ours keeps the pool to one node at a time.
func (f fleet) triesOneFirst(gate facts.Gate) bool {
	return gate.Own && (!f.gate.tried || f.gate.left == nil)
}

// paceNow is the maxUnavailable that kata-oc should have.
func (f fleet) paceNow(gate facts.Gate, aboutToJoin bool) *intstr.IntOrString {
	switch {
	case f.triesOneFirst(gate):
		// One node tries a change of ours first. The MCO counts cordoned and dead nodes against the pace.
		return new(intstr.FromInt(min(1+len(f.ours.load.Blockers), f.ours.Limit(f.ours.load))))
	case gate.Own || aboutToJoin || f.anyMember(isArriving):
		return f.ours.MaxUnavailable
	}
	return f.idlePace()
}

// writePool returns the write that kata-oc needs, or nil.
func (f fleet) writePool(pace *intstr.IntOrString, gate facts.Gate) *installer.PoolWrite {
	have := f.OwnPool.Pace
	want := facts.Pace{Written: pace, Admins: have.Admins}
	if have.Written == nil && ptr.Equal(want.Written, have.Admins) {
		want.Written = nil // the field is the admin's alone
	}
	var live *intstr.IntOrString
	sameGate := gate == f.OwnPool.Gate
	if pool := f.Pools.Get(katav1.PoolName); pool != nil {
		live, sameGate = pool.MaxUnavailable, sameGate && (pool.Paused || gate.PausedSince.IsZero())
	}
	samePace := ptr.Equal(want.Written, have.Written) && ptr.Equal(cmp.Or(want.Written, have.Admins), live)
	if f.ours.Deleting || (f.OwnPool.Ours && f.OwnPool.Intact && samePace && sameGate) {
		return nil
	}
	return &installer.PoolWrite{Pace: want, Gate: gate}
}
