package observe

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan"
)

// Snapshot is how the objects look to the planner, with a KataConfig in force.
func (o *Objects) Snapshot(config *katav1.KataConfig, options plan.Options) *plan.Snapshot {
	class := config.Spec.WithDefaults().RuntimeClass
	snapshot := &plan.Snapshot{
		Config:        config,
		Options:       options,
		APIs:          o.APIs,
		ProbeProblem:  o.probeProblem(),
		KataPods:      o.KataPods(class),
		PartlyWatched: o.PartlyWatched,
		Asked:         o.Asked,
	}
	o.addNodes(snapshot)
	o.addMachineConfigs(snapshot)
	for _, live := range o.RuntimeClasses {
		if live.Name == class.Name {
			snapshot.RuntimeClassOwner = operands.OtherOwner(live, config)
		}
	}
	return snapshot
}

func (o *Objects) addNodes(snapshot *plan.Snapshot) {
	sorted := slices.Clone(o.Nodes)
	slices.SortFunc(sorted, byName)
	snapshot.Nodes = make([]plan.Node, len(sorted))
	nodes := make(map[string]*plan.Node, len(sorted))
	for i, node := range sorted {
		snapshot.Nodes[i] = readNode(node)
		nodes[node.Name] = &snapshot.Nodes[i]
	}
	for _, kataNode := range o.KataNodes {
		if node := nodes[kataNode.Name]; node != nil {
			node.Record, node.Report = &kataNode.Status.NodeRecord, kataNode.Status.Probe
		} else {
			snapshot.OrphanedRecords = append(snapshot.OrphanedRecords, kataNode.Name)
		}
	}
	for _, pod := range o.OwnPods {
		if node := nodes[nodeOf(pod)]; node != nil && pod.DeletionTimestamp.IsZero() {
			addOwnPod(node, pod)
		}
	}
}

func byName[T interface{ GetName() string }](a, b T) int {
	return cmp.Compare(a.GetName(), b.GetName())
}
