package lifecycle

import (
	"slices"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/readiness"
)

// Class is where one class stands on one node.
type Class struct {
	facts.NodeClass
	// Selected is true when the class's own selector takes the node.
	Selected bool
	// Counts is true when the node is selected for the class, and is not known to lack its hardware.
	Counts bool
	// Phase is empty until the node has Kata.
	Phase   katav1.Phase
	Cause   cause.Cause
	Verdict readiness.Verdict
	Decided readiness.Label

	// listed is false for a class whose RuntimeClass is gone. Its label follows.
	listed bool
	// unfit is why the hardware cannot run the class, or nil.
	unfit cause.Cause
}

// LosesLabel reports whether the class's label is to be withdrawn.
func (c *Class) LosesLabel() bool { return c.HasLabel && !c.Decided.Present }

// GainsLabel reports whether the class's label is to be given.
func (c *Class) GainsLabel() bool { return !c.HasLabel && c.Decided.Present }

// WasLost reports whether the class was proven on the node, and no longer selects it.
func (c *Class) WasLost() bool { return !c.Selected && (c.Memory.WasLost || c.Memory.WasProven()) }

func (d Decider) classesOn(n *facts.Node) []Class {
	classes := make([]Class, len(d.Intent.Classes))
	for i := range classes {
		listed, class := &d.Intent.Classes[i], &classes[i]
		class.NodeClass, class.listed = n.Class(listed.Identity()), true
		class.Selected = d.selects(listed, &class.NodeClass)
		if !class.Memory.WasProven() { // or else the loss of its hardware is a failure
			class.unfit = d.judge().Unfit(&class.NodeClass)
		}
		class.Verdict.Proof = class.Memory.Proof // it stands unless the class is judged
	}
	for i := range n.Memory.Classes {
		remembered := &n.Memory.Classes[i]
		isKnown := slices.ContainsFunc(classes, func(c Class) bool { return c.Label == remembered.Label })
		if !isKnown {
			name := strings.TrimPrefix(remembered.Label, katav1.ClassLabelPrefix)
			classes = append(classes, Class{NodeClass: n.Class(facts.Class{Name: name, Handler: remembered.Handler, Label: remembered.Label})})
		}
	}
	return classes
}

// selects goes by what was so before, while the selection is not changed. The probe's
// DaemonSet is not changed either, so a class that it has yet to hear of is not awaited.
func (d Decider) selects(listed *intent.Class, c *facts.NodeClass) bool {
	if d.Intent.SelectionKept == nil || c.IsMain() {
		return listed.Selector.Matches(c.Node.Labels)
	}
	isUnheardOf := c.Node.Report != nil && c.LastReport == nil
	return c.Memory.Selected && (!isUnheardOf || c.Memory.WasProven())
}

// chooseFollowed picks the class that a node's phase follows: the first that selects
// the node and that its hardware suits. With none, it is the main one.
func chooseFollowed(n *facts.Node, classes []Class) int {
	installedFor := n.Memory.InstalledFor
	mainIsUnfit := classes[0].unfit != nil || (n.Report == nil && installedFor != "" && !n.HasRole())
	if !mainIsUnfit {
		return 0
	}
	for i := 1; i < len(classes); i++ {
		class := &classes[i]
		// Silence on another class is no reason to leave the one that the node came for.
		isCandidate := class.LastReport != nil || installedFor == "" || installedFor == class.Name
		if class.Selected && class.unfit == nil && isCandidate {
			return i
		}
	}
	return 0
}

// isStranded is true for a node that got Kata for a class that no longer selects it.
// That is no failure, and costs no reboot.
func (n subject) isStranded() bool {
	cameForAnother := n.Memory.InstalledFor != "" && n.state.Progress == installer.Installed
	return cameForAnother && n.followed == n.main && n.main.unfit != nil
}

func (n subject) hasLabel() bool {
	return slices.ContainsFunc(n.classes, func(c Class) bool { return c.HasLabel })
}

func (n subject) wasProven() bool { return n.followed.Memory.WasProven() || n.HasProvenLabel() }

var phaseOf = map[readiness.Outcome]katav1.Phase{
	readiness.Awaited:     katav1.PhaseWaitingToInstall,
	readiness.Pending:     katav1.PhaseVerifying,
	readiness.Proven:      katav1.PhaseReady,
	readiness.NeverProven: katav1.PhaseFailedToInstall,
	readiness.Broken:      katav1.PhaseBroken,
}

