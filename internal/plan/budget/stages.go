package budget

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
)

// Stages is how the stages stand. It is empty if there are none.
type Stages struct {
	Status []katav1.StageStatus
	// Memory is for the pool kata-oc, or for the KataConfig while there is none.
	Memory memory.Stages
	// WholePoolHolds has what holds the start of each existing pool, by its name.
	WholePoolHolds map[string]cause.Cause
	Approvals      []katav1.PendingApproval
	// Problems need a person, and Warnings stop nothing.
	Problems, Warnings []cause.Cause
	RecheckAt          time.Time

	byName map[string]turn
	// paces has the maxUnavailable of each stage that is installing, or zero for one that has none of its own.
	paces []int
}

// turn is what a stage means for its waiting nodes.
type turn struct {
	order int
	hold  cause.Cause
	// With a topologyKey, only the nodes of one rack may start, and the others have rackHold.
	topologyKey, rack string
	rackHold          cause.Cause
	rackIsStuck       bool
}

// Admits reports whether it is the turn of the node's rack or zone in its stage.
func (s Stages) Admits(stage string, n *facts.Node) bool {
	t := s.byName[stage]
	return t.topologyKey == "" || n.Labels[t.topologyKey] == t.rack
}

// isTurnOf reports whether neither its stage nor its rack holds a node.
func (s Stages) isTurnOf(m *installer.Member) bool {
	return s.byName[m.Stage].hold == nil && s.Admits(m.Stage, m.Node)
}

// stagePlanner holds what each stage is decided by.
type stagePlanner struct {
	rollout *katav1.RolloutSpec
	stored  memory.Stages
	now     time.Time
}

// DecideStages opens the stages in order. One that has been passed stays open, so
// a node that joins it by itself goes next, if the stage is approved, and undoes no later stage.
func DecideStages(cluster *facts.Cluster, want *intent.Intent, members []*installer.Member, now time.Time) Stages {
	p := stagePlanner{rollout: &want.Spec.Rollout, stored: storedProgress(cluster, want), now: now}
	if len(p.rollout.Stages) == 0 && want.Problem == nil {
		return Stages{}
	}
	if want.Problem != nil || want.Uninstalls() {
		return Stages{Memory: p.putOnHold(members)}
	}
	p.stored = followEdit(p.stored, cluster.Config, want, members, now)
	s := Stages{byName: map[string]turn{}, WholePoolHolds: map[string]cause.Cause{}}
	s.Memory = memory.Stages{Config: cluster.Config.UID, Reruns: map[string]memory.Rerun{}}
	stages := append(slices.Clone(p.rollout.Stages), katav1.Stage{Name: intent.LastStage})
	pools := findWholePools(want, stages, members)
	byStage := nodesByStage(stages, members, pools)
	var ahead cause.Cause // what holds the stages from here on
	var skipped []string
	for i, stage := range stages {
		nodes := byStage[stage.Name]
		outcome := p.judge(stage, nodes, ahead, anyWaits(stages[i+1:], byStage))
		ahead = cmp.Or(ahead, outcome.holdsLater)
		s.noteTurn(stage, nodes, turn{order: i, hold: outcome.hold})

		// An empty stage may only be waiting for its labels. It is passed once a later one has begun.
		if nodes.haveStarted() && outcome.hold == nil {
			s.Memory.Passed, skipped = append(s.Memory.Passed, skipped...), nil
		}
		if stage.Name == intent.LastStage {
			break
		}
		_, isRerun := p.stored.Reruns[stage.Name]
		if outcome.isSkipped && !isRerun && !p.wasFilled(stage, nodes) {
			skipped = append(skipped, stage.Name)
		}
		if !outcome.hasPassed {
			p.rememberUnfinished(&s.Memory, stage, nodes)
		}
		s.noteOutcome(stage, nodes, outcome)
	}
	for pool, stage := range pools.stageOfPool {
		s.WholePoolHolds[pool] = s.byName[stage].hold
	}
	slices.Sort(s.Memory.Passed)
	if hasProgress(s.Memory) {
		s.Memory.Scope = p.stored.Scope
	}
	return s
}

// putOnHold is for a spec that the nodes do not follow. That forgets nothing and passes no stage,
// but a node that is not ready still starts its stage's soak again.
// It goes by the stored stages, as those of the spec may be the unusable part.
func (p stagePlanner) putOnHold(members []*installer.Member) memory.Stages {
	stored, nodes := p.stored, &stageNodes{}
	for _, m := range members {
		if stored.Scope != nil && m.Counts && !waitsWithWholePool(m) && stageIn(stored.Scope, m) == stored.Begun {
			nodes.add(m)
		}
	}
	if !p.maySoak(nodes) {
		stored.SoakingSince = time.Time{}
	}
	return stored
}

