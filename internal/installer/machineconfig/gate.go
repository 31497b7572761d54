package machineconfig

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
)

// The gate makes a bad change to kata-oc cost one wave. Pausing a pool does not stop
// the nodes that have started, so we pause it as soon as a wave has, and resume it
// when that wave is proven on the new config. The write that pauses the pool also
// records the wave there, where no node can reach it.

// maxRemembered bounds each list of nodes on the pool. The rest of a larger wave is
// recorded as names leave it.
const maxRemembered = 100

// gate is how an update of kata-oc stands. One that is not gated has no target.
type gate struct {
	update memory.Update
	// left is the members that the update's changes have yet to reach.
	left []*installer.Member
	// tried is true once the target is proven for the role, and for each class whose settings it changes.
	tried bool
	// halt is set when more nodes have failed than may. shut is why no further node
	// may start. Either may be nil.
	halt, shut cause.Cause
	// stop is the soak or the approval that the update waits for after its first wave, or nil.
	stop cause.Cause
	// pausedAtRest is why the pool is paused with no node left to update, or nil.
	pausedAtRest cause.Cause
}

func (f fleet) decideGate() gate {
	update := f.OwnPool.Memory.Update
	update.Own = update.Own || f.configs.replacesTarget || f.configs.haveArrived
	isGated := f.Intent.Spec.Rollout.GatesUpdates() || update.Own || update.Inherited
	if f.takingOver() || !isGated {
		return gate{update: memory.Update{Retried: f.stillToRemember(update)}}
	}

	g := gate{left: f.leftToUpdate(update)}
	if update.Target != "" {
		update = f.followSoak(f.judgeWave(f.noteMissedTarget(update)))
	}
	if f.hasNewTarget(update) {
		update = f.meetNewTarget(update, g.left)
	} else {
		update.Held = ""
	}
	if f.isHalted(update) && f.approves(update, f.approvalOf(update)) {
		update = f.goOnRegardless(update)
	}
	isOver := len(g.left) == 0 && len(update.Wave) == 0 && !f.isHalted(update)
	if isOver {
		update = memory.Update{Own: f.configs.replacesTarget, Retried: f.stillToRemember(update)}
	}

	g.update = update
	if !f.awaitsImageOfRevision(update) { // nobody should be asked to approve a change that has been replaced
		g.stop = f.whyStopped(update)
	}
	g.tried = len(update.Proven) > 0 && len(f.untriedClasses(update, g.left)) == 0
	if f.isHalted(update) && !f.Intent.Uninstalls() {
		g.halt = updateHalted{
			update: update, approval: f.approvalOf(update), member: f.firstMember(update.Failed),
			upgrading: f.Upgrading, awaitsImage: f.awaitsImageOfRevision(update),
		}
	}
	g.shut, g.pausedAtRest = f.whyShut(g), f.whyPausedAtRest(g)
	return g
}

// stillToRemember names the failed nodes that have lost their memory and are between two configs.
// Only the pool knows that Kata worked there, which matters if the bad change returns before they are back.
func (f fleet) stillToRemember(update memory.Update) (nodes []string) {
	for _, m := range f.ours.members {
		if isBetweenOurConfigs(m) && !m.Node.Memory.WasProven() && slices.Contains(update.Retried, m.Node.Name) {
			nodes = append(nodes, m.Node.Name)
		}
	}
	return nodes
}

// approvalOf names one halt: another target, or another failure, has another name.
func (f fleet) approvalOf(update memory.Update) string {
	return cause.ApprovalName("update", append(names(update.Failed), update.Target, update.Held, f.attempt())...)
}

// attempt tells two updates to one target apart. It is the stored start, as one that cannot be stored is new on each pass.
func (f fleet) attempt() string { return f.OwnPool.Memory.Update.Since.String() }

// approves is false until the update is stored, as its name would also fit the next one to that target.
func (f fleet) approves(update memory.Update, name string) bool {
	return f.OwnPool.Memory.Update.Target == update.Target && f.Intent.Approves(name)
}

// leftToUpdate is not empty while the update's changes are about to return, or the MCO would find the pool open for them.
func (f fleet) leftToUpdate(update memory.Update) []*installer.Member {
	left := f.notStarted(f.target())
	if len(left) == 0 && f.onlyLooksFixed(update) {
		return f.notStarted(update.Target)
	}
	return left
}

// notStarted is the members that are on their way to none of the targets. It leaves out those that are joining the pool.
func (f fleet) notStarted(targets ...string) (left []*installer.Member) {
	for _, m := range f.ours.members {
		if m.Node.Machine.Uses(katav1.PoolName) && !slices.Contains(targets, f.desiredBy(m)) {
			left = append(left, m)
		}
	}
	return left
}

// sparesSomeNode reports whether the update's changes have yet to reach a node. If not, holding them protects none.
func (f fleet) sparesSomeNode(update memory.Update) bool {
	if f.onlyLooksFixed(update) {
		return len(f.notStarted(update.Target)) > 0
	}
	return len(f.notStarted(update.Target, f.target())) > 0
}

func (f fleet) isHalted(update memory.Update) bool {
	return len(update.Failed) > int(f.Intent.Spec.Rollout.MaxFailures)
}

// stillExcused leaves out a node that has recovered. Its trial counts again.
func (f fleet) stillExcused(update memory.Update) []string {
	if len(update.Excused) == 0 {
		return nil
	}
	excused := slices.Clone(update.Excused)
	for _, m := range f.ours.members {
		lacksProof := func(proof installer.ClassProof) bool {
			return !proof.Proven && (proof.WasProven || f.mustBeProven(update, m, proof))
		}
		if !m.Node.Machine.Degraded && !slices.ContainsFunc(m.Proofs, lacksProof) {
			excused = slices.DeleteFunc(excused, func(name string) bool { return name == m.Node.Name })
		}
	}
	return excused
}

// goOnRegardless sets the failures aside, and goes on with the pool's target.
func (f fleet) goOnRegardless(update memory.Update) memory.Update {
	next := f.following(update)
	next.Retried = sets.List(sets.New(next.Retried...).Delete(names(update.Failed)...)) // or the excused nodes would halt the next target too
	if next.Target == update.Target {
		next.Changed, next.Wave, next.Excused = update.Changed, update.Wave, slices.Concat(update.Excused, names(update.Failed))
		next.Cleared, next.Untried, next.Passed = update.Cleared, update.Untried, update.Passed
	}
	return f.judgeWave(next)
}

func isBetweenOurConfigs(m *installer.Member) bool {
	machine := m.Node.Machine
	isMoving := machine.Current != machine.Desired || machine.CurrentImage != machine.DesiredImage
	return isMoving && mco.IsRenderedFor(machine.Current, katav1.PoolName)
}

// untriedClasses has the label of each class whose new settings have yet to meet a node that can run it.
// Any update must also meet a node with the role, as its first wave may run nothing but additional classes.
func (f fleet) untriedClasses(update memory.Update, left []*installer.Member) []string {
	untried := sets.New[string]()
	for _, m := range left {
		for _, proof := range m.Proofs {
			if !m.Wanted || !proof.Fit || untried.Has(proof.Label) || slices.Contains(update.Proven, proof.Label) {
				continue
			}
			changes, mayRemove := f.changesSettingsOf(proof.Handler, update.Target)
			hasRole := proof.IsMain() && f.worked(update, m, proof) // even while it reboots
			if changes || mayRemove || hasRole {
				untried.Insert(proof.Label)
			}
		}
	}
	return sets.List(untried)
}
