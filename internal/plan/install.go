package plan

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// judge gives a node its phase and labels, short of handing over a reboot.
func (p *pass) judge(n *node) {
	n.out.Wanted = p.wants(n)
	switch {
	case n.onOurConfig && !n.member && !p.takesBack(n):
		p.followRemoval(n, n.home)
	case !n.out.Wanted || p.givesUpInPlace(n):
		p.remove(n)
	default:
		n.out.Record.DeselectedAt, n.out.Record.RemovalStartedAt = metav1.MicroTime{}, metav1.MicroTime{}
		p.install(n)
	}
	if n.inherited {
		p.inherit(n)
	}
}

// wants reports whether the node should have Kata. Under a freeze the selector
// is not trusted, so the selection is what it last was.
func (p *pass) wants(n *node) bool {
	switch {
	case p.deleting && (p.freeze == nil || (n.member && !n.onOurConfig)):
		return false
	case p.freeze == nil:
		return n.matched
	case n.before.Phase == "":
		return n.member || n.inherited
	}
	return !n.before.Phase.Leaving()
}

// takesBack reports whether a node that has lost its enrolment can be given it
// again for free, as the MCO has not yet turned it round.
func (p *pass) takesBack(n *node) bool {
	return n.out.Wanted && !p.takingOver && IsRenderedFor(n.Machine.Desired, katav1.PoolName) &&
		n.home != nil && n.home.Name == workerPool
}

// install moves a wanted node along the way in.
func (p *pass) install(n *node) {
	n.out.Marks.Selected = true
	switch {
	case n.viaOurPool() && !p.sparesInherited(n):
		n.out.Marks.Enrolled = true
		p.followInstall(n)
	case p.hasOtherRuntime(n) && (n.before.ProvenBootID != "" || n.inherited):
		p.prove(n)
	default:
		p.admit(n)
	}
}

// hasOtherRuntime reports whether the runtime may be there without kata-oc.
func (p *pass) hasOtherRuntime(n *node) bool {
	return p.external || (p.wantsInPlace(n.home) && p.runsExtension(n))
}

// admit takes a node that is not yet ours through eligibility and the probe's
// verdict on its hardware.
func (p *pass) admit(n *node) {
	if !p.hasOtherRuntime(n) {
		n.out.Record = katav1.NodeRecord{}
	}
	if objection := p.objection(n); objection != nil {
		n.out.Marks.Selected = p.freeze != nil && n.has.Selected
		n.set(katav1.PhaseIneligible, objection)
		return
	}
	if p.freeze != nil && !n.has.Selected {
		n.out.Marks.Selected = false
		n.set(katav1.PhaseWaitingToInstall, p.freeze)
		return
	}

	hardware := p.read(n, katav1.StageHardware)
	switch {
	case hardware.result == katav1.CheckFail:
		n.set(katav1.PhaseIneligible, &cause{katav1.ReasonNoVirtualization, hardware.cause().message})
	case p.hasOtherRuntime(n):
		p.prove(n)
	case p.wantsInPlace(n.home) && p.extensionFor(n.home.Name) != nil:
		p.followUpdate(n, n.home, katav1.PhaseInstalling, katav1.PhaseFailedToInstall)
	default:
		if missing := p.missingEvidence(n, hardware); missing != nil {
			n.set(katav1.PhaseWaitingToInstall, missing)
			return
		}
		n.next = installStep
	}
}

// followInstall watches an enrolled node. It goes by the config that the node
// runs: a pool's conditions lag, and cover other nodes too.
func (p *pass) followInstall(n *node) {
	if n.out.Record.InstallStartedAt.IsZero() && (n.inherited || n.before.ProvenBootID == "") {
		n.out.Record.InstallStartedAt = p.second()
	}
	if IsRenderedFor(n.Machine.Current, katav1.PoolName) {
		p.prove(n)
	} else {
		p.followUpdate(n, p.pools[katav1.PoolName], katav1.PhaseInstalling, katav1.PhaseFailedToInstall)
	}
	if len(n.otherPools) > 0 {
		n.set(katav1.PhaseBroken, &cause{katav1.ReasonInTwoPools, fmt.Sprintf(
			"The node is in kata-oc and also in %s, so the MCO no longer manages it. Take it out of that pool, or deselect it.",
			strings.Join(n.otherPools, " and "))})
	}
}

// set gives the node a phase, and so a KataNode.
func (n *node) set(phase katav1.Phase, why *cause) {
	n.out.Tracked = true
	n.out.Record.Phase, n.out.Record.Reason, n.out.Record.Message = phase, why.reason, why.message
}
