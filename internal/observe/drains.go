package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/facts"
)

// AskAllDrains is for a plan. It reads only the pods that can matter to one: those
// that a budget would not let go, and those of nodes that have just joined.
func (c Cluster) AskAllDrains(ctx context.Context, objects *Objects, now time.Time) error {
	var held heldPods
	drains, err := held.refresh(ctx, c.Live)
	if err != nil {
		return err
	}
	objects.Drains = drains
	joined := sets.New[string]()
	for _, node := range objects.Nodes {
		if now.Sub(node.CreationTimestamp.Time) < facts.NewFor && !metav1.HasLabel(node.ObjectMeta, katav1.EnrolledLabel) {
			joined.Insert(node.Name)
		}
	}
	return c.askNewNodes(ctx, objects, joined, held.blockers)
}

// askNewNodes finds out what a drain would meet on some nodes. A reboot rests on a node being
// empty, so only that answer must be confirmed by a list that may not lag.
func (c Cluster) askNewNodes(ctx context.Context, objects *Objects, nodes sets.Set[string], blockers []blocker) error {
	onNode, err := c.readDrained(ctx, facts.PodQuery{Nodes: nodes, MayLag: true})
	if err != nil {
		return err
	}
	confirmed, err := c.readDrained(ctx, facts.PodQuery{Nodes: nodes.Difference(sets.KeySet(onNode))})
	if err != nil {
		return err
	}
	maps.Copy(onNode, confirmed)
	for node := range nodes {
		objects.setDrain(node, drainImpact(onNode[node], blockers))
	}
	return nil
}

// readDrained has an entry for each of the query's nodes whose drain would evict a pod.
func (c Cluster) readDrained(ctx context.Context, query facts.PodQuery) (map[string][]corev1.Pod, error) {
	onNode := map[string][]corev1.Pod{}
	allPods := Source{List: &corev1.PodList{}, Fields: unfinished(), Untrimmed: true}
	err := c.readPods(ctx, allPods, query, func(object runtime.Object) {
		pod := object.(*corev1.Pod)
		if query.Nodes.Has(pod.Spec.NodeName) && isDrained(pod) {
			onNode[pod.Spec.NodeName] = append(onNode[pod.Spec.NodeName], asEvicted(pod))
		}
	})
	return onNode, err
}

// asEvicted keeps of a pod what a budget goes by.
func asEvicted(pod *corev1.Pod) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, DeletionTimestamp: pod.DeletionTimestamp},
		Spec:       corev1.PodSpec{NodeName: pod.Spec.NodeName},
		Status:     corev1.PodStatus{Phase: pod.Status.Phase},
	}
}

// askDrains takes what holds these nodes' drains from the answer that all nodes share.
func (c Cluster) askDrains(ctx context.Context, objects *Objects, nodes sets.Set[string]) error {
	if len(nodes) == 0 {
		return nil
	}
	drains, err := c.Cache.held.drainsNow(ctx, c.Live)
	if err != nil {
		return err
	}
	for node := range nodes {
		objects.setDrain(node, cmp.Or(drains[node], &facts.DrainImpact{}))
	}
	return nil
}

// askBudgets only puts nodes in order, so a rollout goes on without the answer.
func (c Cluster) askBudgets(ctx context.Context, objects *Objects) {
	held, err := c.Cache.held.awaitDrains(ctx, c.Live)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not find out which drains a PodDisruptionBudget would hold")
	}
	objects.HeldDrains = held
}

func (o *Objects) drainBlocks(node string) []facts.DrainBlock {
	impact := cmp.Or(o.Drains[node], o.HeldDrains[node])
	if impact == nil {
		return nil
	}
	return impact.Blocks
}

// HeldDrains has the nodes whose drain one of the budgets would hold.
func HeldDrains(pods []corev1.Pod, budgets []policyv1.PodDisruptionBudget) map[string]*facts.DrainImpact {
	return heldDrains(pods, blockersAmong(budgets))
}

func heldDrains(pods []corev1.Pod, blockers []blocker) map[string]*facts.DrainImpact {
	held := map[string]*facts.DrainImpact{}
	for node, onNode := range ByNode(pods) {
		impact := drainImpact(onNode, blockers)
		if len(impact.Blocks) > 0 {
			held[node] = impact
		}
	}
	return held
}

// ByNode sorts pods by the node that they are bound to.
func ByNode(pods []corev1.Pod) map[string][]corev1.Pod {
	byNode := map[string][]corev1.Pod{}
	for _, pod := range pods {
		byNode[pod.Spec.NodeName] = append(byNode[pod.Spec.NodeName], pod)
	}
	return byNode
}

// blocker is a PodDisruptionBudget that allows no eviction.
type blocker struct {
	namespace, name string
	// version changes with the budget's status, and so whenever one of its pods comes or goes.
	version  string
	selector labels.Selector
}

// blockersAmong gives them in the order of their names.
func blockersAmong(budgets []policyv1.PodDisruptionBudget) (blockers []blocker) {
	for i := range budgets {
		budget := &budgets[i]
		if budget.Status.DisruptionsAllowed > 0 || budget.Spec.Selector == nil {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err == nil { // only a saved file can have a bad one
			blockers = append(blockers, blocker{budget.Namespace, budget.Name, budget.ResourceVersion, selector})
		}
	}
	slices.SortFunc(blockers, func(a, b blocker) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	return blockers
}

// holds knows that the API server evicts a pod that is pending or terminating, whatever the budget.
func (b blocker) holds(pod *corev1.Pod) bool {
	isExempt := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodPending
	return pod.Namespace == b.namespace && !isExempt && b.selector.Matches(labels.Set(pod.Labels))
}

// SetDrainImpact notes what a drain would meet on a node that runs these pods.
func (o *Objects) SetDrainImpact(node string, pods []corev1.Pod, budgets []policyv1.PodDisruptionBudget) {
	o.setDrain(node, drainImpact(pods, blockersAmong(budgets)))
}

func (o *Objects) setDrain(node string, impact *facts.DrainImpact) {
	if o.Drains == nil {
		o.Drains = map[string]*facts.DrainImpact{}
	}
	o.Drains[node] = impact
}

func drainImpact(pods []corev1.Pod, blockers []blocker) *facts.DrainImpact {
	evicted := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return !isDrained(&pod) })
	impact := &facts.DrainImpact{Evicted: len(evicted)}
	for _, budget := range blockers {
		block := facts.DrainBlock{Namespace: budget.namespace, Budget: budget.name}
		for i := range evicted {
			if budget.holds(&evicted[i]) {
				block.Pods = append(block.Pods, evicted[i].Name)
			}
		}
		if len(block.Pods) > 0 {
			slices.Sort(block.Pods)
			impact.Blocks = append(impact.Blocks, block)
		}
	}
	return impact
}

func isDrained(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	belongsToNode := (owner != nil && owner.Kind == "DaemonSet") || metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey)
	return !isFinished(pod) && !belongsToNode
}
