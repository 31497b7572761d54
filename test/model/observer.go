package model

import (
	"context"
	"maps"
	"reflect"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/facts"
)

var podKind, eventKind = reflect.TypeFor[*corev1.Pod](), reflect.TypeFor[*corev1.Event]()

// observer gives the operator its views of the cluster.
type observer struct{ w *World }

func (o observer) ReadCached(context.Context) (*observe.Objects, error) {
	objects := o.read(o.w.cached)
	objects.Asked.Everywhere = o.w.Watched == ""
	return objects, nil
}

// ReadFresh takes from the cache what the real one does.
func (o observer) ReadFresh(context.Context) (*observe.Objects, error) {
	o.w.noteStages()
	o.w.noteFailures()
	o.w.noteTrial()
	o.w.noteRemovals()
	o.w.noteRebootsAllowed()
	view := maps.Clone(o.w.live)
	configs := reflect.TypeFor[*mcfgv1.MachineConfig]()
	view[podKind], view[eventKind], view[configs] = o.w.cached[podKind], o.w.cached[eventKind], map[string]object{}
	for name, config := range o.w.cached[configs] {
		if !isOurSource(name) {
			view[configs][name] = config
		}
	}
	for name, config := range o.w.live[configs] {
		if isOurSource(name) {
			view[configs][name] = config
		}
	}
	return o.read(view), nil
}

func (o observer) ReadNode(ctx context.Context, name string, options facts.Options) (observe.NodeView, error) {
	if o.w.shared == nil {
		objects, _ := o.ReadCached(ctx)
		o.w.shared = observe.Share(objects, options)
	}
	view := o.w.shared.View()
	view.Asked.Everywhere = o.w.Watched == "" // a story may change that at any time
	for _, kind := range []reflect.Type{nodeKind, reflect.TypeFor[*katav1.KataNode]()} {
		if found := o.w.cached[kind][name]; found != nil {
			view.Add(found)
		}
	}
	for _, kind := range []reflect.Type{podKind, eventKind} {
		for _, each := range o.w.cached[kind] {
			if node, _ := o.w.nodeOf(each); node == name && o.watches(each) {
				view.Add(each)
			}
		}
	}
	return view, nil
}

func (o observer) KataNodeVersion(_ context.Context, name string) (string, error) {
	if kataNode := get[*katav1.KataNode](o.w.live, name); kataNode != nil {
		return kataNode.ResourceVersion, nil
	}
	return "", nil
}

// Wrote is ignored: the real cache may forget a write too, so nothing may rest on it.
func (observer) Wrote(observe.Written) {}

func (o observer) watches(each object) bool {
	_, isPod := each.(*corev1.Pod)
	return !isPod || o.w.Watched == "" || each.GetNamespace() == o.w.Watched || each.GetNamespace() == namespace
}

func (o observer) read(view store) *observe.Objects {
	objects := &observe.Objects{APIs: o.w.APIs, Namespace: namespace}
	for _, kind := range view {
		for _, each := range kind {
			if o.watches(each) {
				objects.Add(each)
			}
		}
	}
	return objects
}

func (o observer) Ask(_ context.Context, objects *observe.Objects, query facts.PodQuery) error {
	objects.ClassedPods = slices.DeleteFunc(objects.ClassedPods, func(pod *corev1.Pod) bool { return query.Covers(pod.Spec.NodeName) })
	for _, pod := range all[*corev1.Pod](o.w.live) {
		if pod.Namespace != namespace && query.Covers(pod.Spec.NodeName) {
			objects.Add(pod)
		}
	}
	pods, budgets := o.w.podsAndBudgets()
	byNode := observe.ByNode(pods)
	for node := range query.Drains.Union(query.NewNodes) {
		objects.SetDrainImpact(node, byNode[node], budgets)
	}
	if query.Budgets {
		objects.HeldDrains = observe.HeldDrains(pods, budgets)
	}
	objects.Asked = objects.Asked.And(query)
	return nil
}
