package status

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/text"
)

func isWithMCO(n *Node) bool { return n.Node.Machine.Updating() }

// isUpdate tells nodes that await proof after an update from those that only rebooted.
func isUpdate(in input) bool {
	// Outside kata-oc, nothing on the last node shows what it rebooted for.
	wasUpdate := in.last.Config.Condition(katav1.ConditionInProgress).Reason == katav1.ReasonUpdating
	isInUpdate := func(n Node) bool { return n.Phase == katav1.PhaseVerifying && (isWithMCO(&n) || runsNewConfig(&n)) }
	return wasUpdate || in.Work.Background != nil || slices.ContainsFunc(in.nodes, isInUpdate)
}

func runsNewConfig(n *Node) bool {
	return slices.ContainsFunc(n.Proofs, func(proof installer.ClassProof) bool { return wasProvenOnAnother(n, proof) })
}

func wasProvenOnAnother(n *Node, proof installer.ClassProof) bool {
	config := n.State.Runtime.Config
	return config != "" && proof.ProvenConfig != "" && proof.ProvenConfig != config
}

// updateInWords is for an update that is under way, gated or not.
func updateInWords(in input) cause.Words {
	if in.Work.Background != nil {
		return in.Work.Background.Words()
	}
	change := "a new config"
	if slices.ContainsFunc(in.nodes, func(n Node) bool { return runsNewConfig(&n) && in.runsTarget(&n) }) {
		change = in.latestChange()
	}
	return cause.Say(katav1.ReasonUpdating, "The MCO updates nodes that have Kata, for "+change+". Each is then proven again.")
}

// badUpdate does not wait for verifyTimeout, as the gate's halt does. With no gate, more nodes break meanwhile.
func badUpdate(in input) []problem {
	broken := in.nodesThat(isBrokenByUpdate)
	switch {
	case in.Work.Halt != nil:
		return problemsOf(in.Work.Halt)
	case len(broken) == 0:
		return nil
	}
	change := "an earlier update of the pool kata-oc"
	onTarget := only(broken, in.runsTarget)
	if len(onTarget) > 0 {
		change, broken = in.latestChange(), onTarget
	}
	names := namesOf(broken)
	words := cause.Say(katav1.ReasonUpdateFailed, "Kata, or one of its classes, worked on "+text.List(names, 3)+", and fails after "+change+".")
	if !in.Intent.Spec.Rollout.GatesUpdates() && !in.Snapshot.OwnPool.Memory.Update.Own {
		words.Text += " Nothing holds that update back, as spec.rollout.gateUpdates is false."
	}
	words.Text += " Revert or fix the change."
	return []problem{{Cause: words.Then("For the evidence", "kata", "explain", slices.MinFunc(broken, byStrength).Node.Name), nodes: names}}
}

// isBrokenByUpdate is false for a class that had failed before the node got its config.
func isBrokenByUpdate(n *Node) bool {
	return n.Wanted && slices.ContainsFunc(n.Proofs, func(proof installer.ClassProof) bool {
		failsOnlyHere := proof.FailedConfig == "" || proof.FailedConfig == n.State.Runtime.Config
		return wasProvenOnAnother(n, proof) && failsOnlyHere && (proof.Certain || (proof.Failed && proof.Refuted))
	})
}

// runsTarget reports whether the node has the config that latestChange tells of.
func (in input) runsTarget(n *Node) bool {
	pool := in.Snapshot.Pools.Get(katav1.PoolName)
	if pool == nil {
		return false
	}
	target := cmp.Or(in.Snapshot.OwnPool.Memory.Update.Target, pool.Target)
	return mco.WithoutImage(n.State.Runtime.Config) == mco.WithoutImage(target)
}

// latestChange names the update in hand, or else the last one.
func (in input) latestChange() string {
	changes := in.Snapshot.OwnPool.Changes
	if len(changes) == 0 {
		return "an update of the pool kata-oc"
	}
	return "a change to " + mco.DescribeSources(changes, 5)
}
