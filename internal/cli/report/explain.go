package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/screen"
	"github.com/katagate/katagate/internal/cli/source"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/identity"
	"github.com/katagate/katagate/internal/plan/status"
	"github.com/katagate/katagate/internal/shell"
	"github.com/katagate/katagate/internal/text"
)

// Explanation is why one node can run Kata, or cannot.
type Explanation struct {
	Verdict Verdict `json:"verdict"`
	Node    string  `json:"node"`
	// Phase is empty for a node that is not selected and has nothing of ours.
	Phase   katav1.Phase  `json:"phase,omitempty"`
	Reason  katav1.Reason `json:"reason,omitempty"`
	Message string        `json:"message"`
	Since   metav1.Time   `json:"since,omitzero"`
	// Outage is set while the operator does not run. The phase is then its last record.
	Outage *Outage `json:"outage,omitempty"`
	Steps  []Step  `json:"steps"`
	// History is the first entry and the latest ones, oldest first.
	History []katav1.HistoryEntry `json:"history,omitempty"`
	// Next is a command to run, and is empty when all is well.
	Next     string   `json:"next,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	advice      advice
	failedClass string
	isReady     bool
	now         time.Time
}

// maxDetail bounds a node's text, and leaves room for the longest message of a check.
const maxDetail = 700

// NewExplanation sets the operator's record of a node beside the evidence.
func NewExplanation(cluster *source.Cluster, name string, now time.Time) (*Explanation, error) {
	config, _ := identity.Active(cluster.KataConfigs)
	outage := outageOf(cluster, now)
	if config == nil && outage != nil {
		return nil, errors.New("there is no active KataConfig. " + outage.Message)
	}
	if config == nil {
		return nil, errors.New("there is no active KataConfig; to see what one would do: oc kata plan -f FILE")
	}
	snapshot := cluster.Snapshot(config)
	i := slices.IndexFunc(snapshot.Nodes, func(n facts.Node) bool { return n.Name == name })
	if i < 0 {
		return nil, noSuchNode(snapshot, name)
	}
	last := cluster.LastStatus(config)
	planned := status.Describe(plan.Make(snapshot, now), last)
	seen := evidence{
		Decision: planned.Nodes[i].Decision, Record: planned.Nodes[i].Record,
		snapshot: snapshot, external: planned.Status.Installer == katav1.InstallerExternal,
	}
	e := &Explanation{Node: name, Outage: outage, Warnings: warningsOnRecords(cluster), now: now}
	// The plan is one step ahead of the cluster, and its clock is not the operator's.
	stored := last.Nodes[name]
	if stored != nil && stored.Phase != "" {
		seen.Record, seen.ClassRecords = stored.NodeRecord, stored.Classes.All()
		e.Since = stored.LastTransitionTime
	} else if seen.Phase != "" {
		e.Warnings = append(e.Warnings, "The operator has no record of the node yet. This is what it would conclude.")
	}
	e.Phase, e.Reason = seen.Record.Phase, seen.Record.Reason
	e.isReady = planned.Nodes[i].Record.Ready
	e.History = historyOf(cluster, seen.Node)
	message := cmp.Or(seen.Record.Message, "The KataConfig "+config.Name+" does not select the node.")
	seen.excludedFor = excludedFor(cluster, name)
	e.advice = adviceOf(message, seen.Record.NextStep)
	e.Message = text.Line(message, maxDetail+len(e.advice.command))
	e.Steps, e.Next = seen.steps(), seen.next()
	e.noteFailedClass(seen)
	e.Verdict = e.verdict(seen, planned.NeedsAPerson(name))
	if outage != nil {
		e.Next = outage.NextStep
		e.Steps = slices.Insert(e.Steps, 0, Step{"operator", Fail, outage.Message})
	}
	return e, nil
}

func excludedFor(cluster *source.Cluster, name string) string {
	for _, node := range cluster.Nodes {
		if node.Name == name {
			return node.Annotations[katav1.ExcludeAnnotation]
		}
	}
	return ""
}

// noteFailedClass is for a node whose own record would say that all is well.
func (e *Explanation) noteFailedClass(seen evidence) {
	i := slices.IndexFunc(seen.ClassRecords, func(c katav1.ClassRecord) bool { return c.Phase.Failed() })
	if i >= 0 && e.Reason == katav1.ReasonProven {
		failed := seen.ClassRecords[i]
		e.failedClass, e.Next = failed.Name, cmp.Or(checked(failed.NextStep), seen.onHost())
	}
}

func (e *Explanation) verdict(seen evidence, needsAPerson bool) Verdict {
	switch {
	case e.Outage != nil, e.Phase.Failed(), e.failedClass != "", needsAPerson:
		return NeedsAttention
	case e.Phase == "", e.Phase == katav1.PhaseIneligible:
		return NeedsAttention
	case e.Phase != katav1.PhaseReady:
		return Unfinished
	case seen.Phase == katav1.PhaseReady && !e.isReady: // cordoned, or being updated
		return Unfinished
	case seen.Followed().Decided.Present && seen.Node.Ready():
		return Done
	}
	return NeedsAttention // a record that the evidence has overtaken
}

func noSuchNode(snapshot *facts.Snapshot, name string) error {
	var similar []string
	for i := range snapshot.Nodes {
		if candidate := snapshot.Nodes[i].Name; strings.Contains(candidate, strings.ToLower(name)) {
			similar = append(similar, candidate)
		}
	}
	if len(similar) > 0 {
		return fmt.Errorf("there is no node %q; these are like it: %s", name, text.List(similar, 3))
	}
	return fmt.Errorf("there is no node %q; see: oc get nodes", name)
}

// next prefers the command that the operator has recorded.
func (e evidence) next() string {
	record, node := e.Record, e.Node
	if record.Reason == katav1.ReasonMassRemoval { // a slip is likelier than a wish, and the message has the approval
		return commandFor(e.snapshot.Config.Name, "edit", "kataconfig", e.snapshot.Config.Name)
	}
	if command := checked(record.NextStep); command != "" {
		return command
	}
	if node.Excluded && record.Phase == "" {
		return commandFor(node.Name, "kata", "include", node.Name)
	}
	describe := commandFor(node.Name, "describe", "node", node.Name)
	if record.Reason == katav1.ReasonNodeDown || (record.Phase == katav1.PhaseReady && !node.Ready()) {
		return describe
	}
	switch record.Reason {
	case katav1.ReasonProven:
		return ""
	case katav1.ReasonCheckFailed, katav1.ReasonCheckInconclusive, katav1.ReasonNoVirtualization, katav1.ReasonHandlerNotLoaded:
		if record.Phase != katav1.PhaseVerifying {
			return e.onHost()
		}
	case katav1.ReasonKataPodsRunning:
		return commandFor(node.Name, "get", "pods", "-A", "-o", "wide", "--field-selector", "spec.nodeName="+node.Name)
	case katav1.ReasonHalted:
		return shell.OC("kata", "status").String()
	case "", katav1.ReasonMissingFeatureLabel, katav1.ReasonInTwoPools, katav1.ReasonRoleContested:
		return commandFor(node.Name, "get", "node", node.Name, "--show-labels")
	}
	switch {
	case record.Phase == katav1.PhaseIneligible || record.Reason == katav1.ReasonInvalidSpec || record.Reason == katav1.ReasonUnsupported:
		return commandFor(e.snapshot.Config.Name, "edit", "kataconfig", e.snapshot.Config.Name)
	case record.Phase.Failed():
		return describe
	}
	return shell.OC("kata", "status", "--watch").String()
}

func (e evidence) onHost() string {
	return commandFor(e.Node.Name, append([]string{"debug", "node/" + e.Node.Name, "--", "chroot", "/host"}, e.hostCommand()...)...)
}

// hostCommand shows what the host has to say about the failure.
func (e evidence) hostCommand() []string {
	if e.Record.Reason == katav1.ReasonNoVirtualization {
		return []string{"ls", "-l", "/dev/kvm"}
	}
	if e.Record.Reason != katav1.ReasonHandlerNotLoaded {
		return []string{"journalctl", "-b", "-g", "kata"}
	}
	if e.Node.ContainerRuntime == "containerd" {
		return []string{"journalctl", "-b", "-u", "containerd"}
	}
	return []string{"journalctl", "-b", "-u", "crio"}
}

// Draw gives the verdict, the evidence in the order in which it counts, and the next command.
func (e *Explanation) Draw(page *screen.Page) {
	e.drawTitle(page)
	// What only shows more is left to the end of the page.
	if prose, found := strings.CutSuffix(e.advice.before, " See:"); found && e.advice.command != "" {
		advice{before: prose + e.advice.after}.draw(page, 0, maxDetail)
	} else {
		e.advice.draw(page, 0, maxDetail)
	}

	page.Gap()
	rows := make([][]screen.Cell, len(e.Steps))
	for i, step := range e.Steps {
		tone := map[Result]screen.Tone{Pass: screen.Good, Fail: screen.Bad, Wait: screen.Busy, Warn: screen.Busy}[step.Result]
		rows[i] = []screen.Cell{{Text: string(step.Result), Tone: tone}, {Text: step.Name}}
	}
	widths := screen.Widths(rows)
	for i, step := range e.Steps {
		page.Row(0, widths, rows[i], step.Detail)
	}
	drawHistory(page, e.History)
	drawWarnings(page, e.Warnings)
	if e.Next != "" {
		page.Heading("Next")
		page.Command(2, e.Next)
	}
}

func (e *Explanation) drawTitle(page *screen.Page) {
	title, tone := fmt.Sprintf("%s is %s (%s)", e.Node, e.Phase, e.Reason), phaseTone(e.Phase, e.Reason)
	switch {
	case e.Phase == "":
		title = e.Node + " is not selected"
	case e.Outage != nil:
		title, tone = fmt.Sprintf("The state of %s is not known. The last record says %s (%s):", e.Node, e.Phase, e.Reason), screen.Bad
	case e.Phase == katav1.PhaseReady && e.failedClass != "":
		title, tone = fmt.Sprintf("%s is %s (%s), but the class %s has failed", e.Node, e.Phase, e.Reason, e.failedClass), screen.Bad
	case e.Phase == katav1.PhaseReady && e.Verdict == NeedsAttention && !e.isReady:
		title, tone = fmt.Sprintf("%s is not ready. Its record says %s (%s):", e.Node, e.Phase, e.Reason), screen.Bad
	case !e.Since.IsZero():
		title += ", for " + duration.HumanDuration(max(e.now.Sub(e.Since.Time), 0))
	}
	page.Say(0, cmp.Or(tone, screen.Strong), text.Line(title, maxMessage))
}
