package observe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/katagate/katagate/internal/plan/facts"
)

const (
	// heldPodsMaxAge is how long one answer serves all nodes.
	heldPodsMaxAge = 20 * time.Second
	// namespacePodsMaxAge catches a pod that has started without changing its budget's status.
	namespacePodsMaxAge = 5 * time.Minute
)

// heldPods is the pods that a PodDisruptionBudget would not let go. A list of one node's
// pods can make the API server read every pod, so this starts from the budgets instead.
type heldPods struct {
	// refreshing guards all but answer.
	refreshing  sync.Mutex
	blockers    []blocker
	byNamespace map[string]namespacePods

	answer atomic.Pointer[sharedAnswer]
}

// sharedAnswer shares an error too, or each node would repeat a request that fails.
type sharedAnswer struct {
	at time.Time
	// drains has only the nodes with such a pod. It must not be modified.
	drains map[string]*facts.DrainImpact
	err    error
}

// namespacePods stays true until a budget of the namespace has a version other than these.
type namespacePods struct {
	readAt   time.Time
	versions sets.Set[string]
	pods     []corev1.Pod
}

// drainsNow gives the last answer while another pass reads the next, so that no role waits behind
// these lists. Before the first answer, no drain is known to be held.
func (h *heldPods) drainsNow(ctx context.Context, live client.Reader) (map[string]*facts.DrainImpact, error) {
	if h.refreshing.TryLock() {
		defer h.refreshing.Unlock()
		h.renew(ctx, live)
	}
	last := h.answer.Load()
	if last == nil {
		return nil, nil
	}
	return last.drains, last.err
}

// awaitDrains waits for an answer that is fresh.
func (h *heldPods) awaitDrains(ctx context.Context, live client.Reader) (map[string]*facts.DrainImpact, error) {
	h.refreshing.Lock()
	defer h.refreshing.Unlock()
	h.renew(ctx, live)
	last := h.answer.Load()
	return last.drains, last.err
}

func (h *heldPods) renew(ctx context.Context, live client.Reader) {
	last := h.answer.Load()
	if last != nil && time.Since(last.at) < heldPodsMaxAge {
		return
	}
	drains, err := h.refresh(ctx, live)
	h.answer.Store(&sharedAnswer{time.Now(), drains, err})
}

func (h *heldPods) refresh(ctx context.Context, live client.Reader) (map[string]*facts.DrainImpact, error) {
	var list policyv1.PodDisruptionBudgetList
	if err := live.List(ctx, &list); err != nil {
		return nil, err
	}
	blockers := blockersAmong(list.Items)
	ofNamespace := map[string][]blocker{}
	for _, budget := range blockers {
		ofNamespace[budget.namespace] = append(ofNamespace[budget.namespace], budget)
	}

	byNamespace := make(map[string]namespacePods, len(ofNamespace))
	var pods []corev1.Pod
	for _, namespace := range slices.Sorted(maps.Keys(ofNamespace)) {
		known, err := h.byNamespace[namespace].refreshed(ctx, live, ofNamespace[namespace])
		if err != nil {
			return nil, err
		}
		byNamespace[namespace], pods = known, append(pods, known.pods...)
	}

	h.blockers, h.byNamespace = blockers, byNamespace
	return heldDrains(pods, blockers), nil
}

// refreshed makes one list at most, however many budgets the namespace has: the
// API server reads the whole namespace for each.
func (known namespacePods) refreshed(ctx context.Context, live client.Reader, blockers []blocker) (namespacePods, error) {
	next := namespacePods{readAt: time.Now(), versions: sets.New[string]()}
	for _, budget := range blockers {
		next.versions.Insert(budget.version)
	}
	if known.versions.IsSuperset(next.versions) && time.Since(known.readAt) < namespacePodsMaxAge {
		return known, nil
	}
	source := Source{List: &corev1.PodList{}, Namespace: blockers[0].namespace, Fields: unfinished(), Untrimmed: true}
	if len(blockers) == 1 {
		source.Labels = blockers[0].selector
	}
	err := source.readPages(ctx, live, func(object runtime.Object) {
		pod := object.(*corev1.Pod)
		if isDrained(pod) && slices.ContainsFunc(blockers, func(budget blocker) bool { return budget.holds(pod) }) {
			next.pods = append(next.pods, asEvicted(pod))
		}
	})
	return next, err
}
