package machineconfig

import (
	"slices"

	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/intent"
)

// A forecast repeats the waves of an update without asking the planner, until one has a decisive node.

func (f fleet) decisiveNodes() (nodes []string) {
	if f.gate.update.Target == "" {
		return nil
	}
	hasRoomForMore := f.updateLimit() > 1
	// Removals take whatever room a one-node trial leaves.
	takesTurns := hasRoomForMore && f.gate.triesOneFirst() && slices.ContainsFunc(f.ours.members, isDeselected)
	for _, m := range f.ours.members {
		if takesTurns || f.keepsRemovedClass(m) || (hasRoomForMore && f.mayMakeRoom(m)) {
			nodes = append(nodes, m.Node.Name)
		}
	}
	return nodes
}

// keepsRemovedClass is true for a node whose drain could end that class, and so bring a further update.
func (f fleet) keepsRemovedClass(m *installer.Member) bool {
	return slices.ContainsFunc(f.Intent.Additional(), func(class intent.Class) bool { return class.Leaving && f.mayRunPodsOf(m, class) })
}

// mayMakeRoom is true for a node whose proof would end the one-node trial, and for one that awaits no proof as it is leaving.
func (f fleet) mayMakeRoom(m *installer.Member) bool {
	isUntried := func(proof installer.ClassProof) bool {
		return proof.Fit && !slices.Contains(f.gate.update.Proven, proof.Label)
	}
	return isDeselected(m) || (f.gate.triesOneFirst() && slices.ContainsFunc(m.Proofs, isUntried))
}

func isDeselected(m *installer.Member) bool { return !m.Wanted }
