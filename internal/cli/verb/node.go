package verb

import (
	"fmt"
	"slices"
	"strings"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/shell"
	"github.com/katagate/katagate/internal/text"
)

// maxReason bounds the reason for an exclusion, in bytes.
const maxReason = 256

func (s subject) explain() string { return shell.OC("kata", "explain", s.node.Name).String() }

// Retry lets a node that was rolled back be installed again.
func Retry(name string, now time.Time) Verb {
	return Verb{node: &name, decide: func(s subject) (Outcome, error) {
		n, phase := s.node, s.phase
		onItsWay := slices.Contains([]katav1.Phase{katav1.PhaseWaitingToInstall, katav1.PhaseInstalling, katav1.PhaseVerifying}, phase)
		switch {
		case n.Excluded:
			return Outcome{}, fmt.Errorf("the node %s is excluded; to install Kata on it, run: %s", name, shell.OC("kata", "include", name))
		case n.RolledBack():
		case n.Retry != "" && (n.Grant.Action == katav1.ActionRollBack || onItsWay):
			return Outcome{Message: "The node " + name + " is already being tried again."}, nil
		default:
			return Outcome{}, fmt.Errorf("the node %s was not rolled back, so there is nothing to retry; see: %s", name, s.explain())
		}
		effects := []string{"It no longer counts towards spec.rollout.maxFailures. In its turn it is drained and reboots once, to install Kata."}
		if n.Machine.Uses(katav1.PoolName) {
			effects = append(effects, "Its rollback has not finished, and may cost a reboot first.")
		}
		return Outcome{
			Changed: true, Message: "The node " + name + " will be tried again.", Effects: slices.Concat(effects, s.holdsWithoutNode(), s.endOfHalt()), Next: watchStatus,
			Patch: annotate(katav1.RetryAnnotation, new(now.UTC().Format(time.RFC3339Nano))),
		}, nil
	}}
}

// Exclude deselects a node. An empty reason keeps the one that the node has.
func Exclude(name, reason string) Verb {
	return Verb{node: &name, decide: func(s subject) (Outcome, error) {
		o := Outcome{Changed: true, Patch: annotate(katav1.ExcludeAnnotation, &reason), Next: s.explain()}
		switch {
		case text.Line(reason, maxReason) != reason:
			return Outcome{}, fmt.Errorf("--reason must be one line of at most %d bytes, with single spaces between its words", maxReason)
		case !s.node.Excluded:
			o.Message, o.Effects = "The node "+name+" is excluded.", append(s.effectsOnExcludedNode(), s.endOfHalt()...)
		case reason == "" || reason == s.annotations[katav1.ExcludeAnnotation]:
			return Outcome{Message: "The node " + name + " is already excluded."}, nil
		default:
			o.Message = "The node " + name + " stays excluded, with the new reason."
		}
		return o, nil
	}}
}

// inPlacePool is the node's pool, if the nodes of that pool get Kata all together.
func (s subject) inPlacePool() (katav1.InPlacePool, bool) {
	for _, pool := range s.config.Status.InPlacePools {
		if mco.IsRenderedFor(s.node.Machine.Desired, pool.Name) {
			return pool, true
		}
	}
	return katav1.InPlacePool{}, false
}

// isOnItsWayOut is false for a removal that can still be taken back.
func (s subject) isOnItsWayOut() bool {
	remembered := &s.node.Memory
	canBeTakenBack := s.phase == katav1.PhaseWaitingToUninstall && !remembered.DeselectedAt.IsZero() && remembered.RemovalStartedAt.IsZero()
	return s.node.RolledBack() || (s.phase.Leaving() && !canBeTakenBack)
}

func (s subject) lossOfRole() []string {
	effects, rollout := s.timeOfLoss(), &s.config.Spec.Rollout
	if len(effects) > 0 && (rollout.Paused || len(rollout.Windows)+len(rollout.Freezes) > 0) {
		effects = append(effects, "But it keeps the role for as long as a pause, a window or a freeze holds its removal. To keep new pods off it, cordon it.")
	}
	return effects
}

