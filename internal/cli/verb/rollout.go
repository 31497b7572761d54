package verb

import (
	"fmt"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/shell"
	"github.com/katagate/katagate/internal/text"
)

// maxNames bounds a list of pools or approvals in an effect.
const maxNames = 3

// Pause keeps further reboots from starting.
func Pause() Verb {
	return Verb{decide: func(s subject) (Outcome, error) {
		if s.config.Spec.Rollout.Paused {
			return Outcome{Message: "The rollout is already paused."}, nil
		}
		o := Outcome{Changed: true, Message: "The rollout is paused.", Next: shell.OC("kata", "resume").String(), Effects: effectsOfPause(s.config)}
		o.Patch.Spec.Rollout.Paused = new(true)
		return o, nil
	}}
}

func effectsOfPause(config *katav1.KataConfig) []string {
	if config.Status.Installer == katav1.InstallerExternal {
		return []string{"Another tool installs Kata here, and this does not pause it. Nodes are still checked."}
	}
	effects := []string{"katagate starts no further install, removal or update. Nodes that have started will finish, and all are still checked."}
	for _, pool := range config.Status.InPlacePools {
		if pool.RebootsLeft > 0 {
			effects = append(effects, fmt.Sprintf("The pool %s has started, and goes on to reboot %s. To stop that, pause the pool itself.", pool.Name, nodes(pool.RebootsLeft)))
		}
	}
	if pools := inPlacePools(config); len(pools) > 0 {
		effects = append(effects, "An update that has reached "+text.List(pools, maxNames)+" goes on, and may reboot every node there.")
	}
	if !config.Spec.Rollout.GatesUpdates() {
		effects = append(effects, "Cluster upgrades and other people's MachineConfigs still reboot nodes, as spec.rollout.gateUpdates is off.")
	}
	return effects
}

// Resume undoes Pause.
func Resume() Verb {
	return Verb{decide: func(s subject) (Outcome, error) {
		if !s.config.Spec.Rollout.Paused {
			return Outcome{Message: "The rollout is not paused."}, nil
		}
		o := Outcome{Changed: true, Message: "The rollout is resumed.", Effects: effectsOfResume(s.config), Next: watchStatus}
		o.Patch.Spec.Rollout.Paused = new(false)
		return o, nil
	}}
}

func effectsOfResume(config *katav1.KataConfig) []string {
	work, stillHeld := config.Status.OnResume, holds(config, katav1.ReasonPaused)
	if work == nil || config.Status.ObservedGeneration != config.Generation {
		const uncounted = "The operator has not counted the work that waits. Each node that waits for an install, a removal or an update may be drained and rebooted."
		return append([]string{uncounted}, stillHeld...)
	}
	effects := describeWork(*work)
	if pools := inPlacePools(config); len(pools) > 0 && work.Reboots > 0 {
		effects = append(effects, "In "+text.List(pools, maxNames)+", all nodes reboot, selected or not, at the pool's own pace.")
	}
	if waiting := Unapproved(config); len(waiting) > 0 {
		effects = append(effects, "What needs the approval of "+text.List(waiting, maxNames)+" still waits for it.")
	}
	return slices.Concat(effects, stillHeld)
}

func describeWork(work katav1.PendingWork) []string {
	effects := []string{"No node waits for a reboot now."}
	if work.Reboots > 0 {
		effects = []string{"This drains and reboots up to " + nodes(work.Reboots) + ", each in its turn."}
	}
	if work.Removals > 0 {
		effects = append(effects, "It takes Kata from "+nodes(work.Removals)+".")
	}
	if work.Installs > 0 {
		effects = append(effects, "It installs Kata on "+nodes(work.Installs)+".")
	}
	if work.Updates > 0 {
		effects = append(effects, "It updates "+nodes(work.Updates)+".")
	}
	return effects
}

func inPlacePools(config *katav1.KataConfig) (names []string) {
	for _, pool := range config.Status.InPlacePools {
		names = append(names, "the pool "+pool.Name)
	}
	return names
}

func nodes(count int32) string {
	if count == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", count)
}
