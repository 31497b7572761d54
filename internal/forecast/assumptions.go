package forecast

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/text"
)

// assumptions lists what the forecast cannot know.
func (w *world) assumptions() []string {
	reboots := slices.Concat(w.out.Waves...)
	all := []string{
		about(w.assumedFit, "Whether there is virtualization on %s. The probe looks first, and a node without it is skipped with no reboot. "+
			"To find out, apply with spec.rollout.paused: true and plan again."),
		about(w.assumedProven, "Whether the runtime works on %s. A node has the role only if its probe passes."),
		about(w.assumedClasses, "Which nodes have the hardware and the files for %s. "+
			"Only a node's own Kata configuration tells, and a node that lacks them gets no label."),
		w.aboutSettings(),
		about(w.assumedUpdated, "When the MCO finishes its other update of %s. Those reboots are not listed."),
		about(w.stalledNodes(), "Whether the update of %s ever ends. It is stalled now; see: oc kata status"),
		w.aboutTuning(),
		w.aboutOutcomes(reboots),
		aboutOrder(reboots),
	}
	return slices.DeleteFunc(all, func(assumption string) bool { return assumption == "" })
}

// about is empty if there are no names.
func about(names sets.Set[string], format string) string {
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(format, text.List(sets.List(names), 3))
}

func (w *world) aboutSettings() string {
	hasToldItsFile := func(n facts.Node) bool { return n.Report != nil && n.Report.Kata.ConfigFile != "" }
	if w.out.Settings == nil || len(w.out.Settings.Files) == 0 || slices.ContainsFunc(w.start.Nodes, hasToldItsFile) {
		return ""
	}
	return "Where the nodes will keep Kata's configuration. If not in the usual place, the settings move, and " +
		"the first node reboots once more before it gets the role."
}

func (w *world) stalledNodes() sets.Set[string] {
	stalled := sets.New[string]()
	for _, n := range w.start.Nodes {
		if n.Machine.Updating() && w.startStatus.Record(&n).Reason == katav1.ReasonStalled {
			stalled.Insert(n.Name)
		}
	}
	return stalled
}

func (w *world) aboutTuning() string {
	poolGoes := w.start.Pools.Get(katav1.PoolName) != nil && w.Pools.Get(katav1.PoolName) == nil
	if !poolGoes || !w.last.Intent.Accepts(katav1.HazardTunedWorkers) {
		return ""
	}
	return "Whether the Node Tuning Operator gives worker its tuning back once kata-oc is gone. Every worker would then reboot."
}

func (w *world) aboutOutcomes(reboots []Reboot) string {
	const ofInstalls = "Whether each node drains, installs the extension and is then proven. "
	maxFailures := w.Config.Spec.Rollout.MaxFailures
	switch {
	case len(reboots) == 0:
		return ""
	case !slices.ContainsFunc(reboots, func(r Reboot) bool { return r.Purpose == Install }):
		return "Whether each node drains and comes back."
	case maxFailures > 0:
		return ofInstalls + fmt.Sprintf("Installs halt once the failed nodes are more than %d.", maxFailures)
	}
	return ofInstalls + "The first failure halts the installs."
}

func aboutOrder(reboots []Reboot) string {
	if !slices.ContainsFunc(reboots, isOfWholePool) {
		return ""
	}
	return "The order in which the MCO takes the nodes of a pool that changes as a whole."
}

func isOfWholePool(r Reboot) bool {
	isInPlace := r.Pool != katav1.PoolName && (r.Pool != mco.Worker || r.Purpose == Install)
	return isInPlace || r.Purpose == Reconfigure || r.Purpose == Update || r.Purpose == Untune
}