func (p stagePlanner) maySoak(nodes *stageNodes) bool {
	return nodes.proven+nodes.failed == nodes.all && nodes.failed <= int(p.rollout.MaxFailures)
}

// rememberUnfinished keeps the rerun even of an empty stage, as its earlier run has used up its approval.
func (p stagePlanner) rememberUnfinished(next *memory.Stages, stage katav1.Stage, nodes *stageNodes) {
	rerun, isRerun := p.stored.Reruns[stage.Name]
	if isRerun {
		next.Reruns[stage.Name] = rerun
	}
	if nodes.isFilled || p.wasFilled(stage, nodes) {
		next.Filled = append(next.Filled, stage.Name)
	}
}

// storedProgress is empty for a KataConfig other than the one that made it.
func storedProgress(cluster *facts.Cluster, want *intent.Intent) memory.Stages {
	for _, stored := range []memory.Stages{cluster.OwnPool.Memory.Stages, want.Memory.Stages} {
		if stored.Config == cluster.Config.UID && hasProgress(stored) {
			return stored
		}
	}
	return memory.Stages{}
}

func hasProgress(stages memory.Stages) bool {
	return stages.Begun != "" || len(stages.Filled) > 0 || len(stages.Passed) > 0 || len(stages.Reruns) > 0
}

// stageOutcome is how one stage stands.
type stageOutcome struct {
	state katav1.StageState
	// hold holds the stage's own nodes, and holdsLater those of later stages. Each may be nil.
	hold, holdsLater cause.Cause
	hasPassed        bool
	// hasBegun is true from the stage's turn until it has passed.
	hasBegun bool
	// isSkipped is an empty stage that holds nothing, and isEmptied one that lost its nodes on the way.
	isSkipped, isEmptied bool
	soakingSince         time.Time
}

func (p stagePlanner) judge(stage katav1.Stage, nodes *stageNodes, ahead cause.Cause, laterStageWaits bool) stageOutcome {
	hasPassed, hadBegun := slices.Contains(p.stored.Passed, stage.Name), p.stored.Begun == stage.Name
	approval := p.lackingApproval(stage)
	switch {
	case ahead != nil && !hasPassed:
		return stageOutcome{state: katav1.StageWaiting, hold: ahead}
	case approval != "" && len(nodes.waiting)+nodes.deferred > 0:
		outcome := stageOutcome{state: katav1.StageWaitingForApproval, hasPassed: hasPassed, hasBegun: hadBegun}
		outcome.hold = waitingForApproval{stage.Name, approval}
		if !hasPassed || nodes.deferred > 0 {
			outcome.holdsLater = outcome.hold
		}
		return outcome
	case hasPassed:
		return stageOutcome{state: katav1.StageDone, hasPassed: true}
	case nodes.all+nodes.deferred == 0 && hadBegun, laterStageWaits && p.lostItsNodes(stage, nodes):
		return stageOutcome{state: katav1.StageInProgress, holdsLater: emptiedStage(stage.Name), hasBegun: true, isEmptied: true}
	case nodes.all == 0:
		return stageOutcome{state: katav1.StageDone, isSkipped: true}
	case !p.maySoak(nodes):
		return stageOutcome{
			state: katav1.StageInProgress, holdsLater: waitForStage(stage.Name, nodes),
			hasBegun: hadBegun || nodes.haveStarted() || slices.ContainsFunc(nodes.waiting, canStart),
		}
	}
	return p.soak(stage)
}

// wasFilled is false for a stage whose nodes have only moved, with their pool, to a later stage.
func (p stagePlanner) wasFilled(stage katav1.Stage, nodes *stageNodes) bool {
	return slices.Contains(p.stored.Filled, stage.Name) && nodes.deferred == 0
}

// lostItsNodes is true for a stage that was emptied before its turn, or that runs again
// and has only the nodes of its earlier runs left.
func (p stagePlanner) lostItsNodes(stage katav1.Stage, nodes *stageNodes) bool {
	rerun, isRerun := p.stored.Reruns[stage.Name]
	if isRerun {
		return len(nodes.waiting)+nodes.deferred == 0 && nodes.allStartedBefore(rerun)
	}
	return nodes.all == 0 && p.wasFilled(stage, nodes)
}

// lackingApproval is the name that a stage waits for, or empty.
func (p stagePlanner) lackingApproval(stage katav1.Stage) string {
	ofRerun := p.stored.Reruns[stage.Name].Approval
	switch {
	case stage.Approval != katav1.ApprovalManual:
		return ""
	case !slices.Contains(p.rollout.ApprovedStages, stage.Name):
		return stage.Name
	case slices.Contains(p.rollout.ApprovedChanges, ofRerun):
		return ""
	}
	return ofRerun
}

