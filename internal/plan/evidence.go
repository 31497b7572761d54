package plan

import (
	"fmt"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
)

const (
	// probePatience is how long a probe may take to report before a person is called.
	probePatience = 2 * time.Minute
	// podPatience is how long the DaemonSet controller may take to create a pod,
	// before an earlier failure of it is taken for the cause.
	podPatience = 10 * time.Second
)

// finding is what the probe's report says about the node's current boot.
type finding struct {
	// result is empty when there is no report for this boot.
	result katav1.CheckResult
	// check is the one that decided a result other than Pass.
	check *katav1.Check
	// ignored names the checks that did not pass and only warn.
	ignored []string
}

// read sums up the checks up to a stage. It goes by stage and result and not by
// name, so that a probe of another version is understood.
func (p *pass) read(n *node, stage katav1.CheckStage) finding {
	if n.Report == nil || n.BootID == "" || n.Report.BootID != n.BootID {
		return finding{}
	}
	found, reached := finding{result: katav1.CheckPass}, false
	for i := range n.Report.Checks {
		check := &n.Report.Checks[i]
		if stage == katav1.StageHardware && check.Stage != stage {
			continue
		}
		reached = reached || check.Stage == stage
		switch {
		case check.Result == katav1.CheckPass:
		case slices.Contains(p.spec.Probe.IgnoreChecks, check.Name):
			found.ignored = append(found.ignored, check.Name)
		case check.Result == katav1.CheckFail:
			return finding{result: katav1.CheckFail, check: check}
		case found.check == nil:
			found.result, found.check = katav1.CheckUnknown, check
		}
	}
	if !reached {
		return finding{}
	}
	return found
}

// cause explains a result of Fail or Unknown.
func (f finding) cause() *cause {
	if f.result == katav1.CheckFail {
		return &cause{katav1.ReasonCheckFailed, "Check " + f.check.Name + " failed: " + f.check.Message}
	}
	return &cause{katav1.ReasonCheckInconclusive, "Check " + f.check.Name + " cannot tell: " + f.check.Message}
}

func (n *node) probeIsLive() bool { return n.ProbePod != nil && n.ProbePod.Ready }

// missingEvidence says what stands between a finding and trust in it, or nil.
func (p *pass) missingEvidence(n *node, found finding) *cause {
	switch {
	case found.result == katav1.CheckFail:
		return found.cause()
	case !n.Ready:
		return &cause{katav1.ReasonNodeUnavailable, "The node is not Ready. See: oc describe node " + n.Name}
	case found.result == "" || !n.probeIsLive():
		return p.awaitProbe(n)
	case found.result != katav1.CheckPass:
		return found.cause()
	}
	return nil
}

// missingProof says what the node lacks for a proof of this boot, or nil.
func (p *pass) missingProof(n *node, found finding) *cause {
	if missing := p.missingEvidence(n, found); missing != nil {
		return missing
	}
	handler := p.spec.RuntimeClass.Handler
	if len(n.RuntimeHandlers) > 0 && !slices.Contains(n.RuntimeHandlers, handler) {
		return &cause{katav1.ReasonHandlerNotLoaded, fmt.Sprintf(
			"The files are in place, but the kubelet does not list the handler %s. Read the container runtime's log on the node, or restart it.", handler)}
	}
	return nil
}

// awaitProbe waits for a report, and calls for a person when none can come.
func (p *pass) awaitProbe(n *node) *cause {
	patience := probePatience
	switch {
	case n.ProbePod != nil && n.ProbePod.Problem != "":
		patience = 0
	case n.ProbePod == nil && p.ProbeProblem != "":
		patience = podPatience
	}
	if patience == 0 || n.before.Reason == katav1.ReasonProbeUnavailable ||
		(n.before.Reason == katav1.ReasonWaitingForProbe && p.passed(n.before.LastTransitionTime.Add(patience))) {
		return &cause{katav1.ReasonProbeUnavailable, p.whyProbeIsDown(n)}
	}
	return &cause{katav1.ReasonWaitingForProbe, "Waits for the probe's report on this boot."}
}

func (p *pass) whyProbeIsDown(n *node) string {
	oc := "oc -n " + p.Options.Namespace
	switch excluded := isReachedByProbe(p, n); {
	case excluded != nil:
		return excluded.message
	case n.ProbePod != nil && n.ProbePod.Problem != "":
		return fmt.Sprintf("The probe cannot run: %s. See: %s describe pod %s", n.ProbePod.Problem, oc, n.ProbePod.Name)
	case n.ProbePod != nil:
		return fmt.Sprintf("The probe is not reporting. See: %s logs %s", oc, n.ProbePod.Name)
	case p.ProbeProblem != "":
		return "The node has no probe pod: " + p.ProbeProblem
	}
	return "The node has no probe pod. Check spec.probe.tolerations, and see: " + oc + " describe daemonset katagate-probe"
}
