package model

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/internal/observe"
)

// This file plays the operator's work queues. It is never run unasked, so a missed
// wake-up shows as a hang.

const rolloutQueue = string(controllers.FreshPass)

var passes = []controllers.Request{controllers.OperandsPass, controllers.CachedPass, controllers.FreshPass, controllers.StatusPass}

func book[Key comparable](queue map[Key]time.Time, key Key, at time.Time) {
	if booked, ok := queue[key]; !ok || at.Before(booked) {
		queue[key] = at
	}
}

// wake takes the moment for which events gather for no time at all.
func (w *World) wake(request controllers.Request, _ time.Duration) { book(w.due, request, w.now()) }

// notify tells the operator of one change to its cache.
func (w *World) notify(before, after object) {
	if !(observer{w}).watches(cmp.Or(after, before)) {
		return
	}
	change := observe.Change{Before: before, After: after}
	if change.Node, change.PerNode = w.nodeOf(cmp.Or(after, before)); change.OutdatesShared() {
		w.shared = nil
	}
	wakeUps := controllers.WakeUpsFor(change, len(w.hosts))
	for request, after := range wakeUps.Passes {
		w.wake(request, after)
	}
	if wakeUps.AllNodes {
		for _, kind := range []reflect.Type{nodeKind, reflect.TypeFor[*katav1.KataNode]()} {
			for name := range w.cached[kind] {
				book(w.dueNodes, name, w.now())
			}
		}
	}
	for _, name := range wakeUps.Nodes {
		book(w.dueNodes, name, w.now())
	}
}

// nodeOf names the node that an object concerns, for the kinds that concern at most one.
func (w *World) nodeOf(o object) (name string, perNode bool) {
	switch o := o.(type) {
	case *corev1.Node, *katav1.KataNode:
		return o.GetName(), true
	case *corev1.Pod:
		return observe.NodeOf(o), true
	case *corev1.Event:
		if pod := get[*corev1.Pod](w.cached, o.InvolvedObject.Name); pod != nil {
			return observe.NodeOf(pod), true
		}
		return "", o.InvolvedObject.Kind == "Pod"
	}
	return "", false
}

// work runs one item of a queue if it is due, and reports whether it was.
func work[Key ~string](w *World, queue map[Key]time.Time, key Key, run func(context.Context, Key) (reconcile.Result, error)) bool {
	if at, ok := queue[key]; !ok || at.After(w.now()) {
		return false
	}
	delete(queue, key)
	w.inPass = true
	if string(key) == rolloutQueue {
		w.poolWriteFailed = false
	}
	result, err := run(context.Background(), key)
	w.inPass = false
	w.race.end()
	if delete(w.failing, string(key)); err != nil {
		w.failing[string(key)] = true
	}
	w.promise(true, "") // reports what the pass broke
	switch {
	case w.fault.crashed:
		w.Restart()
	case err != nil:
		book(queue, key, w.now().Add(time.Second))
	case result.RequeueAfter > 0:
		book(queue, key, w.now().Add(result.RequeueAfter))
	}
	return true
}

func (w *World) pass(request controllers.Request) bool {
	return work(w, w.due, request, w.Operator.Reconcile)
}

// Pass runs one pass now, on the cache as it is.
func (w *World) Pass(request controllers.Request) {
	w.wake(request, 0)
	w.pass(request)
}

// Reconcile runs the node controller for the node now, on the cache as it is.
func (h *Host) Reconcile() {
	book(h.w.dueNodes, h.Name, h.w.now())
	work(h.w, h.w.dueNodes, h.Name, h.w.Operator.ReconcileNode)
}

func (w *World) reconcileNodes() { w.dueNodesRan() }

func (w *World) dueNodesRan() (ran bool) {
	if len(w.dueNodes) == 0 {
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(w.dueNodes)) {
		ran = work(w, w.dueNodes, name, w.Operator.ReconcileNode) || ran
	}
	return ran
}

// Restart makes the operator forget its queues, and start from a new cache.
func (w *World) Restart() { w.restartOnto(w.live) }

func (w *World) restartOnto(listed store) {
	w.fault, w.Operator.Refusals, w.shared = fault{}, &observe.Refusals{}, nil
	clear(w.failing)
	clear(w.due)
	clear(w.dueNodes)
	clear(w.cached)
	w.deliverAllOf(listed)
}

// Operate runs the operator until it has nothing more to do at this moment. The
// histories' single moves give other orders.
func (w *World) Operate() {
	w.t.Helper()
	for range 300 {
		w.deliverAll()
		if !w.runNext() {
			w.noteRest()
			return
		}
	}
	w.t.Fatalf("P8: the operator does not come to rest\n%s", w)
}

// runNext runs the first queue that has work. The status comes last, so that one pass
// tells of all that the others did.
func (w *World) runNext() (ran bool) {
	return w.dueNodesRan() || w.pass(controllers.FreshPass) || w.pass(controllers.CachedPass) ||
		w.pass(controllers.OperandsPass) || w.pass(controllers.StatusPass)
}

// CheckNoWriteLoop lets the clock creep. It stands still during the model's passes, and so would
// hide a record that has the present time in it. Each write of such a record wakes the next.
func (w *World) CheckNoWriteLoop() {
	defer w.Clock.SetTime(w.now())
	for range 3 {
		before := w.version // a write that changes nothing wakes nobody
		w.Clock.SetTime(w.now().Add(time.Microsecond))
		for _, host := range w.Hosts() {
			host.Reconcile()
		}
		w.wake(controllers.StatusPass, 0)
		w.wake(controllers.CachedPass, 0)
		w.Operate()
		if w.version == before {
			return
		}
	}
	w.promise(false, "P8: the operator writes for as long as the clock runs")
}
