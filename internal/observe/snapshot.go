package observe

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	nodev1 "k8s.io/api/node/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/identity"
	"github.com/katagate/katagate/internal/plan/status"
)

// Snapshot is how the objects look to the deciders, with a KataConfig as the active one.
func (o *Objects) Snapshot(config *katav1.KataConfig, options facts.Options) *facts.Snapshot {
	pods := o.KataPods(config.Spec.WithDefaults())
	return &facts.Snapshot{
		Cluster: o.Cluster(config, options), Nodes: o.nodes(pods), KataPods: pods,
		AllPodsKnown: o.Asked.Everywhere, BudgetsKnown: o.Asked.Budgets,
	}
}

// Cluster is the part of a snapshot that belongs to no node.
func (o *Objects) Cluster(config *katav1.KataConfig, options facts.Options) facts.Cluster {
	cluster := facts.Cluster{
		Config: &katav1.KataConfig{TypeMeta: config.TypeMeta, ObjectMeta: config.ObjectMeta, Spec: config.Spec, Slips: config.Slips},
		Memory: memory.ReadConfig(config), LosesCRD: o.LosesCRD, Options: options, APIs: o.APIs,
	}
	o.addOtherConfigs(&cluster)
	o.addMachineConfigs(&cluster)
	cluster.KubeletConfigs = o.kubeletConfigs()
	cluster.LatencyProfile = o.LatencyProfile()
	main := config.Spec.WithDefaults().RuntimeClass.Name
	for _, class := range slices.SortedFunc(slices.Values(o.RuntimeClasses), byName) {
		if class.Name != main {
			cluster.Classes = append(cluster.Classes, readClass(class))
			continue
		}
		cluster.RuntimeClassOwner = otherOwner(class)
		// The old operator names its class in the status, which is all that is left to go by after a switch back to it.
		if cluster.RuntimeClassOwner == unknownOwner && slices.Contains(config.Status.RuntimeClasses, main) {
			cluster.RuntimeClassOwner = ""
		}
		if cluster.RuntimeClassOwner == "" {
			cluster.ClassHandler = class.Handler
		}
	}
	var probes []*appsv1.DaemonSet
	for _, workload := range o.Workloads {
		if daemonSet, ok := workload.(*appsv1.DaemonSet); ok && strings.HasPrefix(daemonSet.Name, operands.ProbeName) {
			probes = append(probes, daemonSet)
		}
	}
	cluster.HasProbes, cluster.ProbeProblem = len(probes) > 0, o.probeProblem(probes)
	return cluster
}

// RuntimeClass returns a class, or nil.
func (o *Objects) RuntimeClass(name string) *nodev1.RuntimeClass {
	for _, class := range o.RuntimeClasses {
		if class.Name == name {
			return class
		}
	}
	return nil
}

// NodeStatuses has the status of each KataNode, by name.
func (o *Objects) NodeStatuses() map[string]*katav1.KataNodeStatus {
	statuses := make(map[string]*katav1.KataNodeStatus, len(o.KataNodes))
	for _, kataNode := range o.KataNodes {
		statuses[kataNode.Name] = &kataNode.Status
	}
	return statuses
}

// LastStatus is for the code that writes the next.
func (o *Objects) LastStatus(config *katav1.KataConfig) *status.Last {
	return &status.Last{Config: config.Status, Nodes: o.NodeStatuses()}
}

func (o *Objects) nodes(pods []facts.KataPod) []facts.Node {
	sorted := slices.Clone(o.Nodes)
	slices.SortFunc(sorted, byName)
	all, named := make([]facts.Node, len(sorted)), make(map[string]*facts.Node, len(sorted))
	statuses := o.NodeStatuses()
	for i, node := range sorted {
		all[i] = readNode(node, statuses[node.Name])
		all[i].Drain, all[i].DrainBlocks = o.Drains[node.Name], o.drainBlocks(node.Name)
		all[i].PodsKnown, named[node.Name] = o.Asked.Covers(node.Name), &all[i]
	}
	for _, pod := range o.OwnPods {
		if node := named[NodeOf(pod)]; node != nil {
			o.addOwnPod(node, pod)
		}
	}
	for _, pod := range pods {
		if node := named[pod.Node]; node != nil {
			node.KataPods = append(node.KataPods, pod)
		}
	}
	return all
}

func byName[T interface{ GetName() string }](a, b T) int {
	return cmp.Compare(a.GetName(), b.GetName())
}

// addOtherConfigs lists them in the order in which they would take over.
func (o *Objects) addOtherConfigs(cluster *facts.Cluster) {
	for _, other := range slices.SortedFunc(slices.Values(o.KataConfigs), identity.ByAge) {
		if other.Name == cluster.Config.Name || !other.DeletionTimestamp.IsZero() {
			continue
		}
		if len(cluster.OtherConfigs) == 0 {
			cluster.CanHandOver = other.Spec.Installer != katav1.InstallerExternal
		}
		cluster.OtherConfigs = append(cluster.OtherConfigs, other.Name)
	}
}
