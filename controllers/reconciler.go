// Package controllers runs the operator. Each of its controllers observes the
// cluster, has package plan decide, and applies its own part of the result:
//
//   - node, for each node: the role, the KataNode and the boot test
//   - rollout: who is in the pool, the pool and its configs, and the finalizer
//   - status: the KataConfig's status
//   - operands: the probe, the RuntimeClass and kata-monitor
//   - pendingpods, for each Kata pod that no node takes: an Event that says why
package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// Request asks for one pass over the whole cluster.
type Request string

const (
	// CachedPass is the rollout controller's look at the cache. It writes nothing,
	// and asks for a FreshPass if there is work.
	CachedPass Request = "cached"
	// FreshPass reads from the API server, and is the only one to start a reboot.
	// The two share one worker, so no budget is spent twice.
	FreshPass Request = "fresh"
	// StatusPass writes the KataConfig's status.
	StatusPass Request = "status"
	// OperandsPass keeps the workloads.
	OperandsPass Request = "operands"
)

const (
	// conflictRetry is for the rare conflict that no event follows.
	conflictRetry = 500 * time.Millisecond
	// unwatchedPodsRecheck is how often we ask after Kata pods that the API server
	// told us of, as no event may tell of their end.
	unwatchedPodsRecheck = 5 * time.Second
	// otherPodsRecheck is the same for pods that may yet come, for other pods, and for a list of all pods.
	// Watching them all would cost memory.
	otherPodsRecheck = 30 * time.Second
)

// Reconciler holds the controllers' tools. Each pass starts from the cluster.
type Reconciler struct {
	Cluster  Observer
	Client   Writer
	Recorder record.EventRecorder
	Refusals *observe.Refusals
	Options  facts.Options
	Operands operands.Options
	Clock    clock.PassiveClock
	Log      logr.Logger
	// NodeWriters is how many nodes are written to at once.
	NodeWriters int
	// Wake asks for a pass after a delay.
	Wake func(context.Context, Request, time.Duration)
}

// Observer reads the cluster, as observe.Cluster does.
type Observer interface {
	ReadCached(context.Context) (*observe.Objects, error)
	ReadFresh(context.Context) (*observe.Objects, error)
	ReadNode(ctx context.Context, name string, options facts.Options) (observe.NodeView, error)
	KataNodeVersion(ctx context.Context, name string) (string, error)
	Ask(context.Context, *observe.Objects, facts.PodQuery) error
	Wrote(observe.Written)
}

// Writer is a client that cannot read, so that nothing is decided while applying.
type Writer interface {
	client.Writer
	client.StatusClient
}

// Reconcile runs one pass.
func (r *Reconciler) Reconcile(ctx context.Context, req Request) (reconcile.Result, error) {
	switch req {
	case FreshPass:
		return r.run(ctx, string(req), r.roll)
	case OperandsPass:
		return r.run(ctx, string(req), r.keepOperands)
	case StatusPass:
		return r.run(ctx, observe.StatusWriter, r.writeStatuses)
	}
	return r.run(ctx, "", r.look)
}

// ReconcileNode brings one node's role and record up to date.
func (r *Reconciler) ReconcileNode(ctx context.Context, name string) (reconcile.Result, error) {
	return r.reconcileNode(ctx, name, func() bool { return false })
}

func (r *Reconciler) reconcileNode(ctx context.Context, name string, postpone func() bool) (reconcile.Result, error) {
	return r.run(ctx, nodeWriter(name), func(ctx context.Context) (time.Time, error) { return r.keepNode(ctx, name, postpone) })
}

func nodeWriter(name string) string { return "node " + name }

// run lets the error choose the next step. A pass returns when it is next due
// through time alone.
func (r *Reconciler) run(ctx context.Context, writer string, pass func(context.Context) (time.Time, error)) (reconcile.Result, error) {
	ctx = log.IntoContext(ctx, r.Log) // without controller-runtime's ID for the pass, which tells an admin nothing
	due, err := pass(ctx)
	refused := refusal(err)
	hasAnswer := writer != "" && (err == nil || refused != "")
	if hasAnswer && r.Refusals.Note(writer, refused, r.Clock.Now()) {
		r.Wake(ctx, StatusPass, minCoalesce)
		r.Wake(ctx, CachedPass, minCoalesce)
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return reconcile.Result{}, nil // shutting down
	case isRace(err):
		r.Log.V(1).Info("Lost a race; deciding again", "cause", err.Error())
		return reconcile.Result{RequeueAfter: conflictRetry}, nil
	case err != nil || due.IsZero():
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(due.Sub(r.Clock.Now()), time.Millisecond)}, nil
}

// ask has the API server say which Kata pods there are, and returns when to ask again.
func (r *Reconciler) ask(ctx context.Context, objects *observe.Objects, query facts.PodQuery) (again time.Time, err error) {
	err = r.Cluster.Ask(ctx, objects, query)
	if err != nil {
		return again, err
	}
	foundPods := slices.ContainsFunc(objects.ClassedPods, func(pod *corev1.Pod) bool { return query.Covers(pod.Spec.NodeName) })
	switch {
	case foundPods && !objects.Asked.Everywhere:
		again = r.Clock.Now().Add(unwatchedPodsRecheck)
	case foundPods || len(query.Nodes)+len(query.Drains)+len(query.NewNodes)+len(objects.HeldDrains) > 0:
		again = r.Clock.Now().Add(otherPodsRecheck)
	}
	return again, nil
}

// sooner is the earlier of two times that may be zero.
func sooner(a, b time.Time) time.Time { return cause.Earliest(time.Time{}, a, b) }
