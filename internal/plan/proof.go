package plan

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// prove decides the role and the phase of a node that should have the runtime.
// This is the only place where the role is given.
func (p *pass) prove(n *node) {
	found := p.read(n, katav1.StageRuntime)
	record := &n.out.Record
	provenBoot := n.BootID != "" && record.ProvenBootID == n.BootID

	// Keep the role through silence: a kubelet that restarts fails the running
	// pods of a node that has lost it.
	if provenBoot && n.has.Role && record.BrokenBootID == "" && found.result != katav1.CheckFail {
		n.out.Marks.Role = true
		n.set(katav1.PhaseReady, p.describeReady(n, found))
		return
	}
	missing := p.missingForRole(n, found, provenBoot)
	if missing == nil {
		record.ProvenBootID, record.BrokenBootID = n.BootID, ""
		record.VerifyingBootID, record.VerifyingSince = "", metav1.MicroTime{}
		if record.FirstProvenAt.IsZero() {
			record.FirstProvenAt = p.second()
		}
		n.out.Marks.Role = n.out.Wanted || n.has.Role
		n.set(katav1.PhaseReady, p.describeReady(n, found))
		return
	}
	if provenBoot && found.result == katav1.CheckFail {
		record.BrokenBootID = n.BootID
	}
	p.awaitProof(n, found, missing)
}

func (p *pass) missingForRole(n *node, found finding, provenBoot bool) *cause {
	// An inherited node is judged on the boot that it has, so that an update in
	// progress does not cost a healthy node its role at the switch.
	busy := !p.external && !n.Machine.Done() && (!n.inherited || !n.has.Role)
	switch {
	case busy && n.Machine.Degraded:
		return degradedUpdate(n)
	case busy && found.result != katav1.CheckFail:
		return &cause{katav1.ReasonUpdating, "Waits for the MCO to finish updating the node."}
	}
	if missing := p.missingProof(n, found); missing != nil {
		return missing
	}
	if !p.external && !p.runsExtension(n) {
		return &cause{katav1.ReasonWaitingForRender, "The node runs " + n.Machine.Current + ", which is missing or lacks the extension. See: oc get machineconfigs"}
	}
	if p.spec.Probe.BootSandbox && (!provenBoot || n.before.BrokenBootID != "") {
		return p.runBootTest(n)
	}
	return nil
}

// awaitProof runs the timer of a node that has no proof for this boot.
func (p *pass) awaitProof(n *node, found finding, missing *cause) {
	record := &n.out.Record
	wasReady := record.ProvenBootID != ""
	if p.external && !wasReady {
		if missing.reason == katav1.ReasonCheckFailed {
			missing = &cause{katav1.ReasonWaitingForRuntime, "Waits for another tool to install Kata. " + missing.message}
		}
		n.set(katav1.PhaseWaitingToInstall, missing)
		return
	}

	timedOut := p.verifyTimedOut(n, missing)
	// Taking the role would fail the Kata pods that came back with the node. The
	// guest image is rebuilt after boot, so early failures do not count.
	if n.has.Role && record.BrokenBootID == "" && (p.external || p.runsExtension(n)) && p.hasKataPods(n) {
		if timedOut && found.result == katav1.CheckFail {
			record.BrokenBootID = n.BootID
		} else {
			n.out.Marks.Role = true
		}
	}

	if timedOut && missing.reason == katav1.ReasonBootTestRunning {
		missing = &cause{katav1.ReasonBootTestFailed, missing.message}
	}
	switch failed := timedOut || record.BrokenBootID != "" || missing.reason == katav1.ReasonUpdateDegraded; {
	case !failed:
		n.set(katav1.PhaseVerifying, missing)
	case wasReady:
		n.set(katav1.PhaseBroken, missing)
	default:
		n.set(katav1.PhaseFailedToInstall, missing)
	}
}

// hasKataPods has the API server asked where the watch cannot know.
func (p *pass) hasKataPods(n *node) bool {
	if len(p.podsOn[n.Name]) == 0 && p.PartlyWatched {
		p.askAboutPods(n)
	}
	return len(p.podsOn[n.Name]) > 0
}

func (p *pass) verifyTimedOut(n *node, missing *cause) bool {
	record := &n.out.Record
	// A full node, a test pod that was refused and a long drain say nothing about Kata.
	untested := missing.reason == katav1.ReasonBootTestNoRoom || (missing.reason == katav1.ReasonBootTestRunning && n.BootTest == nil && !n.before.Phase.Failed())
	draining := missing.reason == katav1.ReasonUpdating && record.ProvenBootID == n.BootID
	if untested || draining {
		record.VerifyingBootID, record.VerifyingSince = "", metav1.MicroTime{}
		return false
	}
	// A failed node stays failed across reboots, or each would lift the halt.
	newBoot := record.VerifyingBootID != n.BootID && (!n.before.Phase.Failed() || n.has.Role)
	if record.VerifyingSince.IsZero() || newBoot {
		record.VerifyingBootID, record.VerifyingSince = n.BootID, metav1.NewMicroTime(p.now)
	}
	return p.passed(record.VerifyingSince.Add(p.spec.Rollout.VerifyTimeout.Duration))
}

var proven = &cause{katav1.ReasonProven, "The runtime is proven on this boot."}

func (p *pass) describeReady(n *node, found finding) *cause {
	switch {
	case !n.probeIsLive() || found.result == "":
		return &cause{katav1.ReasonProbeSilent, "Proven earlier on this boot, so the role stays. " + p.whyProbeIsDown(n)}
	case found.result == katav1.CheckUnknown:
		return found.cause()
	case len(found.ignored) > 0:
		return &cause{katav1.ReasonProven, "Proven on this boot, but for checks that spec.probe.ignoreChecks lets fail: " + strings.Join(found.ignored, ", ")}
	}
	return proven
}

func degradedUpdate(n *node) *cause {
	return &cause{katav1.ReasonUpdateDegraded, "The MCO degraded the node: " + n.Machine.Reason +
		". See: oc -n openshift-machine-config-operator get pods --field-selector spec.nodeName=" + n.Name}
}
