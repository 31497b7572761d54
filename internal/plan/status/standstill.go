package status

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/text"
)

// A node's step has its own deadline, in its record. This file has those of a
// pool, and of the rollout as a whole.

// poolUpdate is how the reboots of a whole pool are going.
type poolUpdate struct {
	progress *katav1.PoolProgress
	// stalled is nil until stallsAt.
	stalled  cause.Cause
	stallsAt time.Time
}

func followPool(in input) poolUpdate {
	behind := in.Work.Behind
	if len(behind) == 0 {
		return poolUpdate{}
	}
	update := poolUpdate{progress: in.last.Config.PoolProgress}
	if update.progress == nil || int(update.progress.NodesLeft) != len(behind) {
		update.progress = &katav1.PoolProgress{NodesLeft: int32(len(behind)), Since: second(in.Now)}
	}
	update.stallsAt = update.progress.Since.Add(cause.StallTime)
	if !in.Now.Before(update.stallsAt) {
		update.stalled = in.Work.Background.Words().As(katav1.ReasonPoolStalled).
			After("No progress for over an hour, with " + text.List(behind, 3) + " still to be updated.")
	}
	return update
}

// standstillMargin lets the deadline of a step come first, as that can say more.
const standstillMargin = 30 * time.Minute

// rolloutProgress is how the work as a whole is going.
type rolloutProgress struct {
	progress *katav1.LastProgress
	// stalled is nil until stallsAt.
	stalled  cause.Cause
	stallsAt time.Time
}

// followRollout times the waits that have no deadline of their own, and those whose deadline keeps starting anew.
func followRollout(in input, classes classTally, work cause.Cause) rolloutProgress {
	if work == nil || isHeldOnPurpose(in, work) {
		return rolloutProgress{}
	}
	due := workThatShouldMove(in, classes, work)
	if due == nil {
		return rolloutProgress{}
	}
	rollout, digest := rolloutProgress{progress: in.last.Config.LastProgress}, digestOfProgress(in)
	if rollout.progress == nil || rollout.progress.Digest != digest {
		rollout.progress = &katav1.LastProgress{Digest: digest, Time: second(in.Now)}
	}
	since := rollout.progress.Time.Time
	rollout.stallsAt = since.Add(cause.StallTime + max(standstillMargin, in.Intent.Spec.Rollout.VerifyTimeout.Duration))
	if !in.Now.Before(rollout.stallsAt) {
		rollout.stalled = withNextStep(in, due.Words()).As(katav1.ReasonNoProgress).After("Nothing has moved since " + cause.Stamp(since) + ".")
	}
	return rollout
}

// digestOfProgress leaves out boots and reasons, which change on a node that gets nowhere.
// A node that is not to have Kata counts only while the MCO updates it, as the work may wait for that.
func digestOfProgress(in input) string {
	digest := fnv.New64a()
	fmt.Fprint(digest, in.Snapshot.Config.Generation, in.Memory.Deletion, len(in.Work.Behind))
	for i := range in.nodes {
		n := &in.nodes[i]
		machine := &n.Node.Machine
		if hasWorkAhead(n) || n.Phase == katav1.PhaseReady || machine.Updating() {
			digest.Write([]byte(n.Node.Name + string(n.Phase) + machine.Current + machine.CurrentImage + n.Record.ReadyClasses))
		}
	}
	return strconv.FormatUint(digest.Sum64(), 16)
}

// sweepingHolds may last, and any other work may wait behind them.
var sweepingHolds = []katav1.Reason{
	katav1.ReasonPaused, katav1.ReasonOutsideWindow, katav1.ReasonFrozen, katav1.ReasonSoaking, katav1.ReasonWaitingForApproval,
	katav1.ReasonPoolPaused, katav1.ReasonClusterUpgrading, katav1.ReasonBlockedByExistingKataPods,
}

func isHeldOnPurpose(in input, work cause.Cause) bool {
	isSweeping := func(why cause.Cause) bool { return why != nil && slices.Contains(sweepingHolds, why.Words().Reason) }
	holdsOthers := func(n *Node) bool { return slices.Contains(sweepingHolds, n.Record.Reason) }
	return isSweeping(work) || isSweeping(in.Work.Background) || len(in.nodesThat(holdsOthers)) > 0
}

// workThatShouldMove is the work whose wait nothing excuses, or nil. It quotes the nodes that are not merely behind others.
func workThatShouldMove(in input, classes classTally, work cause.Cause) cause.Cause {
	waiting := in.nodesThat(hasWorkAhead)
	heldPools := poolsHeldByANode(waiting)
	due := only(waiting, func(n *Node) bool {
		return !awaitsInstallInItsOwnTime(n) && !awaitsRemovalInItsOwnTime(n) && !heldPools.Has(n.State.WholePool)
	})
	ahead := only(due, func(n *Node) bool { return !slices.Contains(passingHolds, n.Record.Reason) })
	switch {
	case len(ahead) > 0:
		return describe(katav1.ReasonNoProgress, ahead)
	case len(due) > 0:
		return describe(katav1.ReasonNoProgress, due)
	case in.Intent.Deleting && len(waiting) > 0: // the rest of a deletion comes after them
		return nil
	case len(heldPools) > 0: // the work in the background may be theirs
		return nil
	case len(waiting) > 0 || slices.ContainsFunc(in.Intent.Classes, awaitsItsPods):
		return cmp.Or(in.Work.Background, classes.awaited())
	}
	return work
}

// poolsHeldByANode names the existing pools whose removal waits for one of their nodes, as a pool loses Kata as a whole.
func poolsHeldByANode(waiting []*Node) sets.Set[string] {
	pools := sets.New[string]()
	for _, n := range waiting {
		if n.State.Evicted && awaitsRemovalInItsOwnTime(n) {
			pools.Insert(n.State.WholePool)
		}
	}
	return pools
}

func hasWorkAhead(n *Node) bool {
	return n.Phase != "" && n.Phase != katav1.PhaseReady && n.Phase != katav1.PhaseIneligible
}

func awaitsInstallInItsOwnTime(n *Node) bool {
	reason := n.Record.Reason
	return n.Phase == katav1.PhaseWaitingToInstall && (reason == katav1.ReasonNodeUnavailable || reason == katav1.ReasonWaitingForRuntime)
}

func awaitsRemovalInItsOwnTime(n *Node) bool {
	return n.Record.Reason == katav1.ReasonRemovalDelay || n.Record.Reason == katav1.ReasonKataPodsRunning
}

func awaitsItsPods(class intent.Class) bool { return class.Leaving }

func withNextStep(in input, words cause.Words) cause.Words {
	switch {
	case words.Next != "":
		return words
	case in.Intent.Deleting && len(in.nodesThat(hasWorkAhead)) == 0:
		return words.Then("If a KataNode stays, look at its finalizers", "get", "katanodes", "-o", "yaml")
	}
	return words.Then("See", "kata", "status")
}
