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
	Steps   []Step        `json:"steps"`
	// Next is a command to run, and is empty when all is well.
	Next     string   `json:"next,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	now time.Time
}

// NewExplanation sets the operator's record of a node beside the evidence.
func NewExplanation(cluster *source.Cluster, name string, now time.Time) (*Explanation, error) {
	config, _ := plan.InForce(cluster.KataConfigs)
	if config == nil {
		return nil, errors.New("there is no KataConfig in force; to see what one would do: oc kata plan -f FILE")
	}
	snapshot := cluster.Snapshot(config)
	i := slices.IndexFunc(snapshot.Nodes, func(n plan.Node) bool { return n.Name == name })
	if i < 0 {
		return nil, noSuchNode(snapshot, name)
	}
	planned := plan.Make(snapshot, now)
	facts := evidence{snapshot: snapshot, NodePlan: planned.Nodes[i], external: planned.Status.Installer == katav1.InstallerExternal}
	e := &Explanation{Node: name, Warnings: slices.Clone(cluster.Warnings), now: now}
	// The plan is one step ahead of the cluster, and its clock is not the operator's.
	if stored := facts.Node.Record; stored != nil && stored.Phase != "" {
		facts.Record = *stored
		e.Since = stored.LastTransitionTime
	} else if facts.Tracked {
		e.Warnings = append(e.Warnings, "The operator has no record of the node yet. This is what it would conclude.")
	}
	e.Phase, e.Reason = facts.Record.Phase, facts.Record.Reason
	e.Message = cmp.Or(facts.Record.Message, "The KataConfig "+config.Name+" does not select the node.")
	e.Steps, e.Next = facts.steps(), facts.next()

	switch {
	case e.Phase == katav1.PhaseReady && facts.Marks.Role:
		e.Verdict = Done
	case e.Phase == katav1.PhaseReady: // a record that the evidence has overtaken
		e.Verdict = NeedsAttention
	case e.Phase == "" || e.Phase == katav1.PhaseIneligible || e.Phase.Failed() || e.Reason == katav1.ReasonStalled || e.Reason == katav1.ReasonProbeUnavailable:
		e.Verdict = NeedsAttention
	default:
		e.Verdict = Unfinished
	}
	return e, nil
}

func noSuchNode(snapshot *plan.Snapshot, name string) error {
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

// next prefers the command that the operator has put in its message.
func (e evidence) next() string {
	record, node := e.Record, e.Node
	if _, command := cutCommand(record.Reason, record.Message); command != "" {
		return command
	}
	switch record.Reason {
	case katav1.ReasonProven:
		return ""
	case katav1.ReasonCheckFailed, katav1.ReasonCheckInconclusive, katav1.ReasonNoVirtualization, katav1.ReasonHandlerNotLoaded:
		if record.Phase != katav1.PhaseVerifying {
			return "oc debug node/" + node.Name + " -- chroot /host " + e.hostCommand()
		}
	case katav1.ReasonKataPodsRunning:
		return "oc get pods -A -o wide --field-selector spec.nodeName=" + node.Name
	case katav1.ReasonHalted:
		return "oc kata status"
	case "", katav1.ReasonMissingFeatureLabel, katav1.ReasonInTwoPools, katav1.ReasonRoleContested:
		return "oc get node " + node.Name + " --show-labels"
	}
	switch {
	case record.Phase == katav1.PhaseIneligible || record.Reason == katav1.ReasonInvalidSpec || record.Reason == katav1.ReasonUnsupported:
		return "oc edit kataconfig " + e.snapshot.Config.Name
	case record.Phase.Failed():
		return "oc describe node " + node.Name
	}
	return "oc kata status --watch"
}

// hostCommand shows what the host has to say about the failure.
func (e evidence) hostCommand() string {
	if e.Record.Reason == katav1.ReasonNoVirtualization {
		return "ls -l /dev/kvm"
	}
	if e.Record.Reason != katav1.ReasonHandlerNotLoaded {
		return "journalctl -b -g kata"
	}
	if e.Node.ContainerRuntime == "containerd" {
		return "journalctl -b -u containerd"
	}
	return "journalctl -b -u crio"
}

// Draw gives the verdict, the evidence in the order in which it counts, and the next command.
func (e *Explanation) Draw(page *screen.Page) {
	title := e.Node + " is not selected"
	if e.Phase != "" {
		title = fmt.Sprintf("%s is %s (%s)", e.Node, e.Phase, e.Reason)
	}
	if !e.Since.IsZero() {
		title += ", for " + duration.HumanDuration(max(e.now.Sub(e.Since.Time), 0))
	}
	page.Say(0, cmp.Or(phaseTone(e.Phase), screen.Strong), title)
	prose, command := cutCommand(e.Reason, e.Message)
	page.Say(0, screen.Plain, strings.TrimSuffix(prose, " See:"))
	if command != "" && !strings.HasSuffix(prose, " See:") {
		page.Command(2, command)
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
	drawBullets(page, "Warnings", e.Warnings)
	if e.Next != "" {
		page.Heading("Next")
		page.Command(2, e.Next)
	}
}
