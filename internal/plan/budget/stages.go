package budget

import (
	"cmp"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
)

// Stages is how the stages stand. It is empty if there are none.
type Stages struct {
	Status []katav1.StageStatus
	// Pace is the maxUnavailable of the stage that is installing, or zero.
	Pace int
	// Passed and Soaking are for intent.Memory.
	Passed    []string
	Soaking   intent.Settling
	Warnings  []cause.Cause
	RecheckAt time.Time

	byName map[string]turn
}

// turn is what a stage means for its waiting nodes.
type turn struct {
	order int
	hold  cause.Cause
	// With a topologyKey, only the nodes that have this value of it may start.
	topologyKey, value string
	moving             bool
}

// Admits reports whether it is the turn of the node's rack or zone in its stage.
func (s Stages) Admits(stage string, n *facts.Node) bool {
	t := s.byName[stage]
	return t.topologyKey == "" || n.Labels[t.topologyKey] == t.value
}

// holdForRack is shown by the next in line alone, or each rack would rewrite every
// waiting node. But if the rack whose turn it is cannot start, all show it.
func (s Stages) holdForRack(next Wait, waits []Wait) Hold {
	t := s.byName[next.Stage]
	hold := Hold{Queue: next.Queue, Stage: next.Stage, Cause: waitingForRack{t.topologyKey, t.value}}
	if t.moving || slices.ContainsFunc(waits, func(w Wait) bool { return w.Stage == next.Stage && s.Admits(w.Stage, w.Node) }) {
		hold.Stage, hold.Node = "", next.Node.Name
	}
	return hold
}

// progress counts the nodes of one stage.
type progress struct {
	all, ready, failed int
	// waiting nodes have not started, and moving ones have and await their first proof.
	waiting, moving []*facts.Node
}

func progressByStage(members []*installer.Member) map[string]*progress {
	stages := map[string]*progress{}
	for _, m := range members {
		if m.Stage == "" {
			continue
		}
		p := cmp.Or(stages[m.Stage], &progress{})
		stages[m.Stage] = p
		switch p.all++; {
		case m.Phase == katav1.PhaseReady && m.Node.Ready():
			p.ready++
		case m.Phase.Failed():
			p.failed++
		case m.Phase == katav1.PhaseWaitingToInstall:
			p.waiting = append(p.waiting, m.Node)
		case m.Verdict.Record.ProvenBootID == "":
			p.moving = append(p.moving, m.Node)
		}
	}
	return stages
}

// DecideStages opens the stages in order. One that has been passed stays open, so
// a node that joins it goes next, if the stage is approved, and undoes no later stage.
func DecideStages(want *intent.Intent, members []*installer.Member, now time.Time) Stages {
	rollout, memory := want.Spec.Rollout, want.Memory
	if len(rollout.Stages) == 0 {
		if want.Problem != nil { // a slip in the spec forgets nothing
			return Stages{Passed: memory.PassedStages, Soaking: memory.Soaking}
		}
		return Stages{}
	}
	s, counted := Stages{byName: map[string]turn{}}, progressByStage(members)
	var ahead cause.Cause // what holds the stages from here on
	var skipped []string
	for i, stage := range append(slices.Clone(rollout.Stages), katav1.Stage{Name: intent.LastStage}) {
		p, t := cmp.Or(counted[stage.Name], &progress{}), turn{order: i}
		passed := slices.Contains(memory.PassedStages, stage.Name)
		state, soakEnd := stateOf(stage, p, passed, ahead != nil, want, now)
		switch state {
		case katav1.StageWaiting:
			t.hold = ahead
		case katav1.StageWaitingForApproval:
			if t.hold = waitingForApproval(stage.Name); !passed {
				ahead = t.hold
			}
		case katav1.StageInProgress:
			ahead = waitingForStage(stage.Name)
		case katav1.StageSoaking:
			s.Soaking, s.RecheckAt = intent.Settling{Step: stage.Name, Since: soakEnd.Add(-stage.Soak.Duration)}, soakEnd
			ahead = soaking{stage.Name, soakEnd}
		}

		// An empty stage may only be waiting for its labels. It is passed once a later one has begun.
		if p.all > len(p.waiting) && t.hold == nil {
			s.Passed, skipped = append(s.Passed, skipped...), nil
		}
		switch {
		case stage.Name == intent.LastStage || (state != katav1.StageDone && !passed):
		case passed || p.all > 0:
			s.Passed = append(s.Passed, stage.Name)
		default:
			skipped, s.Warnings = append(skipped, stage.Name), append(s.Warnings, emptyStage(stage.Name))
		}
		if t.hold == nil && len(p.waiting)+len(p.moving) > 0 {
			if t.topologyKey = stage.TopologyKey; t.topologyKey != "" {
				t.value, t.moving = valueUnderWay(t.topologyKey, p), len(p.moving) > 0
			}
			if s.Pace = 0; stage.MaxUnavailable != nil {
				s.Pace = mco.Scale(stage.MaxUnavailable, p.all)
			}
		}
		if s.byName[stage.Name] = t; stage.Name != intent.LastStage {
			s.Status = append(s.Status, katav1.StageStatus{Name: stage.Name, State: state, NodeCount: int32(p.all), ReadyNodeCount: int32(p.ready)})
		}
	}
	slices.Sort(s.Passed)
	return s
}

func stateOf(stage katav1.Stage, p *progress, passed, held bool, want *intent.Intent, now time.Time) (state katav1.StageState, soakEnd time.Time) {
	rollout := want.Spec.Rollout
	switch {
	case held && !passed:
		return katav1.StageWaiting, soakEnd
	case len(p.waiting) > 0 && stage.Approval == katav1.ApprovalManual && !slices.Contains(rollout.ApprovedStages, stage.Name):
		return katav1.StageWaitingForApproval, soakEnd
	case passed:
		return katav1.StageDone, soakEnd
	case p.ready+p.failed < p.all || p.failed > int(rollout.MaxFailures):
		return katav1.StageInProgress, soakEnd
	case p.all == 0 || stage.Soak == nil:
		return katav1.StageDone, soakEnd
	}
	if soakEnd = now.Add(stage.Soak.Duration); want.Memory.Soaking.Step == stage.Name {
		soakEnd = want.Memory.Soaking.Since.Add(stage.Soak.Duration)
	}
	if now.Before(soakEnd) {
		return katav1.StageSoaking, soakEnd
	}
	return katav1.StageDone, time.Time{}
}

// valueUnderWay is the rack or zone that has nodes on the move, or else the first
// that has any left. Nodes without the label go last.
func valueUnderWay(key string, p *progress) string {
	nodes := p.moving
	if len(nodes) == 0 {
		nodes = p.waiting
	}
	return slices.MinFunc(nodes, func(a, b *facts.Node) int { return mco.CompareZones(a.Labels[key], b.Labels[key]) }).Labels[key]
}
