package machineconfig

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
)

// The maxUnavailable of kata-oc also paces every cluster upgrade. So it has our
// value only while we have work there. Otherwise it has the admin's, or worker's.

// workingPace is the maxUnavailable of kata-oc while we have work there.
func (f fleet) workingPace() *intstr.IntOrString {
	// The count of nodes is not to be trusted, or the pool is not yet ours to write to.
	if f.Intent.SelectionKept != nil || f.oldPoolRemains() {
		return f.ours.MaxUnavailable
	}
	return cmp.Or(f.Pace, f.OwnPool.Memory.Pace.Admins)
}

func (f fleet) idlePace() *intstr.IntOrString {
	return cmp.Or(f.OwnPool.Memory.Pace.Admins, f.worker.MaxUnavailable)
}

// isArriving is false for a node that is only being proven again after somebody else's update.
func isArriving(m *installer.Member) bool {
	awaitsFirstProof := m.Phase == katav1.PhaseVerifying && !m.Verdict.Proof.WasProven()
	return m.Enrolled && (m.Phase == katav1.PhaseInstalling || awaitsFirstProof)
}

// paceNow is the maxUnavailable that kata-oc should have.
func (f fleet) paceNow(aboutToJoin bool) *intstr.IntOrString {
	switch {
	case f.gate.triesOneFirst(), f.mayGetOurChangeNext():
		// The MCO counts cordoned and dead nodes against the pace.
		return new(intstr.FromInt(min(1+len(f.ours.load.Blockers), f.updateLimit())))
	case f.gate.update.Own || aboutToJoin || f.anyMember(isArriving):
		return f.ours.MaxUnavailable
	case f.hasWorkingPace() && f.anyMember(isAboutToReport): // a lost report must start no update
		return f.ours.MaxUnavailable
	}
	return f.idlePace()
}

// mayGetOurChangeNext is true for a pool at rest whose target still lacks a config of ours, however long that has lasted.
func (f fleet) mayGetOurChangeNext() bool {
	return !f.configs.awaitedSince.IsZero() && len(f.notStarted(f.target())) == 0
}

// updateLimit is how many nodes may be unavailable in the update. Other people's updates go at the pool's usual pace.
func (f fleet) updateLimit() int {
	if f.gate.update.Own {
		return f.ours.Limit(f.ours.load)
	}
	return max(f.ours.Limit(f.ours.load), mco.Scale(f.idlePace(), f.ours.load.Members))
}

// atLivePace is kata-oc with the maxUnavailable that the MCO goes by.
func (f fleet) atLivePace() *pool {
	ours := *f.ours
	if live := f.Pools.Get(katav1.PoolName); live != nil {
		ours.MaxUnavailable = live.MaxUnavailable
	}
	return &ours
}

func (f fleet) hasWorkingPace() bool {
	live := f.Pools.Get(katav1.PoolName)
	return live != nil && ptr.Equal(live.MaxUnavailable, f.ours.MaxUnavailable)
}

func isAboutToReport(m *installer.Member) bool {
	probe := m.Node.ProbePod
	return awaitsOwnPool(m) && m.Node.Report == nil && probe != nil && probe.Ready
}

// notePace is what the pool is to remember of a maxUnavailable.
func (f fleet) notePace(pace *intstr.IntOrString) memory.Pace {
	have := f.OwnPool.Memory.Pace
	if have.Written == nil && ptr.Equal(pace, have.Admins) {
		return have // the field is the admin's alone
	}
	return memory.Pace{Written: pace, Admins: have.Admins}
}
