package budget

import (
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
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
	// lastGrant is the latest start of an install. ungranted is true if some node got Kata without one.
	lastGrant time.Time
	ungranted bool
}

func waitsWithWholePool(m *installer.Member) bool {
	return m.Stage != "" && m.State.WholePool != "" && m.Phase == katav1.PhaseWaitingToInstall
}

// rebootsWithWholePool also takes a selected node that cannot run Kata, as its pool reboots it all the same.
func rebootsWithWholePool(m *installer.Member) bool {
	isSkipped := m.Wanted && m.Phase == katav1.PhaseIneligible && m.State.Progress == installer.Absent
	return waitsWithWholePool(m) || (isSkipped && m.State.WholePool != "")
}

// stageOfWholePools finds for each existing pool the last stage that has one of its
// waiting nodes. Those all reboot together, so that is when they all go.
func stageOfWholePools(want *intent.Intent, stages []katav1.Stage, members []*installer.Member) map[string]string {
	last := map[string]string{}
	for _, stage := range stages {
		for _, m := range members {
			if rebootsWithWholePool(m) && want.StageOf(m.Node.Labels) == stage.Name {
				last[m.State.WholePool] = stage.Name
			}
		}
	}
	return last
}

func nodesByStage(stages []katav1.Stage, members []*installer.Member, ofWholePools map[string]string) map[string]*stageNodes {
	byStage := map[string]*stageNodes{}
	for _, stage := range stages {
		byStage[stage.Name] = &stageNodes{}
	}
	for _, m := range members {
		if m.Stage == "" {
			continue
		}
		nodes := byStage[m.Stage]
		if waitsWithWholePool(m) && ofWholePools[m.State.WholePool] != m.Stage {
			nodes.deferred++
			nodes = byStage[ofWholePools[m.State.WholePool]]
		}
		nodes.all++
		nodes.noteGrant(m)
		if m.IsReady() {
			nodes.ready++
		}
		switch {
		case m.Phase == katav1.PhaseReady && m.Node.Ready():
			nodes.proven++
		case m.Phase.Failed():
			nodes.failed++
		case m.Phase == katav1.PhaseWaitingToInstall:
			nodes.waiting = append(nodes.waiting, m)
		case m.Verdict.Proof.WasProven():
			nodes.unready = append(nodes.unready, m)
		default:
			nodes.moving = append(nodes.moving, m)
		}
	}
	return byStage
}

func (n *stageNodes) haveStarted() bool { return n.all > len(n.waiting) }

func canStart(m *installer.Member) bool { return m.Request == katav1.ActionInstall }

func (n *stageNodes) noteGrant(m *installer.Member) {
	granted := m.Node.Grant.At
	n.ungranted = n.ungranted || (granted.IsZero() && m.Phase != katav1.PhaseWaitingToInstall)
	if granted.After(n.lastGrant) {
		n.lastGrant = granted
	}
}

func (n *stageNodes) allStartedBefore(t time.Time) bool { return !n.ungranted && n.lastGrant.Before(t) }

func anyWaits(stages []katav1.Stage, byStage map[string]*stageNodes) bool {
	return slices.ContainsFunc(stages, func(stage katav1.Stage) bool { return len(byStage[stage.Name].waiting) > 0 })
}
