package status

import (
	"cmp"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/budget"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/lifecycle"
)

// How long a drain may take before we look for what holds it. A drain that we did not
// start gets longer, as a cluster upgrade drains every node.
const (
	ownDrainPatience    = 20 * time.Second
	othersDrainPatience = 5 * time.Minute
)

// drain is a node's cause, with what is known of its drain added.
type drain struct {
	cause    cause.Cause
	blockers string
	// ask is true when the API server should be asked for the blockers, which it is from askAt.
	ask   bool
	askAt time.Time
}

func describeDrain(decision *lifecycle.Decision, why cause.Cause, last *katav1.NodeRecord, now time.Time) drain {
	draining, isTimed := decision.State.Runtime.Updating.(cause.Timed)
	if !isTimed || draining.Step != installer.DrainStep {
		return drain{cause: why}
	}
	patience := ownDrainPatience
	switch phase := decision.Phase; {
	case phase == katav1.PhaseInstalling, phase == katav1.PhaseUninstalling:
	case decision.IsRollingBack():
		draining.Cause = why
	case phase == katav1.PhaseReady, phase == katav1.PhaseVerifying:
		patience, draining.Cause = othersDrainPatience, why
	default:
		return drain{cause: why}
	}

	d := drain{cause: draining, blockers: last.DrainBlockers, askAt: cmp.Or(last.WaitingSince.Time, now).Add(patience)}
	impact := decision.Node.Drain
	d.ask = impact == nil && !now.Before(d.askAt)
	if impact != nil {
		d.blockers = budget.NameBlockers(impact.Blocks)
	}
	if d.blockers != "" {
		d.cause = cause.MayStall(installer.DrainStep, drainBlocked(d.blockers), drainBlocked(d.blockers))
	}
	return d
}

type drainBlocked string

func (blockers drainBlocked) Words() cause.Words {
	return cause.Say(katav1.ReasonDrainBlocked, "The node's drain is held: "+string(blockers)+". Add replicas elsewhere, or loosen the budget.").
		Then("See", "get", "poddisruptionbudgets", "-A")
}
