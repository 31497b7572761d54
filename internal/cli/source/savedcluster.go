package source

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/text"
)

// Cluster infers from the objects what a live cluster would be asked.
// namespace is the operator's, or empty to look for it.
func (s *Saved) Cluster(namespace string) *Cluster {
	cluster := &Cluster{Objects: &observe.Objects{}, Stored: s.stored}
	found := s.findClues()
	cluster.APIs.OpenShift = found.isOpenShift
	cluster.chooseOperator(found.operatorsIn(namespace), cmp.Or(namespace, s.probeNamespace(found.pods)))
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		cluster.Add(s.objects[key])
	}
	cluster.policyUnseen, cluster.SavedVersions = cluster.DisruptionPolicy == nil, cluster.savedVersions()
	cluster.APIs.Layering = len(cluster.OSConfigs) > 0

	if s.unknown != nil {
		cluster.Warnings = append(cluster.Warnings, "The saved cluster has objects of no known kind, which are left out: "+text.List(s.unknown, 3)+".")
	}
	if s.summary != nil {
		cluster.addSummary(s.summary)
		return cluster
	}
	if len(cluster.Pools) > 0 {
		cluster.APIs.MachineConfig, cluster.APIs.OpenShift = true, true
	}
	s.addWorkloads(cluster, found.pods, found.budgets) // an archive has too few pods for that
	return cluster
}

func (c *Cluster) savedVersions() map[string]string {
	versions := map[string]string{}
	for _, config := range c.MachineConfigs {
		versions[config.Name] = config.Annotations[versionAnnotation]
	}
	if layering := c.OwnOSConfig(); layering != nil {
		versions[mco.LayeredImage] = layering.Annotations[versionAnnotation]
	}
	return versions
}

// clues are the saved objects from which more is inferred than the object itself says.
type clues struct {
	deployments []*appsv1.Deployment
	pods        []corev1.Pod
	budgets     []policyv1.PodDisruptionBudget
	isOpenShift bool
}

func (s *Saved) findClues() (found clues) {
	for _, object := range s.objects {
		switch object := object.(type) {
		case *appsv1.Deployment:
			found.deployments = append(found.deployments, object)
		case *corev1.Pod:
			found.pods = append(found.pods, *object)
		case *policyv1.PodDisruptionBudget:
			found.budgets = append(found.budgets, *object)
		case *corev1.Node:
			found.isOpenShift = found.isOpenShift || labels.Set(object.Labels).Has("node.openshift.io/os_id")
		case *configv1.ClusterVersion:
			found.isOpenShift = true
		}
	}
	return found
}

// operatorsIn looks in every namespace if none is given.
func (c clues) operatorsIn(namespace string) (operators []*appsv1.Deployment) {
	for _, deployment := range c.deployments {
		isOperator := labels.SelectorFromSet(operatorLabels).Matches(labels.Set(deployment.Labels))
		if isOperator && (namespace == "" || namespace == deployment.Namespace) {
			operators = append(operators, deployment)
		}
	}
	return operators
}

func (s *Saved) probeNamespace(pods []corev1.Pod) string {
	if s.summary != nil {
		return s.summary.Namespace
	}
	for i := range pods {
		if managed.IsOurs(&pods[i]) {
			return pods[i].Namespace
		}
	}
	return ""
}

func (c *Cluster) addSummary(summary *Summary) {
	c.APIs.MachineConfig, c.APIs.OpenShift, c.APIs.NodeConfig = summary.MachineConfig, summary.OpenShift, summary.NodeConfig
	c.APIs.Layering = c.APIs.Layering || summary.Layering
	c.MissingCRDs = summary.MissingCRDs
	// Only an archive says that what it lacks did not exist.
	c.Searched = true
	for _, gap := range summary.MissingObjects {
		c.Searched = c.Searched && !strings.HasPrefix(gap, "Deployment ")
		c.Warnings = append(c.Warnings, "The archive lacks "+gap)
	}
}

// addWorkloads works out what a drain would evict, and warns if pods may be missing.
func (s *Saved) addWorkloads(cluster *Cluster, pods []corev1.Pod, budgets []policyv1.PodDisruptionBudget) {
	for node, pods := range observe.ByNode(pods) {
		cluster.SetDrainImpact(node, pods, budgets)
	}
	if pods != nil {
		cluster.Evictable = observe.Evictable{}
	}
	for i := range pods {
		cluster.Evictable.Add(&pods[i])
	}
	switch {
	case pods == nil && len(cluster.KataConfigs) > 0 && len(cluster.Nodes) > 0:
		cluster.Warnings = append(cluster.Warnings,
			"The saved cluster holds no pods, so probes and Kata pods go unseen. To add them: oc get pods -A -o yaml")
	case s.fromFolder:
		cluster.Warnings = append(cluster.Warnings,
			"A must-gather holds the pods of few namespaces, so workloads, Kata pods and PodDisruptionBudgets may go unseen.")
	}
}

// HiddenHazards names the kinds that a saved cluster lacks although the pool worker
// shows signs of them, and in which a hazard would be found.
func (c *Cluster) HiddenHazards() (kinds []string) {
	worker := c.Pool(mco.Worker)
	if worker == nil {
		return nil
	}
	renders := func(prefix string) bool {
		return slices.ContainsFunc(worker.Spec.Configuration.Source, func(source corev1.ObjectReference) bool { return strings.HasPrefix(source.Name, prefix) })
	}
	if len(c.KubeletConfigs) == 0 && !c.APIs.KubeletConfig && renders("99-worker-generated-kubelet") {
		kinds = append(kinds, "kubeletconfigs")
	}
	if len(c.MachineConfigs) == 0 && renders("50-nto-") {
		kinds = append(kinds, "machineconfigs")
	}
	return kinds
}

// CheckComplete refuses a cluster that shows signs of a kind that was left out,
// as the planner would take that kind for deleted.
func (c *Cluster) CheckComplete() error {
	snapshot := c.Objects.Snapshot(&katav1.KataConfig{}, facts.Options{})
	anyNode := func(test func(facts.Node) bool) bool { return slices.ContainsFunc(snapshot.Nodes, test) }
	hasKata := slices.ContainsFunc(snapshot.Pools, func(pool mco.Pool) bool {
		return slices.ContainsFunc(pool.Sources, func(name string) bool { return strings.HasPrefix(name, katav1.ExtensionConfigName) })
	})
	selected := anyNode(func(n facts.Node) bool { return n.HasProbeLabel() })

	var missing []string
	for kind, lacks := range map[string]bool{
		"nodes":              len(c.Nodes) == 0,
		"machineconfigpools": len(c.Pools) == 0 && anyNode(func(n facts.Node) bool { return strings.HasPrefix(n.Machine.Current, "rendered-") }),
		"machineconfigs":     len(c.MachineConfigs) == 0 && hasKata,
		"kataconfigs":        len(c.KataConfigs) == 0 && selected,
		"katanodes":          len(c.KataNodes) == 0 && selected,
	} {
		if lacks {
			missing = append(missing, kind)
		}
	}
	if missing == nil {
		return nil
	}
	slices.Sort(missing)
	return errors.New("the saved cluster is incomplete; save all of it with \"oc kata gather\", or add: oc get " + strings.Join(missing, ",") + " -o yaml")
}