func (s subject) timeOfLoss() []string {
	delay := s.config.Spec.WithDefaults().Rollout.RemovalDelay.Duration
	switch {
	case !s.node.HasRole():
		return nil
	case s.reason == katav1.ReasonMassRemoval:
		return []string{
			"Its removal no longer needs an approval, so it loses the role kata-oc, and takes no new Kata pods.",
			"It no longer counts towards spec.rollout.maxRemovals, so the other deselected nodes may lose Kata without an approval too.",
		}
	case s.phase.Leaving():
		return []string{"It is already about to lose the role kata-oc. Once it is excluded, selecting it again no longer stops that."}
	case delay <= 0:
		return []string{"It loses the role kata-oc now, and takes no new Kata pods."}
	}
	return []string{"After " + asInASpec(delay) + " it loses the role kata-oc, and takes no new Kata pods. " +
		"Until then, including it again costs nothing: " + shell.OC("kata", "include", s.node.Name).String()}
}

// asInASpec gives 1h for 1h0m0s.
func asInASpec(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func (s subject) removal() []string {
	if s.node.Machine.Degraded {
		return []string{"The Machine Config Operator has degraded the node, so its removal waits until a person fixes that. " +
			"Its status then gives the command. The removal may cost a reboot."}
	}
	pods := "katagate waits for its Kata pods to end."
	if s.config.Spec.Rollout.KataPods == katav1.KataPodsDrain {
		pods = "The drain evicts its Kata pods too."
	}
	return append([]string{"This costs a reboot: the node is drained, and Kata is removed from it. " + pods}, s.holdsWithoutNode()...)
}

func (s subject) haltsInstalls() bool {
	return s.phase == katav1.PhaseFailedToInstall && isHalted(s.config)
}

// holdsWithoutNode and endOfHalt are for a verb after which the node does not count as failed.
func (s subject) holdsWithoutNode() []string {
	if s.haltsInstalls() {
		return holds(s.config, katav1.ReasonHalted)
	}
	return holds(s.config)
}

func (s subject) endOfHalt() []string {
	if !s.haltsInstalls() {
		return nil
	}
	return []string{"Installs and changes that its failure has halted may now go on, and reboot other nodes."}
}

func (s subject) effectsOnExcludedNode() []string {
	n := s.node
	pool, isInPlace := s.inPlacePool()
	switch {
	case s.isOnItsWayOut():
		return []string{"Kata is already removed from it, or about to be, so this costs no further reboot."}
	case n.Machine.Uses(katav1.PoolName):
		return append(s.lossOfRole(), s.removal()...)
	case isInPlace:
		return append(s.lossOfRole(), "This costs no reboot. Kata's files come and go with the whole pool "+pool.Name+", and the node still reboots with it.")
	case n.HasPoolLabel():
		return []string{"Its install is cancelled. If the Machine Config Operator has begun it by now, this costs a reboot to remove Kata again."}
	case n.HasRole():
		return append(s.lossOfRole(), "This costs no reboot, and Kata's files stay on the node.")
	}
	return []string{"katagate will not install Kata on it, or give it the role kata-oc. This costs no reboot."}
}

// Include undoes Exclude.
func Include(name string) Verb {
	return Verb{node: &name, decide: func(s subject) (Outcome, error) {
		if !s.node.Excluded {
			return Outcome{Message: "The node " + name + " is not excluded."}, nil
		}
		return Outcome{
			Changed: true, Message: "The node " + name + " is no longer excluded.", Effects: s.effectsOfInclusion(), Next: s.explain(),
			Patch: annotate(katav1.ExcludeAnnotation, nil),
		}, nil
	}}
}

func (s subject) effectsOfInclusion() []string {
	const ifSelected = "If the KataConfig selects it and it can run Kata, "
	n, status := s.node, s.config.Status
	pool, isInPlace := s.inPlacePool()
	isInOurPool := n.Machine.Uses(katav1.PoolName)
	switch {
	case n.Machine.Degraded:
		return []string{"The Machine Config Operator has degraded the node, so nothing changes on it until a person fixes that. An install may then cost a reboot."}
	case isInPlace && pool.Leaving:
		return []string{"It loses Kata with the whole pool " + pool.Name + " all the same.", ifSelected + "it may then reboot once more, to install Kata."}
	case isInPlace && !slices.Contains(status.ExistingPools, pool.Source):
		return append([]string{ifSelected + "every node of the pool " + pool.Source + " reboots once to install Kata, selected or not."}, holds(s.config)...)
	case isInPlace, status.Installer == katav1.InstallerExternal, isInOurPool && n.HasPoolLabel():
		return []string{ifSelected + "it has the role kata-oc while its checks pass. This costs no reboot."}
	case isInOurPool:
		return append([]string{"Its removal has begun, and finishes first.", ifSelected + "it then reboots once more, to install Kata."}, holds(s.config)...)
	}
	return append([]string{ifSelected + "it is drained and reboots once in its turn, to install Kata."}, holds(s.config)...)
}
