package lifecycle

import (
	"strings"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/deletion"
	"github.com/katagate/katagate/internal/plan/facts"
)

var (
	windows             = cause.Say(katav1.ReasonWindows, "Kata runs only on Linux nodes. Narrow kataConfigPoolSelector to leave this one out.")
	missingFeatureLabel = cause.Say(katav1.ReasonMissingFeatureLabel,
		"checkNodeEligibility is on, and the node lacks "+katav1.EligibleLabel+"=true. Check Node Feature Discovery, or turn the option off.")

	notSelected  = cause.Say(katav1.ReasonNotSelected, "The class does not select the node.")
	unfitEarlier = cause.Say(katav1.ReasonNoVirtualization, "An earlier report found that the node's hardware cannot run the main class.")

	aboutToUpdate = cause.MayStall("Update", installer.Updating,
		cause.Say(katav1.ReasonUpdating, "The MCO has not started on the node.").Then("See", "get", "machineconfigpools"))
	cancelling = cause.Say(katav1.ReasonQueued, "The install has not begun, and is being cancelled.")
)

// queued does not say which limit holds just now, or each change would rewrite every waiting node.
type queued katav1.Action

func (action queued) Words() cause.Words {
	if katav1.Action(action) == katav1.ActionInstall {
		return cause.Say(katav1.ReasonQueued, "Waits for its turn. The first node goes alone, and once one is proven, maxUnavailable go at a time.")
	}
	return cause.Say(katav1.ReasonQueued, "Waits for its turn within maxUnavailable, and within that of the pool that takes it back.")
}

type removalDelay struct {
	start time.Time
	stuck cause.Cause
	// withPool names the existing pool that the node loses Kata with, or is empty.
	withPool string
}

func (c removalDelay) Words() cause.Words {
	text := "The node is no longer selected. Removal starts at " + cause.Stamp(c.start) + " unless it is selected again."
	if c.withPool != "" {
		text = "The pool " + c.withPool + ", which gives the node Kata, is no longer in existingPools. Removal starts at " +
			cause.Stamp(c.start) + " unless that pool is listed again."
	}
	if c.stuck == nil {
		return cause.Say(katav1.ReasonRemovalDelay, text)
	}
	return c.stuck.Words().After(text + " It will need a person, who need not wait.").As(katav1.ReasonRemovalDelay)
}

type awaitingCount struct{}

func (awaitingCount) Words() cause.Words {
	return cause.Say(katav1.ReasonQueued, "The node is no longer selected. Its removal starts once it has been counted against spec.rollout.maxRemovals.")
}

type awaitingScheduler struct{}

func (awaitingScheduler) Words() cause.Words {
	return cause.Say(katav1.ReasonSettling, "The role is withdrawn. Waits for the scheduler to notice, then looks for Kata pods.")
}

type kataPodsRunning []facts.KataPod

func (pods kataPodsRunning) Words() cause.Words {
	return cause.Say(katav1.ReasonKataPodsRunning, "Waits for Kata pods to leave: "+deletion.DescribePods(pods))
}

const beingRolledBack = "Being rolled back, as Kata was never proven."

// WithRollback tells of the node's rollback, if the words do not.
func (d *Decision) WithRollback(words cause.Words) cause.Words {
	switch {
	case d.awaitsRollback:
		return words.After("The node will be rolled back once it is available, has no Kata pod, and nothing in the KataConfig's status.holds stops it.")
	case d.IsRollingBack() && words.Reason != katav1.ReasonRolledBack:
		return heldRollback(words)
	}
	return words
}

// heldRollback keeps the rollback's reason, which events and the history go by.
func heldRollback(hold cause.Words) cause.Words {
	return hold.After(beingRolledBack).As(katav1.ReasonRolledBack)
}

type rolledBack struct {
	node, evidence string
	underWay       bool
	// passedOver is why the MCO does not start on the node, or nil.
	passedOver cause.Cause
}

func (c rolledBack) Words() cause.Words {
	if c.passedOver != nil {
		return heldRollback(c.passedOver.Words())
	}
	text := "Rolled back, as Kata was never proven. "
	if c.underWay {
		text = beingRolledBack + " "
	}
	return cause.Say(katav1.ReasonRolledBack, text+strings.TrimSuffix(c.evidence, ".")+".").Then("To try again", "kata", "retry", c.node)
}

type stranded struct{ unfit cause.Cause }

func (c stranded) Words() cause.Words {
	return c.unfit.Words().After("No class that selects the node can run here. Kata stays installed until the node is deselected.")
}

type labelContested string

func (label labelContested) Words() cause.Words {
	return cause.Say(katav1.ReasonRoleContested, "Another controller keeps setting the label "+string(label)+". Remove it from the node's MachineSet and Machine.")
}
