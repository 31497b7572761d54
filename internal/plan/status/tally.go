package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/lifecycle"
)

const maxZones = 100

// tally is the nodes, grouped for the status.
type tally struct {
	counts  katav1.KataNodesStatus
	byPhase map[katav1.Phase][]string
	// byReason leaves out the nodes that are Ready, unless their drain is held.
	byReason map[katav1.Reason][]*Node
	// down nodes are proven and not Ready, and ineligible ones selected in vain.
	failed, down, ineligible []*Node
	// cordoned nodes are proven and up, and take no pods.
	cordoned []*Node
	// selected is the counted nodes, less those that are only kept until their removal. Of them, selectedReady are ready.
	selected, selectedReady int
	zones                   map[string]katav1.ZoneStatus
	contested               []*Node
	// arriving and leaving count the nodes with work ahead that have not failed.
	// Of the first, returning were proven on an earlier boot.
	arriving, returning, leaving int
}

func count(nodes []Node, last *Last) *tally {
	t := &tally{byPhase: map[katav1.Phase][]string{}, byReason: map[katav1.Reason][]*Node{}, zones: map[string]katav1.ZoneStatus{}}
	for i := range nodes {
		n := &nodes[i]
		if n.Contest() != nil {
			t.contested = append(t.contested, n)
		}
		if n.Phase != "" {
			t.add(n)
		} else if isBeingReleased(n, last) {
			t.leaving++
		}
	}

	t.counts.Installed = t.list(katav1.PhaseReady)
	t.counts.Installing = t.list(katav1.PhaseInstalling, katav1.PhaseVerifying)
	t.counts.WaitingToInstall = t.list(katav1.PhaseWaitingToInstall)
	t.counts.FailedToInstall = t.list(katav1.PhaseFailedToInstall, katav1.PhaseBroken)
	t.counts.Uninstalling = t.list(katav1.PhaseUninstalling)
	t.counts.WaitingToUninstall = t.list(katav1.PhaseWaitingToUninstall)
	t.counts.FailedToUninstall = t.list(katav1.PhaseFailedToUninstall)
	t.counts.Ineligible = t.list(katav1.PhaseIneligible)
	return t
}

func (t *tally) add(n *Node) {
	phase, reason := n.Phase, n.Record.Reason
	// Scripts act on the status, so it counts a role only once it is there.
	if phase == katav1.PhaseReady && !n.Followed().HasLabel {
		phase = katav1.PhaseVerifying
	}
	t.byPhase[phase] = append(t.byPhase[phase], n.Node.Name)
	if isCounted(n.Decision) {
		t.addToCounts(n)
	}
	if phase != katav1.PhaseReady || reason == katav1.ReasonDrainBlocked || reason == katav1.ReasonStalled {
		t.byReason[reason] = append(t.byReason[reason], n)
	}
	switch {
	case phase == katav1.PhaseReady && n.IsReady():
	case phase == katav1.PhaseReady && n.Node.Cordoned():
		t.cordoned = append(t.cordoned, n)
	case phase == katav1.PhaseReady:
		t.down = append(t.down, n)
	case phase == katav1.PhaseIneligible:
		t.ineligible = append(t.ineligible, n)
	case phase.Failed():
		t.failed = append(t.failed, n)
	case phase.Leaving():
		t.leaving++
	case n.Verdict.Proof.WasProven():
		t.arriving++
		t.returning++
	default:
		t.arriving++
	}
}

// isCounted is the one meaning of "total": the selected nodes that are not ineligible, and
// those that still take Kata pods. A slip in the selector so changes no count until it costs a node.
func isCounted(n *lifecycle.Decision) bool {
	return (n.Wanted && n.Phase != katav1.PhaseIneligible) || n.IsKept()
}

func (t *tally) addToCounts(n *Node) {
	zone := t.zones[n.Node.Zone]
	zone.Name = n.Node.Zone
	zone.NodeCount++
	t.counts.NodeCount++
	if n.IsReady() {
		zone.ReadyNodeCount++
		t.counts.ReadyNodeCount++
	}
	t.zones[zone.Name] = zone

	if n.Wanted {
		t.selected++
	}
	if n.IsReady() && n.Phase == katav1.PhaseReady {
		t.selectedReady++
	}
}

// countStages adds the counted nodes that are on their way out, which no stage waits for.
func countStages(in input) []katav1.StageStatus {
	stages := slices.Clone(in.Stages.Status)
	for _, n := range in.nodesThat(func(n *Node) bool { return isCounted(n.Decision) && n.Phase.Leaving() }) {
		name := in.Intent.StageOf(n.Node.Labels)
		at := slices.IndexFunc(stages, func(stage katav1.StageStatus) bool { return stage.Name == name })
		if at < 0 {
			continue
		}
		stages[at].NodeCount++
		if n.IsReady() {
			stages[at].ReadyNodeCount++
		}
	}
	return stages
}

