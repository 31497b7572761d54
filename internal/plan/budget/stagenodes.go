package budget

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/intent"
)

// stageNodes is the nodes of one stage.
type stageNodes struct {
	// A proven node that is cordoned is not ready, and holds no stage.
	all, proven, ready, failed int
	// waiting nodes have not started, and moving ones have and await their first proof.
	// The unready ones were proven before.
	waiting, moving, unready []*installer.Member
	// deferred counts the waiting nodes that go with their pool in a later stage.
	deferred int
	// isFilled is true if a node of the stage's own is known to be able to run Kata.
	isFilled bool
	// lastGrant is the latest start of an install. inPlace names the nodes that got Kata with an existing
	// pool, and ungranted is true if another has no grant to tell when it did.
	lastGrant time.Time
	inPlace   []string
	ungranted bool
}

func waitsWithWholePool(m *installer.Member) bool {
	return m.Stage != "" && m.State.WholePool != "" && m.Phase == katav1.PhaseWaitingToInstall
}

// wholePools is the nodes that wait for the start of an existing pool, with the stage of each.
type wholePools struct {
	stageOfNode map[*installer.Member]string
	// stageOfPool is the last of those stages. The nodes all reboot together, so that is when they all go.
	stageOfPool map[string]string
}

// findWholePools also takes the selected nodes that cannot run Kata, as their pool reboots them all the same.
func findWholePools(want *intent.Intent, stages []katav1.Stage, members []*installer.Member) wholePools {
	waiting := sets.New[string]()
	for _, m := range members {
		if waitsWithWholePool(m) {
			waiting.Insert(m.State.WholePool)
		}
	}
	found := wholePools{map[*installer.Member]string{}, map[string]string{}}
	for _, m := range members {
		isUnfit := m.Wanted && m.Phase == katav1.PhaseIneligible
		if waitsWithWholePool(m) || (isUnfit && waiting.Has(m.State.WholePool)) {
			found.stageOfNode[m] = want.StageOf(m.Node.Labels)
		}
	}
	for _, stage := range stages {
		for m, name := range found.stageOfNode {
			if name == stage.Name {
				found.stageOfPool[m.State.WholePool] = name
			}
		}
	}
	return found
}

func nodesByStage(stages []katav1.Stage, members []*installer.Member, pools wholePools) map[string]*stageNodes {
	byStage := map[string]*stageNodes{}
	for _, stage := range stages {
		byStage[stage.Name] = &stageNodes{}
	}
	for _, m := range members {
		goesIn := m.Stage
		ownStage, waitsForItsPool := pools.stageOfNode[m]
		if waitsForItsPool {
			goesIn = pools.stageOfPool[m.State.WholePool]
		}
		if waitsForItsPool && goesIn != ownStage {
			byStage[ownStage].deferred++
		}
		if m.Stage == "" {
			continue
		}
		nodes := byStage[goesIn]
		nodes.isFilled = nodes.isFilled || (goesIn == m.Stage && (m.Admitted || m.Phase != katav1.PhaseWaitingToInstall))
		nodes.add(m)
	}
	return byStage
}

func (n *stageNodes) add(m *installer.Member) {
	n.all++
	n.noteGrant(m)
	if m.IsReady() {
		n.ready++
	}
	switch {
	case isProven(m):
		n.proven++
	case m.Phase.Failed():
		n.failed++
	case m.Phase == katav1.PhaseWaitingToInstall:
		n.waiting = append(n.waiting, m)
	case m.Verdict.Proof.WasProven():
		n.unready = append(n.unready, m)
	default:
		n.moving = append(n.moving, m)
	}
}

func (n *stageNodes) haveStarted() bool { return n.all > len(n.waiting) }

func isProven(m *installer.Member) bool { return m.Phase == katav1.PhaseReady && m.Node.Ready() }

func canStart(m *installer.Member) bool { return m.Request == katav1.ActionInstall }

// isInLine is false for a node of an existing pool, which takes no turns. If that waits, something holds it.
func isInLine(m *installer.Member) bool { return canStart(m) && m.State.WholePool == "" }

func (n *stageNodes) noteGrant(m *installer.Member) {
	granted := m.Node.Grant.At
	switch hasStarted := m.Phase != katav1.PhaseWaitingToInstall; {
	case hasStarted && m.State.WholePool != "":
		n.inPlace = append(n.inPlace, m.Node.Name)
	case hasStarted && granted.IsZero():
		n.ungranted = true
	}
	if granted.After(n.lastGrant) {
		n.lastGrant = granted
	}
}

func (n *stageNodes) allStartedBefore(rerun memory.Rerun) bool {
	mayHaveNewNode := n.ungranted || sets.New(rerun.InPlace...).HasAny(n.inPlace...)
	return !mayHaveNewNode && n.lastGrant.Before(rerun.Since)
}

// settingTheRack prefers the nodes that we have started. The MCO takes those of an existing pool in its own order.
func (n *stageNodes) settingTheRack() []*installer.Member {
	started := slices.DeleteFunc(slices.Clone(n.moving), func(m *installer.Member) bool { return m.State.WholePool != "" })
	switch {
	case len(started) > 0:
		return started
	case len(n.moving) > 0:
		return n.moving
	}
	return n.waiting
}

// needPace is false if the only nodes that are left are cordoned or down.
func (n *stageNodes) needPace() bool {
	mayStart := func(m *installer.Member) bool { return m.State.PassedOver == nil }
	return len(n.moving) > 0 || slices.ContainsFunc(n.waiting, mayStart)
}

func anyWaits(stages []katav1.Stage, byStage map[string]*stageNodes) bool {
	return slices.ContainsFunc(stages, func(stage katav1.Stage) bool { return len(byStage[stage.Name].waiting) > 0 })
}
