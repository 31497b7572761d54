package forecast

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/probe"
)

var allPass = probe.AllPassing()

// report plays the probes, and says whether any had news. A probe passes where
// its verdict is still open. What has been found against a node stands.
func (w *world) report() (changed bool) {
	for i := range w.Nodes {
		n, before := &w.Nodes[i], &w.start.Nodes[i]
		isProbed := w.status.Nodes[n.Name] != nil && n.Ready() && n.HasProbeLabel()
		switch {
		case !isProbed:
		case !w.hasStandingFault(n, before):
			changed = w.reportOn(n, before) || changed
		case n.CurrentReport() != nil && n.ProbePod != nil && n.ProbePod.Ready: // a new class's settings wait for its word
			changed = w.reportOnClasses(n, before, faultsOf(n.Report.Checks)) || changed
		}
	}
	return changed
}

func (w *world) hasStandingFault(n, before *facts.Node) bool {
	record := w.startStatus.Record(before)
	return n.BootID == before.BootID && (record.Phase.Failed() || record.Reason == katav1.ReasonProbeUnavailable || failsBootTest(before))
}

func (w *world) reportOn(n, before *facts.Node) (changed bool) {
	if n.ProbePod == nil || !n.ProbePod.Ready {
		n.ProbePod, changed = &facts.ProbePod{Ready: true}, true
	}
	// A probe that returns to a node replaces the report that it left there.
	silent := n.Report == nil || n.Report.BootID != n.BootID || (n.Report == before.Report && !before.HasProbeLabel())
	// The guest image is built after the boot, so early failures say nothing.
	early := n.Report == before.Report && w.startStatus.Record(before).Phase == katav1.PhaseVerifying
	if silent || early {
		w.reportOnMain(n, before, early)
		changed = true
	}
	return w.reportOnClasses(n, before, lackOfHardware(n.Report.Checks)) || changed
}

// failsBootTest is true while a test pod of the node shows an error, though verifyTimeout may not have passed.
func failsBootTest(n *facts.Node) bool {
	return slices.ContainsFunc(n.BootTests, func(test facts.BootTest) bool {
		return test.Result == facts.HostKernel || test.Result == facts.Crashed || (test.Result == facts.Starting && test.Detail != "")
	})
}

func (w *world) reportOnMain(n, before *facts.Node, early bool) {
	n.Report = &katav1.ProbeReport{BootID: n.BootID, Checks: allPass, Kata: w.kataInfo(n, before, w.mainHandler())}
	if last := before.CurrentReport(); last != nil && !w.startStatus.Record(before).Phase.Failed() {
		n.Report.Checks = slices.Concat(lackOfHardware(last.Checks), allPass) // a reboot brings none
	}
	if early {
		n.RuntimeHandlers = nil
	}
	switch {
	case w.awaitsAnotherTool(n):
		n.Report.Checks = withoutHandler(n.Report.Checks, w.mainHandler())
	case n.BootID != before.BootID:
	case early || w.hasKata(n.Machine.Current) || w.Memory.Installer == katav1.InstallerExternal:
		w.assumedProven.Insert(n.Name)
	default:
		w.assumedFit.Insert(n.Name)
	}
}

// awaitsAnotherTool reports whether the kubelet shows that Kata is not there, on a node where we do not install it.
func (w *world) awaitsAnotherTool(n *facts.Node) bool {
	lacksHandler := len(n.RuntimeHandlers) > 0 && !slices.Contains(n.RuntimeHandlers, w.mainHandler())
	return lacksHandler && w.Memory.Installer == katav1.InstallerExternal
}

func withoutHandler(checks []katav1.Check, handler string) []katav1.Check {
	checks = slices.Clone(checks)
	for i := range checks {
		if checks[i].Name == probe.CheckHandler {
			checks[i].Result, checks[i].Message = katav1.CheckFail, "the kubelet does not list the handler "+handler
		}
	}
	return checks
}

// reportOnClasses adds the handlers that the node's report lacks. One that it has never reported gets the given problems.
func (w *world) reportOnClasses(n, before *facts.Node, problems []katav1.Check) (changed bool) {
	if w.last == nil {
		return false
	}
	for _, class := range w.last.Intent.Additional() {
		isIt := func(h katav1.HandlerReport) bool { return h.Name == class.Handler }
		if slices.ContainsFunc(n.Report.Handlers, func(h katav1.HandlerReport) bool { return isIt(h) && h.BootID == n.BootID }) {
			continue
		}
		next := katav1.HandlerReport{Name: class.Handler, BootID: n.BootID, Kata: w.kataInfo(n, before, class.Handler)}
		earlier := before.Class(class.Identity())
		if earlier.LastReport != nil {
			next.Problems = lackOfHardware(earlier.LastReport.Checks)
		} else if !facts.IsRemoteHandler(class.Handler) {
			next.Problems = problems
		}
		if earlier.LastReport == nil || !w.hasKata(before.Machine.Current) && w.Memory.Installer != katav1.InstallerExternal {
			w.assumedClasses.Insert(class.Name)
		}
		report := *n.Report
		report.Handlers = append(slices.DeleteFunc(slices.Clone(report.Handlers), isIt), next)
		n.Report, changed = &report, true
	}
	return changed
}

func faultsOf(checks []katav1.Check) []katav1.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c katav1.Check) bool { return c.Result != katav1.CheckFail })
}

func lackOfHardware(checks []katav1.Check) []katav1.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c katav1.Check) bool { return c.Stage != katav1.StageHardware || c.Result != katav1.CheckFail })
}

func (w *world) mainHandler() string {
	return cmp.Or(w.ClassHandler, w.Config.Spec.WithDefaults().RuntimeClass.Handler)
}
