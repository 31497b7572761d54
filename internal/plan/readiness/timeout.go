package readiness

import (
	"time"

	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// maxClockSkew is how far ahead the clock of an earlier leader may have been.
const maxClockSkew = time.Minute

// Past takes a time from a Node's memory. One in the future counts as long ago, as
// only the node itself can have written it.
func Past(noted, now time.Time) time.Time {
	if noted.After(now.Add(maxClockSkew)) {
		return time.Unix(0, 0).UTC()
	}
	return noted
}

func (j Judge) deadline(since time.Time) time.Time {
	return since.Add(j.Spec.Rollout.VerifyTimeout.Duration)
}

func (j Judge) hasTimedOut(since time.Time) bool {
	return !since.IsZero() && !j.Now.Before(j.deadline(since))
}

func (j Judge) hasRunOut(awaited memory.Awaited) bool {
	return awaited.RanOut || j.hasTimedOut(awaited.Since)
}

// timed finishes the verdict on a class that has no proof for this boot.
func (j Judge) timed(c *facts.NodeClass, e *evidence, runtime Runtime, v Verdict) Verdict {
	mayHaveGrace := mayKeepLabelUnproven(c, e, runtime, v.Proof)
	// A long update, whoever started it, says nothing about Kata. But a label that stays
	// with no word from the probe needs a deadline.
	isUpdating := runtime.Updating != nil && (!mayHaveGrace || !c.HasStartedPods())
	awaited := j.followClock(v.Proof.Awaited, c.Node.BootID, e, isUpdating)

	timedOut := j.hasRunOut(awaited)
	v.graced = mayHaveGrace && !timedOut && c.MayHaveStartedPods()
	v.awaitsPods = v.graced && !c.HasStartedPods()
	awaited.Final = timedOut || (v.graced && !awaited.Since.IsZero())
	awaited.RanOut = timedOut
	v.Proof.Awaited = awaited
	v.RecheckAt = cause.Earliest(j.Now, v.RecheckAt, j.deadline(awaited.Since))

	v.Outcome = Pending
	if timedOut || v.Proof.Failed.Boot != "" || runtime.Degraded != nil {
		v.Outcome = failure(v.Proof)
	}
	if timedOut && e.test.missing != nil {
		v.Cause = e.test.overdue(j, c)
	}
	v.Cause = withSuspicion(v.Cause, e.suspicion)
	return v
}

// mayKeepLabelUnproven is true while nothing but the lack of proof speaks against a label that we gave.
func mayKeepLabelUnproven(c *facts.NodeClass, e *evidence, runtime Runtime, proof memory.Proof) bool {
	hasNoFault := proof.Failed.Boot == "" && runtime.Missing == nil && e.mayBeEarly()
	return hasOwnLabel(c) && hasNoFault && (runtime.Promised || proof.WasProven())
}

// followClock starts, stops or keeps the clock of verifyTimeout.
func (j Judge) followClock(awaited memory.Awaited, boot string, e *evidence, isUpdating bool) memory.Awaited {
	switch {
	case awaited.RanOut: // a failed node stays failed across reboots, or each would lift the halt
	case e.test.untried, e.awaitsSettings():
		return memory.Awaited{}
	case awaited.Final:
	case isUpdating:
		return memory.Awaited{}
	case awaited.Since.IsZero() || awaited.Boot != boot:
		return memory.Awaited{Boot: boot, Since: j.Now}
	}
	awaited.Since = Past(awaited.Since, j.Now)
	return awaited
}
