package lifecycle

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/readiness"
)

// remember is the memory that the Node should have.
func (d Decider) remember(n subject, next *step, probed bool) memory.Node {
	remembered := memory.Node{
		Selection:    selection(n, next, probed),
		DeselectedAt: next.removal.deselectedAt, RemovalStartedAt: next.removal.startedAt,
		RolledBackFor: next.rolledBackFor, InstalledFor: installedFor(n, next),
		HeldByPods: isHeldByPods(n, next),
	}
	for i := range n.classes {
		class := rememberClass(n, next, &n.classes[i], probed)
		if class != (memory.Class{}) {
			class.Label, class.Handler = n.classes[i].Label, n.classes[i].Handler
			remembered.Classes = append(remembered.Classes, class)
		}
	}
	if next.phase == "" {
		return memory.Node{Classes: remembered.Classes}
	}
	return remembered
}

func selection(n subject, next *step, probed bool) memory.Selection {
	switch {
	case next.probed && !probed && n.Memory.Selection == "":
		return "" // it goes with the probe's label, which saves a write
	case n.wanted && !next.phase.Leaving():
		return memory.Selected
	}
	return memory.Leaving
}

// installedFor outlasts the class, so that the node is then not taken for a broken one.
func installedFor(n subject, next *step) string {
	switch {
	case next.phase == "" || (n.followed == n.main && n.main.unfit == nil && n.Report != nil):
		return ""
	case n.followed != n.main && n.followed.LastReport != nil:
		return n.followed.Name
	}
	return n.Memory.InstalledFor
}

func isHeldByPods(n subject, next *step) bool {
	if !n.PodsKnown && !n.HasPodsInTheWay() && next.phase.Leaving() {
		return n.Memory.HeldByPods && next.askPods
	}
	_, holdsNode := next.cause.(kataPodsRunning)
	return holdsNode || slices.ContainsFunc(n.classes, func(c Class) bool { return c.Phase.Leaving() && len(facts.InTheWay(c.Pods)) > 0 })
}

func rememberClass(n subject, next *step, c *Class, probed bool) memory.Class {
	class := memory.Class{Withdrawals: c.Decided.Withdrawals}
	if !c.listed || next.phase == "" {
		return class
	}
	class.Selected = c.Selected && !c.IsMain() && probed
	class.WasLost = c.WasLost() || (c.Memory.WasLost && next.phase.Leaving()) // a node that leaves is not proven again
	isOfThisMachine := c.Report() != nil || c.Memory.Unfit != ""              // a KataNode may outlive a machine of the same name
	if c.Selected && c.unfit != nil && isOfThisMachine {
		class.Unfit = c.unfit.Words().Reason
	}
	keepsKata := n.state.Progress == installer.Installed || n.state.Foreign != nil || n.HasPoolLabel()
	switch {
	case c.Verdict.Outcome != readiness.NotJudged:
		class.Proof = c.Verdict.Proof
	case keepsKata && c.Selected: // a node on its way out may yet be selected again
		class.Proof = c.Verdict.Proof
		if !class.Awaited.RanOut { // or a relabelling would lift the halt
			class.Awaited = memory.Awaited{}
		}
	}
	return class
}

// Followed is the class that the node's phase follows.
func (d *Decision) Followed() *Class { return &d.Classes[d.followed] }

// Main is the class whose label is the role.
func (d *Decision) Main() *Class { return &d.Classes[0] }

// Additional is each class but the main one.
func (d *Decision) Additional() []Class { return d.Classes[1:] }

// GainsALabel reports whether the role or a class's label is to be given.
func (d *Decision) GainsALabel() bool {
	return slices.ContainsFunc(d.Classes, func(c Class) bool { return c.GainsLabel() })
}

// ChangesNode reports whether WriteNode may change the Node.
func (d *Decision) ChangesNode() bool {
	n := d.Node
	for i := range d.Classes {
		class := &d.Classes[i]
		if class.Decided.Present != class.HasLabel || n.Labels[class.Label] != "" {
			return true
		}
	}
	sameProbe := d.Probed == n.HasProbeLabel() && n.Labels[katav1.SelectedLabel] == "" && n.Labels[katav1.DistributionLabel] == d.distribution()
	return !sameProbe || n.Outdated || !d.Memory.Equal(&n.Memory)
}

func (d *Decision) distribution() string {
	if d.Probed {
		return d.Node.Distribution
	}
	return ""
}

// WriteNode edits a Node's metadata, whose maps must not be nil.
func (d *Decision) WriteNode(node *metav1.ObjectMeta) {
	setLabel(node, katav1.SelectedLabel, d.Probed)
	delete(node.Labels, katav1.DistributionLabel)
	if d.distribution() != "" {
		node.Labels[katav1.DistributionLabel] = d.distribution()
	}
	for i := range d.Classes {
		class := &d.Classes[i]
		// Another controller that keeps setting the label would keep setting its value too.
		isTolerated := class.Decided.Present && class.Decided.Contested
		if !isTolerated {
			setLabel(node, class.Label, class.Decided.Present)
		}
	}
	stored := d.Node.OnNode
	stored.Memory = d.Memory
	stored.Write(node.Annotations)
}

func setLabel(node *metav1.ObjectMeta, key string, present bool) {
	delete(node.Labels, key)
	if present {
		node.Labels[key] = ""
	}
}
