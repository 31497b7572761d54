// Package report holds what the commands print. Each report is a plain value
// for -o json, and can draw itself for a person.
package report

import (
	"slices"
	"strconv"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/screen"
	"github.com/katagate/katagate/internal/text"
)

// Verdict is a report in one word. The exit code follows from it.
type Verdict string

// The verdicts.
const (
	// Done means that nothing remains to do.
	Done Verdict = "Done"
	// Unfinished means that work remains, and may be held on purpose.
	Unfinished Verdict = "Unfinished"
	// NeedsAttention means that a person must act.
	NeedsAttention Verdict = "NeedsAttention"
)

// judge sums up a KataConfig's conditions. A selection without a single usable
// node is not a success, though no work remains.
func judge(conditions []katav1.Condition) Verdict {
	status := katav1.KataConfigStatus{Conditions: conditions}
	switch {
	case status.Condition(katav1.ConditionDegraded).IsTrue():
		return NeedsAttention
	case status.Condition(katav1.ConditionInProgress).IsTrue():
		return Unfinished
	case status.Condition(katav1.ConditionReady).IsTrue():
		return Done
	}
	return NeedsAttention
}

func phaseTone(phase katav1.Phase) screen.Tone {
	switch {
	case phase.Failed():
		return screen.Bad
	case phase == katav1.PhaseReady:
		return screen.Good
	case phase == katav1.PhaseIneligible || phase == "":
		return screen.Plain
	}
	return screen.Busy
}

// endsInNodeText are the reasons whose message ends with a node's own words.
var endsInNodeText = []katav1.Reason{
	katav1.ReasonCheckFailed, katav1.ReasonCheckInconclusive, katav1.ReasonNoVirtualization, katav1.ReasonWaitingForRuntime,
}

// cutCommand takes off the command that ends many of the operator's messages.
// A node must not get to suggest one.
func cutCommand(reason katav1.Reason, message string) (prose, command string) {
	at := strings.LastIndex(message, ": oc ")
	if at < 0 || slices.Contains(endsInNodeText, reason) || strings.HasSuffix(message, ")") || strings.HasSuffix(message, ".") {
		return message, ""
	}
	return message[:at+1], message[at+2:]
}

// maxMessage keeps one node's long message from filling the screen.
const maxMessage = 400

func drawMessage(page *screen.Page, indent int, reason katav1.Reason, message string) {
	prose, command := cutCommand(reason, message)
	page.Say(indent, screen.Plain, text.Line(prose, maxMessage))
	if command != "" {
		page.Command(indent+2, command)
	}
}

func drawBullets(page *screen.Page, heading string, items []string) {
	if len(items) > 0 {
		page.Heading("%s", heading)
	}
	for _, item := range items {
		page.Row(0, []int{0}, []screen.Cell{{Text: "-"}}, item)
	}
}

// count is "1 node" or "2 nodes".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