// soak is for a stage whose nodes are proven.
func (p stagePlanner) soak(stage katav1.Stage) stageOutcome {
	done := stageOutcome{state: katav1.StageDone, hasPassed: true}
	if stage.Soak == nil {
		return done
	}
	since := p.now
	if p.stored.Begun == stage.Name {
		since = cmp.Or(p.stored.SoakingSince, since)
	}
	end := since.Add(stage.Soak.Duration)
	if !p.now.Before(end) {
		return done
	}
	return stageOutcome{state: katav1.StageSoaking, holdsLater: soaking{stage.Name, end}, hasBegun: true, soakingSince: since}
}

// waitForStage has a deadline when nothing in the stage can move by itself.
func waitForStage(name string, nodes *stageNodes) cause.Cause {
	stuck := slices.Concat(nodes.waiting, nodes.unready)
	if len(nodes.moving) > 0 || len(stuck) == 0 || slices.ContainsFunc(nodes.waiting, canStart) {
		return waitingForStage(name)
	}
	return mayStallBehind("Stage "+name, waitingForStage(name), stuck)
}

func mayStallBehind(step string, wait cause.Cause, stuck []*installer.Member) cause.Cause {
	behind := stuckBehind{wait: wait}
	for _, m := range stuck {
		behind.nodes = append(behind.nodes, m.Node.Name)
	}
	return cause.MayStall(step, behind, behind)
}

func (s *Stages) noteOutcome(stage katav1.Stage, nodes *stageNodes, outcome stageOutcome) {
	s.Status = append(s.Status, katav1.StageStatus{
		Name: stage.Name, State: outcome.state, NodeCount: int32(nodes.all), ReadyNodeCount: int32(nodes.ready),
	})
	approval, lacksApproval := outcome.hold.(waitingForApproval)
	switch {
	case outcome.hasPassed:
		s.Memory.Passed = append(s.Memory.Passed, stage.Name)
	case outcome.hasBegun:
		s.Memory.Begun, s.Memory.SoakingSince = stage.Name, outcome.soakingSince
	}
	if nodes.deferred > 0 {
		s.Warnings = append(s.Warnings, deferredStage(stage.Name))
	}
	switch {
	case outcome.state == katav1.StageWaitingForApproval && lacksApproval:
		s.Approvals = append(s.Approvals, approval.pending(len(nodes.waiting)+nodes.deferred))
	case outcome.isSkipped && nodes.deferred == 0:
		s.Warnings = append(s.Warnings, emptyStage(stage.Name))
	case outcome.isEmptied:
		s.Problems = append(s.Problems, outcome.holdsLater)
	case outcome.state == katav1.StageSoaking:
		s.RecheckAt = outcome.soakingSince.Add(stage.Soak.Duration)
		s.Status[len(s.Status)-1].SoakEndsAt = metav1.NewTime(s.RecheckAt.Truncate(time.Second))
	}
}

// noteTurn gives a stage that is installing its pace and its rack.
func (s *Stages) noteTurn(stage katav1.Stage, nodes *stageNodes, t turn) {
	isInstalling := t.hold == nil && len(nodes.waiting)+len(nodes.moving) > 0
	if isInstalling && nodes.needPace() {
		s.paces = append(s.paces, scaleOrZero(stage.MaxUnavailable, nodes.all))
	}
	if isInstalling && stage.TopologyKey != "" {
		t = t.withRack(stage.TopologyKey, nodes)
	}
	s.byName[stage.Name] = t
}

// withRack picks the rack or zone that has nodes on the move, or else the first that
// has any left. Nodes without the label go last.
func (t turn) withRack(key string, nodes *stageNodes) turn {
	candidates := nodes.settingTheRack()
	byRack := func(a, b *installer.Member) int { return mco.CompareZones(a.Node.Labels[key], b.Node.Labels[key]) }
	t.topologyKey, t.rack = key, slices.MinFunc(candidates, byRack).Node.Labels[key]
	t.rackHold = waitingForRack{key, t.rack}

	inRack := slices.DeleteFunc(slices.Clone(candidates), func(m *installer.Member) bool { return m.Node.Labels[key] != t.rack })
	t.rackIsStuck = len(nodes.moving) == 0 && !slices.ContainsFunc(inRack, isInLine)
	waitsForItsPool := slices.ContainsFunc(inRack, canStart) // whose hold has its own deadline, if it needs one
	if t.rackIsStuck && !waitsForItsPool {
		t.rackHold = mayStallBehind("Rack "+t.rack, t.rackHold, inRack)
	}
	return t
}
