package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/screen"
)

// ChangesSince tells in lines, for a log, how the status differs from an
// earlier one. Each line is at most width long, unless a name is longer.
func (s *Status) ChangesSince(before *Status, width int) []string {
	return slices.Concat(
		s.nodeChanges(before, width),
		s.stageChanges(before),
		s.updateChange(before),
		s.newAttention(before),
		s.conditionChanges(before),
		s.progressChange(before),
		s.newOutage(before),
		s.newWarnings(before),
	)
}

type nodeState struct {
	phase  katav1.Phase
	reason katav1.Reason
}

func (s *Status) nodeChanges(before *Status, width int) (lines []string) {
	was := map[string]nodeState{}
	for _, g := range before.Groups {
		for _, node := range g.Nodes {
			was[node] = nodeState{g.Phase, g.Reason}
		}
	}
	list := func(label string, nodes []string) {
		if len(nodes) > 0 {
			lines = append(lines, label+": "+screen.Names(nodes, width-len(label)-2))
		}
	}
	for _, r := range rowsOf(s.Groups) {
		is := nodeState{r[0].Phase, r[0].Reason}
		var arrived []string
		for _, node := range r.nodes() {
			if was[node] != is {
				arrived = append(arrived, node)
			}
			delete(was, node)
		}
		list(fmt.Sprintf("%s (%s)", is.phase, is.reason), arrived)
	}
	list("Released", slices.Sorted(maps.Keys(was)))
	return lines
}

func (s *Status) stageChanges(before *Status) (lines []string) {
	for _, stage := range s.Stages {
		isAlike := func(old katav1.StageStatus) bool { return old.Name == stage.Name && old.State == stage.State }
		if !slices.ContainsFunc(before.Stages, isAlike) {
			lines = append(lines, fmt.Sprintf("Stage %s: %s", stage.Name, stage.State))
		}
	}
	return lines
}

func (s *Status) updateChange(before *Status) []string {
	if s.Update == nil || (before.Update != nil && describeUpdate(before.Update) == describeUpdate(s.Update)) {
		return nil
	}
	return []string{describeUpdate(s.Update)}
}

func (s *Status) newAttention(before *Status) (lines []string) {
	for _, reason := range reasonsOf(s.Attention) {
		if !slices.Contains(reasonsOf(before.Attention), reason) {
			lines = append(lines, "Needs attention: "+string(reason))
		}
	}
	return lines
}

func (s *Status) conditionChanges(before *Status) (lines []string) {
	earlier := katav1.KataConfigStatus{Conditions: before.Conditions}
	for _, condition := range s.Conditions {
		// Until Ready is True, its reason only repeats InProgress's.
		old := earlier.Condition(condition.Type)
		if old.Status != condition.Status || (old.Reason != condition.Reason && condition.Type != katav1.ConditionReady) {
			lines = append(lines, fmt.Sprintf("%s=%s (%s)", condition.Type, condition.Status, cmp.Or(condition.Reason, "finished")))
		}
	}
	return lines
}

func (s *Status) progressChange(before *Status) []string {
	hasNewCounts := s.ReadyNodes != before.ReadyNodes || s.TotalNodes != before.TotalNodes
	hasFirstEstimate := s.estimateInWords() != "" && before.estimateInWords() == ""
	if !hasNewCounts && !hasFirstEstimate {
		return nil
	}
	return []string{s.Progress()}
}

func (s *Status) newOutage(before *Status) []string {
	if s.Outage == nil || (before.Outage != nil && before.Outage.Reason == s.Outage.Reason) {
		return nil
	}
	return []string{s.Outage.Message}
}

func (s *Status) newWarnings(before *Status) (lines []string) {
	for _, warning := range s.Warnings {
		if !slices.Contains(before.Warnings, warning) {
			lines = append(lines, "Warning: "+warning)
		}
	}
	return lines
}
