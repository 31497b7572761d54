package forecast

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/text"
)

// LeftOut is nodes that the change is for, and that are in no wave because something
// holds them that the forecast cannot end. They reboot once it no longer does.
type LeftOut struct {
	// Why is a few words, such as "cordoned".
	Why   string   `json:"why"`
	Nodes []string `json:"nodes"`
}

func (w *world) noteLeftOut() {
	f, pools, mayBeUnfit := &w.out, w.survey(), w.heldAndUnprobed()
	for i := range w.Nodes {
		n := &w.Nodes[i]
		why := w.whyLeftOut(n, pools.of[n])
		if why == "" && len(mayBeUnfit) > 0 && w.status.Record(n).Reason == katav1.ReasonWaitingForStage {
			why = "behind " + text.List(mayBeUnfit, 3) + ", which the probe may yet find ineligible"
		}
		if why == "" {
			continue
		}
		at := slices.IndexFunc(f.LeftOut, func(group LeftOut) bool { return group.Why == why })
		if at < 0 {
			at, f.LeftOut = len(f.LeftOut), append(f.LeftOut, LeftOut{Why: why})
		}
		f.LeftOut[at].Nodes = append(f.LeftOut[at].Nodes, n.Name)
	}
}

// heldAndUnprobed names the nodes that hold later stages only if they can run Kata, as the forecast assumes.
func (w *world) heldAndUnprobed() (names []string) {
	for i := range w.Nodes {
		n := &w.Nodes[i]
		record := w.status.Record(n)
		if w.assumedFit.Has(n.Name) && record.Phase == katav1.PhaseWaitingToInstall && record.Reason != katav1.ReasonWaitingForStage {
			names = append(names, n.Name)
		}
	}
	return names
}

// noteWhoMayPass warns of later stages in other pools. A hold on one pool keeps them waiting only through nodes that may be unfit.
func (w *world) noteWhoMayPass() {
	mayBeUnfit := w.heldAndUnprobed()
	if len(mayBeUnfit) == 0 || w.out.MayStartEarlier != nil {
		return
	}
	held, heldPools := sets.New(mayBeUnfit...), sets.New[string]()
	for i := range w.words.Nodes {
		if n := &w.words.Nodes[i]; held.Has(n.Node.Name) {
			heldPools.Insert(n.State.Joins)
		}
	}
	var later []string
	for i := range w.words.Nodes {
		if n := &w.words.Nodes[i]; n.Record.Reason == katav1.ReasonWaitingForStage && !heldPools.Has(n.State.Joins) {
			later = append(later, n.Node.Name)
		}
	}
	if len(later) == 0 {
		return
	}
	w.out.MayStartEarlier = later
	w.out.Warnings = append(w.out.Warnings, fmt.Sprintf("If the probe finds %s ineligible, %s may start without waiting for the hold before wave %d.",
		text.List(mayBeUnfit, 3), text.List(later, 3), len(w.out.Waves)+1))
}

// whyLeftOut is empty for a node that is done, or whose wait the KataConfig's conditions explain.
func (w *world) whyLeftOut(n *facts.Node, p *pool) string {
	if p == nil || n.Machine.Degraded || !n.Machine.Managed() {
		return ""
	}
	isBehind := w.purpose(n.Machine.Current, p.Target) != ""
	phase := w.status.Record(n).Phase
	awaitsItsTurn := phase == katav1.PhaseWaitingToInstall || phase == katav1.PhaseWaitingToUninstall
	switch {
	case n.Machine.Unavailable != "" && (isBehind || (awaitsItsTurn && w.Memory.Installer == katav1.InstallerMachineConfig)):
		return string(n.Machine.Unavailable)
	case p.RenderError != "" && len(w.givenParts(p.Pool)) > 0:
		return "in the pool " + p.Name + ", which fails to render"
	case !isBehind:
		return ""
	case p.Paused && p.Name != katav1.PoolName:
		return "in the paused pool " + p.Name
	case p.Blocked(p.load):
		return "behind unavailable nodes of " + p.Name
	}
	return ""
}
