package machineconfig

import (
	"fmt"
	"regexp"
	"strings"

	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

var (
	inNoPool     = cause.Say(katav1.ReasonNotWorker, "No MachineConfigPool selects the node. Check the node selector of the pool worker.")
	packageBased = cause.Say(katav1.ReasonPackageBasedOS, "The node runs package-based RHEL, where the MCO installs no extensions. Use a CoreOS node.")
	streamTen    = cause.Say(katav1.ReasonUnsupportedOS,
		"CentOS Stream CoreOS 10 has no extension for Kata, so the install would degrade the node. Install Kata with another tool, and use installer: External.")
	layered = cause.Say(katav1.ReasonLayeredImage,
		"The node runs a layered image, which a change of pool would roll back. Name its pool in spec.existingPools, or build Kata into the image and use installer: External.")
	noPoolToReturnTo = cause.Say(katav1.ReasonNotWorker,
		"The node has no single pool to return to. Give it the label "+facts.WorkerRole+", and at most one other pool.")
	unreadable = cause.Say(katav1.ReasonCheckInconclusive, "The probe cannot read its container runtime's configuration.").Then("See", "get", "katanodes")
)

func inPlaceAdvice(pool string) string {
	return "To install in place, add " + pool + " to spec.existingPools; all of that pool's nodes then reboot."
}

type notWorker string

func (pool notWorker) Words() cause.Words {
	if pool != "" {
		return cause.Say(katav1.ReasonNotWorker, "The node is not a worker. "+inPlaceAdvice(string(pool)))
	}
	return cause.Say(katav1.ReasonNotWorker, "The node is not a worker. If it should run workloads, give it the label "+facts.WorkerRole+".")
}

type inOtherPool string

func (pool inOtherPool) Words() cause.Words {
	return cause.Say(katav1.ReasonInOtherPool, "The node is in the pool "+string(pool)+" and cannot join a second. "+inPlaceAdvice(string(pool)))
}

type inSeveralPools []string

func (pools inSeveralPools) Words() cause.Words {
	return cause.Say(katav1.ReasonInOtherPool, "The node matches the pools "+strings.Join(pools, " and ")+", so the MCO manages it in none. Take it out of all but one.")
}

type inTwoPools []string

func (pools inTwoPools) Words() cause.Words {
	return cause.Say(katav1.ReasonInTwoPools,
		"The node is in kata-oc and also in "+strings.Join(pools, " and ")+", so the MCO no longer manages it. Take it out of that pool, or deselect it.")
}

type wrongArchitecture struct{ *facts.Node }

func (c wrongArchitecture) Words() cause.Words {
	return cause.Say(katav1.ReasonUnsupportedArchitecture,
		fmt.Sprintf("The extension exists for amd64 and s390x, not for %.32q. Use a node of one of those.", c.Architecture))
}

type degraded struct{ *facts.Node }

func (c degraded) Words() cause.Words {
	return cause.Say(katav1.ReasonUpdateDegraded, "The MCO degraded the node: "+cause.Foreign(c.Machine.Reason)+".").
		Then("See", "-n", mco.Namespace, "get", "pods", "--field-selector", "spec.nodeName="+c.Name)
}

type unavailable struct{ *facts.Node }

func (c unavailable) Words() cause.Words {
	switch {
	case c.Machine.Degraded:
		return degraded(c).Words().As(katav1.ReasonNodeUnavailable)
	case c.Machine.Unavailable == mco.Cordoned:
		return cause.Say(katav1.ReasonNodeUnavailable, "The MCO passes over a cordoned node.").Then("To let it go on", "adm", "uncordon", c.Name)
	}
	return cause.Say(katav1.ReasonNodeUnavailable,
		"The MCO passes over a node that is "+string(c.Machine.Unavailable)+". Fix it, or delete the Node if it is gone for good.").Then("See", "describe", "node", c.Name)
}

type busy struct{ *facts.Node }

func (c busy) Words() cause.Words {
	if !c.Machine.Managed() {
		return cause.Say(katav1.ReasonOtherUpdate, "Waits for the MCO's daemon to start on the node.").
			Then("See", "-n", mco.Namespace, "get", "pods", "--field-selector", "spec.nodeName="+c.Name)
	}
	return cause.Say(katav1.ReasonOtherUpdate, "Waits for the MCO to finish another update, of this node.")
}

type stuckDrain struct{ *facts.Node }

func (c stuckDrain) Words() cause.Words {
	return cause.Say(katav1.ReasonUpdating, "The node's drain does not end; a PodDisruptionBudget often causes that.").Then("See", "get", "poddisruptionbudgets", "-A")
}

type lacksExtension struct{ *facts.Node }

func (c lacksExtension) Words() cause.Words {
	return cause.Say(katav1.ReasonWaitingForRender, fmt.Sprintf("The node runs %.253q, which is missing or lacks the extension.", c.Machine.Current)).
		Then("See", "get", "machineconfigs")
}

// renderedName is what a node may put into a command. It writes that annotation itself.
var renderedName = regexp.MustCompile(`^rendered-[a-z0-9.-]{1,244}$`)

type needsRescue struct {
	*facts.Node
	pool string
}

func (c needsRescue) Words() cause.Words {
	words := cause.Say(katav1.ReasonUpdateDegraded, "The MCO left the node degraded, and it would block the pool "+c.pool+".")
	if !renderedName.MatchString(c.Machine.Current) {
		words.Text += " Its currentConfig annotation is not the name of a rendered config, so do not trust the node."
		return words.Then("See", "describe", "node", c.Name)
	}
	// The node controller never retargets a cordoned node, so the label alone would
	// move the trouble to another pool. A daemon that is asked for the config that
	// it runs ends its retries, and has the cordon lifted.
	words.Text += " Do not uncordon it first: a retry could then reboot it without a drain."
	return words.Then("To send it back to the config that it runs, after which the MCO uncordons it", "patch", "node", c.Name, "-p", fmt.Sprintf(
		`{"metadata":{"labels":{%q:null},"annotations":{%q:%q}}}`, katav1.EnrolledLabel, mcd.DesiredMachineConfigAnnotationKey, c.Machine.Current))
}
