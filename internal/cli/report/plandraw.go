package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/screen"
	"github.com/katagate/katagate/internal/forecast"
	"github.com/katagate/katagate/internal/text"
)

// maxListed bounds each list that is drawn, unless all are asked for.
const maxListed = 8

func (p *Plan) limit(usual int) int {
	if p.options.All {
		return math.MaxInt
	}
	return usual
}

// firstOf also counts the items that are beyond the limit.
func firstOf[T any](items []T, limit int) (first []T, rest int) {
	shown := min(len(items), limit)
	return items[:shown], len(items) - shown
}

func drawRest(page *screen.Page, rest int) {
	if rest > 0 {
		page.Say(2, screen.Plain, fmt.Sprintf("... %d more; --all lists them", rest))
	}
}

// Draw tells the plan from the file to the end of the rollout.
func (p *Plan) Draw(page *screen.Page) {
	p.drawChanges(page)
	p.drawHazards(page)
	p.drawSettings(page)
	p.drawReboots(page)
	p.drawLeftOut(page)
	p.drawTiming(page)
	p.drawLostPods(page)
	p.drawPods(page)
	if len(p.Objects) > 0 {
		page.Heading("Objects")
	}
	for _, object := range p.Objects {
		page.Row(2, []int{len("create")}, []screen.Cell{{Text: object.Verb}}, object.Kind+" "+object.Name)
	}
	p.drawOutcome(page)
	drawClasses(page, p.Classes)
	p.drawUnadopted(page)
	drawBullets(page, "Cannot be known yet", p.Assumptions)
	drawWarnings(page, p.Warnings)
}

func (p *Plan) effect() string {
	effect := "changed"
	switch {
	case p.Deleted:
		effect = "deleted"
	case p.Created:
		effect = "created"
	case len(p.Changes) == 0:
		effect = "left as it is"
	}
	return "KataConfig " + p.KataConfig + " would be " + effect
}

func (p *Plan) aboutChanges() (lines []string) {
	for _, change := range p.Changes {
		lines = append(lines, text.Line(fmt.Sprintf("%s: %s -> %s", change.Field, cmp.Or(change.From, "unset"), cmp.Or(change.To, "unset")), maxMessage))
	}
	return lines
}

func (p *Plan) aboutInstaller() (sentences []string) {
	if p.Takeover {
		sentences = append(sentences, "katagate takes over the old operator's install. That costs no reboot.")
	}
	if p.Installer == katav1.InstallerExternal {
		sentences = append(sentences, "The installer is External: another tool installs Kata, and katagate proves it.")
	}
	return sentences
}

func (p *Plan) drawChanges(page *screen.Page) {
	page.Heading("%s. Nothing has been written.", p.effect())
	for _, line := range p.aboutChanges() {
		page.Quote(2, screen.Cell{}, line)
	}
	for _, sentence := range slices.Concat(p.aboutInstaller(), p.aboutMachineConfigs()) {
		page.Say(0, screen.Plain, sentence)
	}
}

func (p *Plan) rebootsHeading() string {
	reboots := count(len(slices.Concat(p.Waves...)), "reboot") + ", in " + count(len(p.Waves), "wave")
	switch {
	case len(p.Waves) == 0 && slices.ContainsFunc(p.KataPods, func(pod forecast.KataPod) bool { return pod.Blocks }):
		return "No node reboots until Kata pods end; plan again then"
	case len(p.Waves) == 0:
		return "No node reboots"
	case p.lacksSettingsPath():
		return "At most " + reboots
	}
	return reboots
}

func (p *Plan) unselected() map[string]bool {
	unselected := map[string]bool{}
	for _, node := range p.Nodes {
		unselected[node.Name] = !node.Selected
	}
	return unselected
}

func (p *Plan) drawReboots(page *screen.Page) {
	page.Heading("%s", p.rebootsHeading())
	unselected := p.unselected()
	widths := []int{len(strconv.Itoa(len(p.Waves))), 0}
	for _, reboot := range slices.Concat(p.Waves...) {
		widths[1] = max(widths[1], len(kindOf(reboot, unselected)))
	}
	for i := range len(p.Waves) + 1 {
		for _, hold := range p.Holds {
			if hold.BeforeWave == i+1 {
				drawHold(page, hold)
			}
		}
		switch last := len(p.Waves) - 1; {
		case i > last:
		case p.options.All || i < maxListed-2 || i == last || last < maxListed:
			p.drawWave(page, i, widths, unselected)
		case i == maxListed-2:
			page.Say(2, screen.Plain, fmt.Sprintf("... %d more waves; --all lists them", last-i))
		}
	}
}

func kindOf(reboot forecast.Reboot, unselected map[string]bool) string {
	kind := string(reboot.Purpose)
	if reboot.Purpose == forecast.Install && unselected[reboot.Node] {
		kind += ", not selected"
	}
	if reboot.Stage != "" {
		kind += ", stage " + reboot.Stage
	}
	if reboot.Started {
		kind += ", under way"
	}
	return kind
}