// judgeClasses gives each class its verdict and its phase.
func (d Decider) judgeClasses(n subject, next *step) {
	for i := range d.Intent.Classes {
		c := &n.classes[i]
		// With no other class to turn to, a lack of hardware is a failure of the followed one.
		isLeftOut := c.Selected && c.unfit != nil && (c != n.followed || n.isStranded())
		isLeftOut = isLeftOut || (c == n.main && c != n.followed)
		c.Counts = counts(n, next) && c.Selected && !isLeftOut
		isInUse := d.podsHoldLabel(&d.Intent.Classes[i], c)
		switch {
		case !next.hasKata:
			continue
		case isLeftOut:
			c.Phase, c.Cause = katav1.PhaseIneligible, whyUnfit(c)
			continue
		case !c.Selected && !isInUse:
			c.Phase, c.Cause = katav1.PhaseIneligible, notSelected
			continue
		case c == n.followed:
			c.Verdict = next.verdict
		default:
			c.Verdict = d.judge().Verdict(&c.NodeClass, n.state.Runtime)
		}
		c.Phase, c.Cause = phaseOf[c.Verdict.Outcome], c.Verdict.Cause
		if !c.Selected {
			c.Phase, c.Cause = katav1.PhaseWaitingToUninstall, kataPodsRunning(c.Pods)
		}
	}
}

// podsHoldLabel is true while pods need a label: a kubelet that restarts fails the running
// pods of a node that has lost theirs. Pods that are safe to evict hold no class that is leaving.
func (d Decider) podsHoldLabel(listed *intent.Class, c *Class) bool {
	if !c.HasLabel || d.Intent.Drains() {
		return false
	}
	if listed.Leaving {
		return len(facts.InTheWay(c.Pods)) > 0 || !c.Node.PodsKnown
	}
	return c.MayHavePods()
}

func whyUnfit(c *Class) cause.Cause {
	if c.unfit == nil {
		return unfitEarlier
	}
	return c.unfit
}

// decideLabels gives, keeps or withdraws the label of each class.
func (d Decider) decideLabels(n subject, next *step) {
	// A node that leaves with its pool gains nothing, though it is selected.
	mayGain := n.wanted && !next.phase.Leaving() && n.state.Foreign == nil
	for i := range n.classes {
		c := &n.classes[i]
		claim := readiness.Claim{
			Wanted:  mayGain && c.Selected,
			Tracked: c.listed && next.phase != "",
			Final:   d.Intent.Memory.Deletion == memory.RemovingOperands,
		}
		if c.IsMain() { // the old operator knew only the role
			claim.HoldsOldPool, claim.SetByOldOperator = n.state.Inherited, n.state.RoleFromOldOperator
			claim.Foreign = n.state.Foreign != nil
		}
		c.Decided = readiness.DecideLabel(&c.NodeClass, &c.Verdict, claim, d.Now)
		if c.Decided.Contested && c.Phase != "" && !c.IsMain() {
			c.Cause = labelContested(c.Label)
		}
	}
	withdrawFirst(n.classes)
}

// withdrawFirst puts off new labels while another must go. A new label waits for the
// KataNode to be written, and a withdrawal waits for nothing.
func withdrawFirst(classes []Class) {
	if !slices.ContainsFunc(classes, func(c Class) bool { return c.LosesLabel() }) {
		return
	}
	for i := range classes {
		if classes[i].GainsLabel() {
			classes[i].Decided = readiness.Label{Withdrawals: classes[i].Memory.Withdrawals}
		}
	}
}

// judgeConfig says, for the gate, how each class stands on the config that the node runs.
func (d Decider) judgeConfig(n subject, next *step) []installer.ClassProof {
	if !n.state.Enrolled || n.state.Progress != installer.Installed {
		return nil
	}
	runtime, judge := &n.state.Runtime, d.judge()
	evidence := readiness.ConfigEvidence{Config: runtime.Config}
	for i := range n.classes {
		evidence.ReportIsNewer = evidence.ReportIsNewer || judge.ShowsNewSettings(&n.classes[i].Verdict, runtime.Settings)
	}

	proofs := make([]installer.ClassProof, 0, len(d.Intent.Classes))
	for i := range d.Intent.Classes {
		c := &n.classes[i]
		if !c.Selected {
			continue
		}
		proof := installer.ClassProof{Class: c.Class, Fit: c.unfit == nil, HasLabel: c.HasLabel, IsJudged: next.hasKata}
		if next.hasKata {
			c.Verdict, proof.OnConfig = judge.JudgeConfig(&c.NodeClass, c.Verdict, evidence)
		}
		proof.Refuted, proof.Certain = c.Verdict.Refuted, c.Verdict.Certain
		proof.WasProven = c.Verdict.Proof.WasProven()
		proof.ProvenConfig, proof.FailedConfig = c.Verdict.Proof.Proven.Config, c.Verdict.Proof.Failed.Config
		proofs = append(proofs, proof)
	}
	return proofs
}

// Contest says which label another controller keeps setting on the node, or is nil. The role comes first.
func (d *Decision) Contest() cause.Cause {
	at := slices.IndexFunc(d.Classes, func(c Class) bool { return c.Decided.Contested })
	switch {
	case at < 0:
		return nil
	case d.Classes[at].IsMain():
		return readiness.RoleContested
	}
	return labelContested(d.Classes[at].Label)
}
