package readiness

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/probe"
)

// evidence is what speaks for and against a class on the node's current boot.
type evidence struct {
	// report leaves out the suspicions that a boot test is to decide. suspicion is the first of them, or nil.
	report    finding
	suspicion *katav1.Check
	// failsForGood is true when a check fails that no time after a boot would cure.
	failsForGood bool
	// reportLacks is why the report is not that of a live probe that passes, or nil.
	reportLacks    cause.Cause
	handlerMissing cause.Cause
	settings       settingsSeen
	// lacking is the first thing that proof lacks short of a boot test, or nil.
	lacking cause.Cause
	// tested is true when the boot test counts.
	tested bool
	test   bootTest
}

func (j Judge) gather(c *facts.NodeClass, runtime Runtime) evidence {
	suspicion, counts := j.suspicionToTest(c), anyCheck
	if suspicion != nil {
		counts = isCertain
	}
	countsAtOnce := func(check *katav1.Check) bool { return counts(check) && needsNoTime(check) }
	e := evidence{
		report:         j.read(c.Report(), katav1.StageRuntime, counts),
		suspicion:      suspicion,
		handlerMissing: handlerMissing(c),
		settings:       compareSettings(c.Report(), runtime.Settings),
	}
	e.failsForGood = e.checkFails() && j.read(c.Report(), katav1.StageRuntime, countsAtOnce).result == katav1.CheckFail
	e.reportLacks = j.missingEvidence(c.Node, e.report)
	e.lacking = cmp.Or(runtime.Degraded, runtime.Updating, e.reportLacks, e.handlerMissing, runtime.Missing, e.settings.unseen,
		j.settingsMisplaced(c, e.settings, runtime.Settings))
	mayTest := e.lacking == nil || e.keepsLabelThroughEdit(c, runtime) || e.finishesRetest(c, runtime)
	e.tested = mayTest && j.needsBootTest(c)
	if e.tested {
		e.test = j.bootTest(c)
	}
	return e
}

// keepsLabelThroughEdit is true for a proven class that lacks only what an edit on the node
// takes away: the MCO's consent, or our settings. Only a test pod can show what that edit broke.
func (e *evidence) keepsLabelThroughEdit(c *facts.NodeClass, runtime Runtime) bool {
	lacksMore := cmp.Or(runtime.Updating, e.reportLacks, e.handlerMissing, runtime.Missing) != nil
	return keepsProof(c) && !runtime.Drained && !lacksMore
}

// finishesRetest lets a proven class's test pod run to its verdict while the probe is silent. Nothing else could show its fault then.
func (e *evidence) finishesRetest(c *facts.NodeClass, runtime Runtime) bool {
	isUndisturbed := c.Node.Ready() && runtime.Updating == nil && runtime.Missing == nil
	return keepsProof(c) && c.BootTest() != nil && isUndisturbed && !e.hostFails()
}

func (e *evidence) checkFails() bool { return e.report.result == katav1.CheckFail }
func (e *evidence) hostFails() bool  { return e.checkFails() || e.handlerMissing != nil }
func (e *evidence) refutes() bool    { return e.hostFails() || e.test.result.Failure != "" }
func (e *evidence) isComplete() bool { return e.lacking == nil && e.test.missing == nil }

// slowChecks need time after a boot: the guest image is built again, and the cloud API adaptor starts.
var slowChecks = []string{probe.CheckKernel, probe.CheckInitrd, probe.CheckSocket}

func needsNoTime(check *katav1.Check) bool { return !slices.Contains(slowChecks, check.Name) }

// mayBeEarly reports whether all that fails may only need time.
func (e *evidence) mayBeEarly() bool {
	return !e.failsForGood && e.handlerMissing == nil && e.test.result.Failure == ""
}

// handlerMissing takes an empty list for silence: older kubelets give none.
func handlerMissing(c *facts.NodeClass) cause.Cause {
	listed := c.Node.RuntimeHandlers
	if len(listed) > 0 && !slices.Contains(listed, c.Handler) {
		return handlerNotLoaded(c.Handler)
	}
	return nil
}

// settingsSeen is how a report compares with the drop-ins that the node has been given.
type settingsSeen struct {
	// file is where the handler's drop-in goes, if the report tells.
	file string
	// differ is true for a report of other content, which says nothing of the node's config.
	differ bool
	// unseen is set when the node has been given a drop-in that the report does not show.
	unseen cause.Cause
}

func compareSettings(report *katav1.ProbeReport, given facts.Digests) settingsSeen {
	switch {
	case report == nil:
		return settingsSeen{}
	case report.Kata.ConfigFile == "" && len(given) > 0:
		return settingsSeen{unseen: settingsNotSeen("the Kata settings")}
	case report.Kata.ConfigFile == "":
		return settingsSeen{}
	}
	seen := settingsSeen{file: probe.SettingsFile(report.Kata.ConfigFile)}
	seen.differ = given[seen.file] != report.Kata.SettingsDigest
	if seen.differ && given[seen.file] != "" {
		seen.unseen = settingsNotSeen(seen.file)
	}
	return seen
}
