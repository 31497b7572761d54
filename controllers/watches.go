package controllers

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/katagate/katagate/internal/observe"
)

// Events gather before one pass answers them all. A pass costs in proportion to
// the nodes, so on a large cluster they gather for longer.
const (
	minCoalesce     = 200 * time.Millisecond
	coalescePerNode = 500 * time.Microsecond
)

type queue = workqueue.TypedRateLimitingInterface[Request]

type wakeUp struct {
	request Request
	after   time.Duration
}

// watch starts a pass whenever anything that a snapshot is made of changes.
func (r *Reconciler) watch(mgr manager.Manager, cache *observe.Cache) error {
	wakeUps := make(chan event.TypedGenericEvent[wakeUp])
	r.Wake = func(ctx context.Context, req Request, after time.Duration) {
		select {
		case wakeUps <- event.TypedGenericEvent[wakeUp]{Object: wakeUp{req, after}}:
		case <-ctx.Done():
		}
	}
	watches := []source.TypedSource[Request]{source.TypedChannel(wakeUps, handler.TypedFuncs[wakeUp, Request]{
		GenericFunc: func(_ context.Context, e event.TypedGenericEvent[wakeUp], q queue) {
			q.AddAfter(e.Object.request, e.Object.after)
		},
	})}

	var nodes atomic.Int64
	changed := func(object client.Object, growth int64, q queue) {
		if is[*corev1.Node](object) {
			nodes.Add(growth)
		}
		q.AddAfter(CachedPass, max(minCoalesce, time.Duration(nodes.Load())*coalescePerNode))
	}
	onChange := handler.TypedFuncs[client.Object, Request]{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { changed(e.Object, 1, q) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { changed(e.Object, -1, q) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			if !isHeartbeat(e) {
				changed(e.ObjectNew, 0, q)
			}
		},
	}
	for _, informer := range cache.Informers {
		watches = append(watches, &source.TypedInformer[client.Object, Request]{Informer: informer, Handler: onChange})
	}

	c, err := controller.NewTyped("kataconfig", mgr, controller.TypedOptions[Request]{
		Reconciler:     r,
		RateLimiter:    workqueue.NewTypedItemExponentialFailureRateLimiter[Request](250*time.Millisecond, 30*time.Second),
		LogConstructor: func(*Request) logr.Logger { return mgr.GetLogger() },
		// A request that hangs must not stop every later pass.
		ReconciliationTimeout: 5 * time.Minute,
	})
	if err != nil {
		return err
	}
	for _, watch := range watches {
		if err := c.Watch(watch); err != nil {
			return err
		}
	}
	return nil
}

// isHeartbeat reports whether nothing that is left of a trimmed Node changed.
func isHeartbeat(e event.UpdateEvent) bool {
	before, isNode := e.ObjectOld.(*corev1.Node)
	if !isNode {
		return false
	}
	after := *e.ObjectNew.(*corev1.Node)
	after.ResourceVersion = before.ResourceVersion
	return reflect.DeepEqual(before, &after)
}