// isReady is the condition Ready. A cordon is no fault, as long as it leaves some node.
func (t *tally) isReady() bool {
	return t.selectedReady > 0 && t.selectedReady+len(t.cordoned) == t.selected
}

// byZone is in the order in which the MCO takes the zones.
func (t *tally) byZone() []katav1.ZoneStatus {
	zones := slices.SortedFunc(maps.Values(t.zones), func(a, b katav1.ZoneStatus) int { return mco.CompareZones(a.Name, b.Name) })
	if len(zones) == 1 && zones[0].Name == "" {
		return nil
	}
	return zones[:min(len(zones), maxZones)]
}

// isBeingReleased reports whether a node with no phase still has something of ours.
func isBeingReleased(n *Node, last *Last) bool {
	losesRole := n.Main().LosesLabel() && !n.Main().Decided.Contested
	return losesRole || n.Node.HasProbeLabel() || n.Node.HasPoolLabel() || last.Nodes[n.Node.Name] != nil
}

func (t *tally) list(phases ...katav1.Phase) []string {
	var names []string
	for _, phase := range phases {
		names = append(names, t.byPhase[phase]...)
	}
	slices.Sort(names)
	return names[:min(len(names), katav1.MaxListedNodes)]
}

// phaseInWords follows a number of nodes.
var phaseInWords = map[katav1.Phase]string{
	katav1.PhaseIneligible:         "ineligible",
	katav1.PhaseWaitingToInstall:   "waiting to install",
	katav1.PhaseInstalling:         "installing",
	katav1.PhaseVerifying:          "being verified",
	katav1.PhaseFailedToInstall:    "failed to install",
	katav1.PhaseBroken:             "broken",
	katav1.PhaseWaitingToUninstall: "waiting to uninstall",
	katav1.PhaseUninstalling:       "uninstalling",
	katav1.PhaseFailedToUninstall:  "failed to uninstall",
}

func (t *tally) progress(deleting bool, warnings []string) string {
	parts := []string{fmt.Sprintf("%d of %d nodes ready", t.counts.ReadyNodeCount, t.counts.NodeCount)}
	if deleting {
		parts = []string{"Deleting"}
	}
	if len(t.down) > 0 {
		parts = append(parts, fmt.Sprintf("%d down", len(t.down)))
	}
	if len(t.cordoned) > 0 {
		parts = append(parts, fmt.Sprintf("%d cordoned", len(t.cordoned)))
	}
	for _, phase := range katav1.Phases() {
		if count := len(t.byPhase[phase]); count > 0 && phase != katav1.PhaseReady && (!deleting || phase != katav1.PhaseIneligible) {
			parts = append(parts, fmt.Sprintf("%d %s", count, phaseInWords[phase]))
		}
	}
	return strings.Join(append([]string{strings.Join(parts, ", ") + "."}, warnings...), " ")
}

// describe quotes the node that has the strongest cause, and counts the others.
func describe(reason katav1.Reason, nodes []*Node) cause.Words {
	first := slices.MinFunc(nodes, byStrength)
	who, words := first.Node.Name, first.words()
	saysOtherwise := func(n *Node) bool { return n.words().Text != words.Text }
	switch {
	case slices.ContainsFunc(nodes, saysOtherwise):
		who += fmt.Sprintf(" (and %d more, not all for this cause; oc get katanodes lists them)", len(nodes)-1)
	case len(nodes) > 1:
		who += fmt.Sprintf(" (and %d more; oc get katanodes lists them)", len(nodes)-1)
	}
	return words.After(who + ":").As(reason)
}

// byStrength puts evidence against a node before a mere lack of evidence.
func byStrength(a, b *Node) int {
	switch {
	case a.Verdict.Refuted == b.Verdict.Refuted:
		return 0
	case a.Verdict.Refuted:
		return -1
	}
	return 1
}

// words is what the node's record says.
func (n *Node) words() cause.Words {
	record := &n.Record
	return cause.Words{Reason: record.Reason, Text: strings.TrimSuffix(record.Message, record.NextStep), Next: record.NextStep}
}

func namesOf(nodes []*Node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Node.Name
	}
	return names
}

// only is the nodes that pass a test.
func only(nodes []*Node, test func(*Node) bool) (passed []*Node) {
	for _, n := range nodes {
		if test(n) {
			passed = append(passed, n)
		}
	}
	return passed
}
