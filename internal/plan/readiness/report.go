// Package readiness answers: is this node proven? It is the only source of the role.
package readiness

import (
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/probe"
)

const (
	// probePatience is how long a probe may take to report before a person is called.
	probePatience = 2 * time.Minute
	// podPatience is how long the DaemonSet controller may take to create a pod,
	// before an earlier failure of it is taken for the cause.
	podPatience = 10 * time.Second
)

// Judge weighs the evidence on one class of one node at a time.
type Judge struct {
	Spec           *katav1.KataConfigSpec
	SpecIsUnusable bool
	// Settings are those that the spec has for each handler.
	Settings []facts.SettingsFile
	Cluster  *facts.Cluster
	Now      time.Time
}

// finding is what the probe's report says about the node's current boot.
type finding struct {
	// result is empty when there is no report for this boot.
	result katav1.CheckResult
	// check is the one that decided a result other than Pass.
	check *katav1.Check
	// ignored names the checks that did not pass and only warn.
	ignored []string
}

// read sums up some of the checks. It goes by their results and not their names,
// so that a probe of another version is understood.
func (j Judge) read(report *katav1.ProbeReport, stage katav1.CheckStage, counts func(*katav1.Check) bool) finding {
	if report == nil {
		return finding{}
	}
	found, reached := finding{result: katav1.CheckPass}, false
	for i := range report.Checks {
		check := &report.Checks[i]
		reached = reached || check.Stage == stage
		switch {
		case check.Result == katav1.CheckPass || !counts(check):
		case slices.Contains(j.Spec.Probe.IgnoreChecks, check.Name):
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

func isHardware(check *katav1.Check) bool      { return check.Stage == katav1.StageHardware }
func isRuntimeConfig(check *katav1.Check) bool { return check.Name == probe.CheckRuntimeConfig }
func anyCheck(*katav1.Check) bool              { return true }

func probeIsLive(n *facts.Node) bool { return n.ProbePod != nil && n.ProbePod.Ready }

// missingEvidence says what stands between a finding and trust in it, or nil.
func (j Judge) missingEvidence(n *facts.Node, found finding) cause.Cause {
	switch {
	case found.result == katav1.CheckFail:
		return checkFailed{found.check}
	case !n.Ready():
		return notReady{n}
	case found.result == "" || !probeIsLive(n):
		return j.awaitProbe(n)
	case found.result != katav1.CheckPass:
		return checkInconclusive{found.check}
	}
	return nil
}

// awaitProbe waits for a report, and calls for a person when none can come.
func (j Judge) awaitProbe(n *facts.Node) cause.Cause {
	down := probeDown{j, n}
	switch {
	case n.ProbePod != nil && n.ProbePod.Problem != "":
		return down
	case n.ProbePod == nil && j.Cluster.ProbeProblem != facts.ProbeProblem{}:
		return cause.Timed{Cause: waitingForProbe, Step: "Probe", Patience: podPatience, Overdue: down}
	}
	return cause.Timed{Cause: waitingForProbe, Step: "Probe", Patience: probePatience, Overdue: down}
}

// Fitness is the probe's verdict on a node that does not have the runtime yet.
// With all fields nil, the node may be rebooted for it.
type Fitness struct {
	// Unfit is hardware that cannot run Kata.
	Unfit cause.Cause
	// Unknown is why the hardware has no verdict yet.
	Unknown cause.Cause
	// Unreadable is a container runtime whose configuration the probe cannot read,
	// so that the install could never be proven.
	Unreadable cause.Cause
}

// Fitness judges what can be judged before the install.
func (j Judge) Fitness(c *facts.NodeClass) Fitness {
	hardware := j.read(c.Report(), katav1.StageHardware, isHardware)
	switch {
	case hardware.result == katav1.CheckFail:
		return Fitness{Unfit: noVirtualization{hardware.check}}
	case c.Report() == nil && c.Memory.Unfit != "": // also after a reboot, or a node in an existing pool would be verified and fail
		return Fitness{Unfit: unfitEarlier(c.Memory.Unfit)}
	}
	fitness := Fitness{Unknown: j.missingEvidence(c.Node, hardware)}
	inconclusive, isInconclusive := fitness.Unknown.(checkInconclusive)
	if isInconclusive { // before the install, no verifyTimeout would end that wait
		fitness.Unknown = cause.MayStall("Check", inconclusive, inconclusive)
	}
	config := j.read(c.Report(), katav1.StageHardware, isRuntimeConfig)
	if config.check != nil {
		unreadable := configUnreadable{config.check}
		fitness.Unreadable = cause.MayStall("Check", unreadable, unreadable)
	}
	return fitness
}

// Unfit is why the hardware cannot run the class, or nil. It goes by the last report,
// so that neither a reboot nor a lost KataNode makes a node seem fit.
func (j Judge) Unfit(c *facts.NodeClass) cause.Cause {
	hardware := j.read(c.LastReport, katav1.StageHardware, isHardware)
	switch {
	case hardware.result == katav1.CheckFail:
		return noVirtualization{hardware.check}
	case c.LastReport == nil && c.Memory.Unfit != "":
		return unfitEarlier(c.Memory.Unfit)
	}
	return nil
}
