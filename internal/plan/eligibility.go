package plan

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
)

// rule objects to a node, or returns nil.
type rule func(*pass, *node) *cause

// eligibility is what can be told of a node without the probe, in the order in
// which objections are reported.
var eligibility = []rule{
	isLinux,
	isWorkerOrInPlace,
	isInUsablePool,
	canTakeExtension,
	hasFeatureLabel,
	isReachedByProbe,
}

func (p *pass) objection(n *node) *cause {
	for _, rule := range eligibility {
		if objection := rule(p, n); objection != nil {
			return objection
		}
	}
	return nil
}

func isLinux(_ *pass, n *node) *cause {
	if n.OS == "windows" {
		return &cause{katav1.ReasonWindows, "Kata runs only on Linux nodes. Narrow kataConfigPoolSelector to leave this one out."}
	}
	return nil
}

func isWorkerOrInPlace(p *pass, n *node) *cause {
	switch {
	case p.isWorker(n) || p.wantsInPlace(n.home):
		return nil
	case n.home != nil:
		return &cause{katav1.ReasonNotWorker, "The node is not a worker. " + inPlaceAdvice(n.home.Name)}
	}
	return &cause{katav1.ReasonNotWorker, "The node is not a worker. If it should run workloads, give it the label " + workerRole + "."}
}

func isInUsablePool(p *pass, n *node) *cause {
	switch {
	case p.external || p.wantsInPlace(n.home):
		return nil
	case len(n.otherPools) > 1:
		return &cause{katav1.ReasonInOtherPool, fmt.Sprintf(
			"The node matches the pools %s, so the MCO manages it in none. Take it out of them.", strings.Join(n.otherPools, " and "))}
	case n.home == nil:
		return &cause{katav1.ReasonNotWorker, "No MachineConfigPool selects the node. Check the node selector of the pool worker."}
	case n.home.Name != workerPool:
		return &cause{katav1.ReasonInOtherPool, fmt.Sprintf(
			"The node is in the pool %s and cannot join a second. %s", n.home.Name, inPlaceAdvice(n.home.Name))}
	}
	return nil
}

func inPlaceAdvice(pool string) string {
	return fmt.Sprintf("To install in place, add %s to spec.existingPools; all of that pool's nodes then reboot.", pool)
}

func canTakeExtension(p *pass, n *node) *cause {
	switch {
	case p.external:
		return nil
	case n.PackageBased:
		return &cause{katav1.ReasonPackageBasedOS, "The node runs package-based RHEL, where the MCO installs no extensions. Use a CoreOS node."}
	case n.Architecture != "amd64" && n.Architecture != "s390x":
		return &cause{katav1.ReasonUnsupportedArchitecture, fmt.Sprintf(
			"The extension exists for amd64 and s390x, not for %q. Use a node of one of those.", n.Architecture)}
	case n.Machine.Layered:
		return &cause{katav1.ReasonLayeredImage,
			"The node runs a layered image, which a change of pool would roll back. Build Kata into the image and use installer: External."}
	}
	return nil
}

func hasFeatureLabel(p *pass, n *node) *cause {
	if p.spec.CheckNodeEligibility && n.Labels.Get(katav1.EligibleLabel) != "true" {
		return &cause{katav1.ReasonMissingFeatureLabel,
			"checkNodeEligibility is on, and the node lacks " + katav1.EligibleLabel + "=true. Check Node Feature Discovery, or turn the option off."}
	}
	return nil
}

func isReachedByProbe(p *pass, n *node) *cause {
	if !labels.ValidatedSetSelector(p.spec.Probe.NodeSelector).Matches(n.Labels) {
		return &cause{katav1.ReasonProbeExcluded, "spec.probe.nodeSelector keeps the probe off the node, so nothing can prove it. Widen that selector."}
	}
	return nil
}
