package plan

import (
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/selection"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

// explainNoMatch points out nodes that have a key of the selector with another
// value, which is nearly always a typing slip.
func (p *pass) explainNoMatch() string {
	if p.selector.Empty() {
		return "The cluster has no workers. To use other nodes, name their pool in spec.existingPools."
	}
	message := "No node matches " + text.Line(p.selector.String(), 500) + "."
	requirements, _ := p.selector.Requirements()
	holders := map[string][]string{}
	for _, requirement := range requirements {
		if requirement.Operator() != selection.In && requirement.Operator() != selection.Equals {
			continue
		}
		for i := range p.Nodes {
			n := &p.Nodes[i]
			if value, has := n.Labels.Lookup(requirement.Key()); has && !requirement.Matches(n.Labels) {
				label := requirement.Key() + "=" + strconv.Quote(value)
				holders[label] = append(holders[label], n.Name)
			}
		}
	}
	if len(holders) == 0 {
		return message + " See: oc get nodes --show-labels"
	}
	misses := slices.Sorted(maps.Keys(holders))
	for i, label := range misses {
		misses[i] = label + " on " + text.List(holders[label], 2)
	}
	return message + " Near misses: " + text.List(misses, 8) + "."
}

// warn notes what an admin should know before, or while, nodes reboot.
func (p *pass) warn() {
	var workers []*node
	rebooting := map[string]bool{}
	for i := range p.nodes {
		n := &p.nodes[i]
		if p.isWorker(n) && n.OS != "windows" {
			workers = append(workers, n)
		}
		if phase := n.out.Record.Phase; n.home != nil && (phase == katav1.PhaseWaitingToInstall || phase == katav1.PhaseInstalling || phase.Leaving()) {
			rebooting[n.home.Name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rebooting)) {
		pool := p.pools[name]
		if p.wantsInPlace(pool) || p.claims(pool) {
			p.plan.Warnings = append(p.plan.Warnings, "All "+strconv.Itoa(len(pool.nodes))+" nodes of the pool "+name+" reboot, selected or not, at that pool's pace.")
		}
	}
	p.warnOfUnknownChecks()
	if len(workers) == 1 && len(p.nodes) > 1 && rebooting[workerPool] {
		p.plan.Warnings = append(p.plan.Warnings,
			workers[0].Name+" is the only worker: its pods have nowhere to go, and a PodDisruptionBudget would hold its drain for good.")
	}
}

// warnOfUnknownChecks goes by the reports, as a probe of another version has other checks.
func (p *pass) warnOfUnknownChecks() {
	unknown, reported := slices.Clone(p.spec.Probe.IgnoreChecks), false
	for i := 0; i < len(p.Nodes) && len(unknown) > 0; i++ {
		if report := p.Nodes[i].Report; report != nil {
			reported = true
			unknown = slices.DeleteFunc(unknown, func(name string) bool {
				return slices.ContainsFunc(report.Checks, func(check katav1.Check) bool { return check.Name == name })
			})
		}
	}
	if reported && len(unknown) > 0 {
		p.plan.Warnings = append(p.plan.Warnings, "spec.probe.ignoreChecks names "+text.List(unknown, 3)+", which no probe reports.")
	}
}