func drawHold(page *screen.Page, hold forecast.Hold) {
	page.Say(2, screen.Busy, "Held: "+string(hold.Reason))
	if hold.Reason == katav1.ReasonFrozen { // it quotes the freeze's reason
		page.Quote(4, screen.Cell{}, hold.Message)
		return
	}
	drawMessage(page, 4, hold.Message, hold.NextStep)
}

// byKind has the kinds of reboot in a wave, in their order, and the nodes of each.
func byKind(wave []forecast.Reboot, unselected map[string]bool) (kinds []string, nodes map[string][]string) {
	nodes = map[string][]string{}
	for _, reboot := range wave {
		kind := kindOf(reboot, unselected)
		if nodes[kind] == nil {
			kinds = append(kinds, kind)
		}
		nodes[kind] = append(nodes[kind], reboot.Node)
	}
	return kinds, nodes
}

// drawWave gives a line to each kind of reboot in a wave.
func (p *Plan) drawWave(page *screen.Page, i int, widths []int, unselected map[string]bool) {
	kinds, nodes := byKind(p.Waves[i], unselected)
	number := strconv.Itoa(i + 1)
	for _, kind := range kinds {
		page.Row(2, widths, []screen.Cell{{Text: number}, {Text: kind}}, p.names(nodes[kind], page.Room(2, widths)))
		number = ""
	}
	p.drawEvictions(page, i+1, 6+widths[0])
}

func (p *Plan) names(names []string, room int) string {
	if p.options.All {
		return text.List(names, len(names))
	}
	return screen.Names(names, room)
}

func (p *Plan) kataPodsHeading() string { return count(len(p.KataPods), "Kata pod") + " in the way" }

func kataPodName(pod forecast.KataPod) string {
	name := pod.Namespace + "/" + pod.Name
	if pod.Owner != "" {
		name += " (" + pod.Owner + ")"
	}
	return name + " on " + cmp.Or(pod.Node, "no node yet")
}

func kataPodFate(pod forecast.KataPod) screen.Cell {
	if pod.Blocks {
		return screen.Cell{Text: "blocks", Tone: screen.Busy}
	}
	return screen.Cell{Text: "evicted"}
}

func (p *Plan) drawPods(page *screen.Page) {
	if len(p.KataPods) > 0 {
		page.Heading("%s", p.kataPodsHeading())
	}
	pods, rest := firstOf(p.KataPods, p.limit(maxListed))
	for _, pod := range pods {
		page.Quote(2, kataPodFate(pod), kataPodName(pod))
	}
	drawRest(page, rest)
}

// outcome is how the nodes stand at the end.
type outcome struct {
	groups   []Group
	withRole int
	// losers had the role.
	losers []string
	// awaitsPods is true when the work goes on once some Kata pods have ended.
	awaitsPods bool
}

const losersLead = "It is taken from "

func (p *Plan) outcome() (end outcome) {
	end.awaitsPods = slices.ContainsFunc(p.KataPods, func(pod forecast.KataPod) bool { return pod.Blocks })
	for _, node := range p.Nodes {
		if node.Phase != "" {
			end.groups = addTo(end.groups, node.Name, katav1.NodeRecord{Phase: node.Phase, Reason: node.Reason, Message: node.Message, NextStep: node.NextStep})
		}
		if node.HasRole {
			end.withRole++
		} else if node.HadRole {
			end.losers = append(end.losers, node.Name)
		}
	}
	return end
}

func (end outcome) heading() string {
	if end.awaitsPods {
		return "Until the Kata pods end, the role kata-oc is on " + count(end.withRole, "node")
	}
	return "In the end, the role kata-oc is on " + count(end.withRole, "node")
}

// isExplainedInOutcome leaves out hazards, which have been told in full.
func isExplainedInOutcome(g Group) bool { return !g.routine() && g.Reason != katav1.ReasonHazard }

func (p *Plan) drawOutcome(page *screen.Page) {
	end := p.outcome()
	groups := end.groups
	if p.Condition(katav1.ConditionReady).Reason != katav1.ReasonDuplicate {
		page.Heading("%s", end.heading())
	}
	if len(end.losers) > 0 {
		page.Say(0, screen.Busy, losersLead+p.names(end.losers, page.Width-len(losersLead)-1)+".")
	}
	drawGroups(page, groups, isExplainedInOutcome)
	drawConditionMessages(page, slices.DeleteFunc(slices.Clone(p.Conditions), func(c katav1.Condition) bool { return c.Reason == katav1.ReasonHazard }), groups)
	for _, g := range groups {
		if p.options.All && len(g.Nodes) > 1 && g.Phase != katav1.PhaseReady {
			page.Heading("%s (%s)", g.Phase, g.Reason)
			page.Say(2, screen.Plain, p.names(g.Nodes, 0))
		}
	}
}
