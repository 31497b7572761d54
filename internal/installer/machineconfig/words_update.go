package machineconfig

import (
	"fmt"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/text"
)

func describeChange(update memory.Update) string {
	if len(update.Changed) == 0 {
		return "the update"
	}
	return "a change to " + mco.DescribeSources(changedNames(update), 5)
}

type gateShut []string

func (nodes gateShut) Words() cause.Words {
	return cause.Say(katav1.ReasonOtherUpdate, "The pool kata-oc is being updated. Its next nodes start once Kata is proven on "+text.List(nodes, 3)+".")
}

type awaitsRemovals []string

func (nodes awaitsRemovals) Words() cause.Words {
	return cause.Say(katav1.ReasonQueued, "The update of the pool kata-oc goes on once Kata is removed from "+text.List(nodes, 3)+".")
}

var firstWaveIsDue = cause.Say(katav1.ReasonOtherUpdate, "The pool kata-oc is being updated. Further nodes join it once Kata is proven on a first wave.")

var buildingImage = cause.Say(katav1.ReasonWaitingForRender, "The update of the pool kata-oc waits for the MCO to build the layered image for its new config.").
	Then("See", "get", "machineosbuilds")

var notWorthUpdating = cause.Say(katav1.ReasonUninstalling, "The nodes of kata-oc are not updated, as they are about to leave it.")

type updateHalted struct {
	update   memory.Update
	approval string
	// member is a failed node that is still in the pool, if there is one.
	member                 string
	upgrading, awaitsImage bool
}

func (c updateHalted) Words() cause.Words {
	change := describeChange(c.update)
	var failed, unproven []string
	for _, node := range c.update.Failed {
		if node.Refuted {
			failed = append(failed, node.Name)
		} else {
			unproven = append(unproven, node.Name)
		}
	}
	words := cause.Say(katav1.ReasonUpdateHalted, "The update of the pool kata-oc is halted.")
	if len(failed) > 0 {
		words.Text += " Kata, or one of its classes, failed on " + text.List(failed, 3) + " after " + change + "."
	}
	if len(unproven) > 0 {
		words.Text += " Kata was not yet proven with " + change + " when " + text.List(unproven, 3) + " left the pool, the selection or a class."
	}
	switch {
	case c.awaitsImage:
		words.Text += " The pool's newer config counts once the MCO has built its layered image, which oc get machineosbuilds shows."
	case c.update.Held != "":
		words.Text += " The pool's newer config still has that change, so it waits too."
	}
	words.Text += " The update goes on by itself when that change is reverted or fixed. To go on until the next failure, approve " +
		c.approval + " with oc kata approve."
	if c.upgrading {
		words.Text += " The cluster's upgrade has not reached the pool's other nodes."
	}
	option := "set spec.rollout.gateUpdates to false"
	if c.update.Own || c.update.Inherited { // those are gated regardless
		option = "raise spec.rollout.maxFailures"
	}
	words.Text += " To finish the update on every node, although Kata may break on all of them, " + option + "."
	if c.member == "" {
		return words.Then("See", "get", "machineconfigs")
	}
	return words.Then("See", "kata", "explain", c.member)
}

const goOnRegardless = "The failures so far are set aside, and the update of the pool kata-oc goes on until the next one. More nodes may lose Kata."

type gatedUpdate []string

func (wave gatedUpdate) Words() cause.Words {
	const doing = "The MCO gives the nodes of kata-oc a new config, each wave once Kata is proven on the last."
	if len(wave) == 0 {
		return cause.Say(katav1.ReasonUpdating, doing)
	}
	return cause.Say(katav1.ReasonUpdating, doing+" It is the turn of "+text.List(wave, 3)+".").Then("See", "kata", "explain", wave[0])
}

func firstWaveIsProven(update memory.Update) string {
	return "Kata is proven on " + text.List(names(update.FirstWave), 3) + " after " + describeChange(update) + "."
}

type updateSoaking struct {
	update memory.Update
	until  time.Time
}

func (c updateSoaking) Words() cause.Words {
	return cause.Say(katav1.ReasonSoaking, firstWaveIsProven(c.update)+
		" The other nodes of kata-oc wait for the soak, which ends at "+cause.Stamp(c.until)+".")
}

type updateUnapproved struct {
	update   memory.Update
	approval string
	untried  []string
}

func (c updateUnapproved) Words() cause.Words {
	return cause.Say(katav1.ReasonWaitingForApproval, firstWaveIsProven(c.update)+" The other nodes of kata-oc wait for an approval.").
		Then("To approve the update", "kata", "approve", c.approval)
}

func (c updateUnapproved) pending(nodes int) katav1.PendingApproval {
	message := fmt.Sprintf("The other nodes of kata-oc (%d) get %s, wave by wave.", nodes, describeChange(c.update))
	switch {
	case c.update.Held != "":
		message = "This accepts " + describeChange(c.update) + ". The pool has a newer config, which then goes to one wave, and stops there too."
	case slices.Contains(c.untried, katav1.RoleLabel):
		message = "No node with the role kata-oc has the change yet. The update goes on, and stops again once it has reached such a node."
	case len(c.untried) > 0:
		message = "No node that uses the new settings has them yet. The update goes on, node by node, and stops again at the first that does."
	}
	return katav1.PendingApproval{Name: c.approval, Message: message}
}

var updatesAreNotGated = cause.Words{Text: "spec.rollout.updates holds only katagate's own changes, because spec.rollout.gateUpdates is false."}

type poolHasNoGate string

func (pool poolHasNoGate) Words() cause.Words {
	return cause.Words{Text: "spec.rollout.updates does not hold updates of the pool " + string(pool) + ", because an existing pool has no gate."}
}
