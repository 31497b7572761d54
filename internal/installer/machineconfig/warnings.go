package machineconfig

import (
	"maps"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// warnings are what an admin should know before, or while, nodes reboot.
func (f fleet) warnings() (warnings []cause.Cause) {
	var workers, unmanaged []string
	rebooting := map[string]bool{}
	for _, m := range f.Members {
		if m.Node.OS != "windows" && m.Node.Labels.Has(facts.WorkerRole) {
			workers = append(workers, m.Node.Name)
		}
		if m.State.Unmanaged && m.Phase == katav1.PhaseReady {
			unmanaged = append(unmanaged, m.Node.Name)
		}
		if m.Phase == katav1.PhaseWaitingToInstall || m.Phase == katav1.PhaseInstalling || m.Phase.Leaving() {
			rebooting[m.State.Returns] = true
		}
	}
	warnings = f.wholePoolWarnings(rebooting)
	if len(workers) == 1 && len(f.Members) > 1 && rebooting[mco.Worker] {
		warnings = append(warnings, onlyWorker(workers[0]))
	}
	if len(unmanaged) > 0 {
		warnings = append(warnings, notUpdated(unmanaged))
	}
	return append(warnings, f.idleControls()...)
}

// wholePoolWarnings names each pool that reboots as a whole along with the given ones.
func (f fleet) wholePoolWarnings(rebooting map[string]bool) (warnings []cause.Cause) {
	providers := map[string]bool{}
	for name := range rebooting {
		providers[f.provider(f.Intent, name)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(providers)) {
		if !f.wantsInPlace(f.Intent, name) && !f.claims(f.Intent, name) {
			continue
		}
		pools, _ := f.reached(f.pools[name])
		for _, p := range pools {
			if len(p.members) > 0 {
				warnings = append(warnings, wholePoolReboots{p, name})
			}
		}
	}
	return warnings
}

// idleControls names the work that spec.rollout.updates cannot hold.
func (f fleet) idleControls() (warnings []cause.Cause) {
	rollout := &f.Intent.Spec.Rollout
	if !rollout.Updates.Stops() || f.Intent.Deleting {
		return nil
	}
	if !rollout.GatesUpdates() {
		warnings = append(warnings, updatesAreNotGated)
	}
	for _, pool := range f.Intent.ExistingPools() {
		warnings = append(warnings, poolHasNoGate(pool))
	}
	return warnings
}
