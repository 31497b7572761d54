package status

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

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
func followRollout(in input, t *tally, work cause.Cause) rolloutProgress {
	if work == nil || isHeldOnPurpose(in, t, work) {
		return rolloutProgress{}
	}
	rollout, digest := rolloutProgress{progress: in.last.Config.LastProgress}, digestOfProgress(in)
	if rollout.progress == nil || rollout.progress.Digest != digest {
		rollout.progress = &katav1.LastProgress{Digest: digest, Time: second(in.Now)}
	}
	since := rollout.progress.Time.Time
	rollout.stallsAt = since.Add(cause.StallTime + max(standstillMargin, in.Intent.Spec.Rollout.VerifyTimeout.Duration))
	if !in.Now.Before(rollout.stallsAt) {
		rollout.stalled = whatStandsStill(in, work).As(katav1.ReasonNoProgress).After("Nothing has moved since " + cause.Stamp(since) + ".")
	}
	return rollout
}

// digestOfProgress leaves out boots and reasons, which change on a node that gets nowhere.
// It has all nodes, as the work may wait for the MCO to update the others.
func digestOfProgress(in input) string {
	digest := fnv.New64a()
	fmt.Fprint(digest, in.Snapshot.Config.Generation, in.Memory.Deletion, len(in.Work.Behind))
	for i := range in.nodes {
		n := &in.nodes[i]
		digest.Write([]byte(string(n.Phase) + n.Node.Machine.Current + n.Node.Machine.CurrentImage + n.Record.ReadyClasses))
	}
	return strconv.FormatUint(digest.Sum64(), 16)
}

// askedHolds are the admin's settings, and the holds that the guarantees allow to last. Other work may wait behind each.
var askedHolds = []katav1.Reason{
	katav1.ReasonPaused, katav1.ReasonOutsideWindow, katav1.ReasonFrozen, katav1.ReasonSoaking, katav1.ReasonWaitingForApproval,
	katav1.ReasonRemovalDelay, katav1.ReasonPoolPaused, katav1.ReasonClusterUpgrading,
	katav1.ReasonKataPodsRunning, katav1.ReasonBlockedByExistingKataPods,
}

func isHeldOnPurpose(in input, t *tally, work cause.Cause) bool {
	isAsked := func(why cause.Cause) bool { return why != nil && slices.Contains(askedHolds, why.Words().Reason) }
	holdsSomeNode := func(reason katav1.Reason) bool { return len(t.byReason[reason]) > 0 }
	classAwaitsItsPods := slices.ContainsFunc(in.Intent.Classes, func(class intent.Class) bool { return class.Leaving })
	if isAsked(work) || isAsked(in.Work.Background) || slices.ContainsFunc(askedHolds, holdsSomeNode) || classAwaitsItsPods {
		return true
	}
	waiting := in.nodesThat(hasWorkAhead)
	return len(waiting) > 0 && len(only(waiting, waitsInItsOwnTime)) == len(waiting)
}

func hasWorkAhead(n *Node) bool {
	return n.Phase != "" && n.Phase != katav1.PhaseReady && n.Phase != katav1.PhaseIneligible
}

// waitsInItsOwnTime is true for a node that is out of service before its install, or that another tool has yet to reach.
func waitsInItsOwnTime(n *Node) bool {
	reason := n.Record.Reason
	return n.Phase == katav1.PhaseWaitingToInstall && (reason == katav1.ReasonNodeUnavailable || reason == katav1.ReasonWaitingForRuntime)
}

// whatStandsStill quotes the nodes that are not merely behind others, if the work does not say more.
func whatStandsStill(in input, work cause.Cause) cause.Words {
	waiting := in.nodesThat(hasWorkAhead)
	first := only(waiting, func(n *Node) bool { return !slices.Contains(passingHolds, n.Record.Reason) && !waitsInItsOwnTime(n) })
	words := work.Words()
	switch {
	case len(first) > 0:
		words = describe(words.Reason, first)
	case len(waiting) > 0:
		words = describe(words.Reason, waiting)
	case words.Next == "" && in.Intent.Deleting:
		words = words.Then("If a KataNode stays, look at its finalizers", "get", "katanodes", "-o", "yaml")
	}
	if words.Next == "" {
		return words.Then("See", "kata", "status")
	}
	return words
}
