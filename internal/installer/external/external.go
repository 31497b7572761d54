// Package external is the installer for clusters on which another tool installs
// Kata. It has no objects, and reboots nothing.
package external

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/validate"
)

var notWorker = cause.Say(katav1.ReasonNotWorker, "The node is not a worker. If it should run workloads, give it the label "+facts.WorkerRole+".")

var noSettings = cause.Say(katav1.ReasonUnsupported,
	"With the installer External, katagate writes nothing on nodes. Remove settings from the KataConfig, and give them to the tool that installs Kata.")

type external struct{ *facts.Cluster }

// New returns the installer for a cluster.
func New(cluster *facts.Cluster) installer.Installer { return external{cluster} }

func (e external) Unsupported() cause.Cause {
	if pools := e.Config.Spec.ExistingPools; len(pools) > 0 {
		return validate.Invalid{field.Invalid(field.NewPath("spec", "existingPools"), pools, "there are no pools with the installer External")}
	}
	if validate.HasSettings(e.Config.Spec) {
		return noSettings
	}
	return nil
}

func (e external) Inspect(want *intent.Intent, n *facts.Node) installer.State {
	state := installer.State{Progress: installer.Installed, Foreign: cmp.Or(installer.Unaccepted(e.hazards(want))...)}
	plainKubernetes := !e.APIs.OpenShift && !e.APIs.MachineConfig
	state.Default = n.Labels.Has(facts.WorkerRole) || (plainKubernetes && !n.IsControlPlane())
	if !state.Default {
		state.Objection = notWorker
	}
	oldInstall := e.LayeredInstall || n.Labels[facts.OldInstallerLabel] == "installed"
	role := n.Memory.Class(katav1.RoleLabel)
	state.RoleFromOldOperator = oldInstall && n.HasRole() && !role.WasProven() && role.Withdrawals.Count == 0
	// Whoever installed Kata, a node that the MCO reboots must not come back with its labels.
	if n.Machine.Drained && n.Machine.Updating() && n.Memory.WasProven() {
		state.Runtime.Drained, state.Runtime.Updating = true, installer.UpdateStep(n)
	}
	return state
}

func (e external) Plan(fleet installer.Fleet) installer.Work {
	work := installer.Work{KeepsPoolLabels: e.Pools.Get(katav1.PoolName) != nil}
	if fleet.Intent.Deleting {
		return work
	}
	work.Hazards = e.hazards(fleet.Intent)
	if e.OwnPool.Ours {
		work.Warnings = append(work.Warnings, poolIsLeft)
	}
	if e.OwnPool.HasOurPause { // its KataConfig went in haste, as one does with its CRD
		work.Problems = []cause.Cause{pauseIsLeft}
	}
	rollout := &fleet.Intent.Spec.Rollout
	if rollout.Updates.Stops() || len(rollout.Freezes)+len(rollout.Windows) > 0 {
		work.Warnings = append(work.Warnings, holdsNoReboot)
	}
	return work
}

var pauseIsLeft = cause.Say(katav1.ReasonPoolPaused, "An earlier KataConfig paused the pool kata-oc, and this one does not resume it.").
	Then("To let any pending update reach all its nodes, with no gate", "patch", "machineconfigpool", katav1.PoolName, "--type", "merge", "-p",
		`{"metadata":{"annotations":{"`+katav1.PausedByAnnotation+`":null}},"spec":{"paused":false}}`)

var poolIsLeft = cause.Words{Text: "The pool kata-oc is left from an earlier KataConfig. Its nodes stay in it, and nothing gates its updates. " +
	"Only a KataConfig with installer: MachineConfig removes it."}

var holdsNoReboot = cause.Words{Text: "Another tool installs and updates Kata here, so the windows, freezes and updates of spec.rollout hold nothing."}

// hazards finds a pool that selects on the role. Moving the role would move nodes
// between pools, and so reboot them.
func (e external) hazards(want *intent.Intent) []installer.Hazard {
	for i := range e.Pools {
		pool := &e.Pools[i]
		if pool.Selector == nil {
			continue
		}
		if requirements, _ := pool.Selector.Requirements(); slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() == katav1.RoleLabel }) {
			return []installer.Hazard{{
				Name: katav1.HazardForeignInstall, Accepted: want.Accepts(katav1.HazardForeignInstall), Kind: "MachineConfigPool", Object: pool.Name,
				Harm:   "selects on the role kata-oc, so giving or withdrawing the role would reboot a node.",
				Remedy: "Give its nodes a label of your own, and then make the pool select that.",
			}}
		}
	}
	return nil
}
