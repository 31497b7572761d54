package machineconfig

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
)

const maxNamedConfigs = 10

// reportUpdate says what an update of kata-oc is doing, and which nodes a gated one waits for.
func (f fleet) reportUpdate() installer.Work {
	g, forbidden := f.gate, f.updateForbidden(f.gate.left)
	work := installer.Work{Update: f.updateStatus(), Halt: g.halt, UpdateRemains: f.updateRemains(g), Decisive: f.decisiveNodes()}
	isPausedByUs := !f.OwnPool.Memory.PausedSince.IsZero()
	work.CancelsInstalls = isPausedByUs && g.shut != nil && cmp.Or(g.halt, g.stop) != nil
	if g.halt != nil {
		work.Approvals = []katav1.PendingApproval{{Name: f.approvalOf(g.update), Message: goOnRegardless}}
	}
	wave := names(g.update.Wave)
	if len(g.left)+len(wave) == 0 || (g.stop != nil && f.Intent.Uninstalls()) {
		return work
	}
	switch stop := g.stop.(type) {
	case updateSoaking:
		work.RecheckAt = stop.until
	case updateUnapproved:
		work.Approvals = []katav1.PendingApproval{stop.pending(len(g.left))}
	}
	removals, isBehindRemovals := g.shut.(awaitsRemovals)
	work.Background = cmp.Or(g.stop, f.configs.work.Background, f.atLivePace().stopped(), cause.Cause(gatedUpdate(wave)))
	if f.OwnPool.ImageLags && len(wave) == 0 && g.stop == nil {
		work.Background = buildingImage
	}
	if isBehindRemovals {
		work.Background = removals
	}
	if len(g.left) > 0 && forbidden != nil {
		work.Background = forbidden
	}
	// A wave that has started goes on through any pause.
	work.Behind = wave
	isHeld := cmp.Or(forbidden, g.halt, g.stop, f.RemovalHold) != nil || f.ours.Paused || f.Intent.Uninstalls() || isBehindRemovals
	if !isHeld {
		for _, m := range g.left {
			work.Behind = append(work.Behind, m.Node.Name)
		}
	}
	return work
}

// updateRemains is true while a gated update has yet to reach some node, or to be judged there.
func (f fleet) updateRemains(g gate) bool {
	return len(g.left)+len(g.update.Wave) > 0 || f.configs.replacesTarget || slices.ContainsFunc(f.ours.members, f.mayBeCured)
}

// mayBeCured is true for a node that returns to a config that worked, and has no verdict there yet. A revert has it in no wave.
func (f fleet) mayBeCured(m *installer.Member) bool {
	return m.Wanted && !m.Node.Machine.Degraded && slices.ContainsFunc(m.Proofs, func(proof installer.ClassProof) bool {
		hasRelapsed := proof.ProvenConfig == proof.FailedConfig // its last proof is then of the config that is reverted
		returns := proof.ProvenConfig == f.target() || (hasRelapsed && f.isRevert(f.target()))
		failedElsewhere := proof.FailedConfig != "" && proof.FailedConfig != f.target()
		return returns && failedElsewhere && !proof.Proven && (isBetweenOurConfigs(m) || !proof.Failed)
	})
}

// updateStatus is nil unless the pool has an update, gated or not. Package status adds when it started.
func (f fleet) updateStatus() *katav1.UpdateStatus {
	target := cmp.Or(f.gate.update.Target, f.target())
	status := &katav1.UpdateStatus{Target: target, State: f.updateState()}
	isBehind := false
	for _, m := range f.ours.members {
		machine := m.Node.Machine
		if !mco.IsRenderedFor(machine.Current, katav1.PoolName) {
			continue // it is being installed
		}
		status.NodeCount++
		if f.runBy(m) == target {
			status.UpdatedNodeCount++
		} else {
			isBehind = true
		}
	}
	if (!isBehind && f.gate.update.Target == "") || f.ours.Target == "" || f.Intent.Uninstalls() {
		return nil
	}
	status.StopsAfterFirstWave = f.gate.update.Target != "" && f.mustStop(f.gate.update)
	status.SparesReboot = f.OwnPool.SparesReboot
	changed := f.changedBy(target)
	status.MachineConfigs = changed[:min(len(changed), maxNamedConfigs)]
	soak, isSoaking := f.gate.stop.(updateSoaking)
	if isSoaking {
		status.SoakEndsAt = metav1.NewTime(soak.until.Truncate(time.Second))
	}
	return status
}

// changedBy is empty for a return to the baseline.
func (f fleet) changedBy(target string) []string {
	switch {
	case f.gate.update.Target != "":
		return changedNames(f.gate.update)
	case f.isRevert(target):
		return nil
	}
	return f.OwnPool.Changes
}

func (f fleet) updateState() katav1.UpdateState {
	g := f.gate
	switch g.stop.(type) {
	case updateSoaking:
		return katav1.UpdateSoaking
	case updateUnapproved:
		return katav1.UpdateWaitingForApproval
	}
	isForbidden := len(g.left) > 0 && cmp.Or(f.updateForbidden(g.left), f.RemovalHold) != nil
	switch {
	case g.halt != nil:
		return katav1.UpdateHalted
	case len(g.update.Wave) == 0 && (isForbidden || f.ours.Paused):
		return katav1.UpdateWaiting
	}
	return katav1.UpdateInProgress
}
