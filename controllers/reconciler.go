// Package controllers runs the operator: it observes the cluster, has package
// plan decide, and applies the result.
package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan"
)

// Request asks for one pass over the whole cluster. There are just two, and one
// worker, so passes never overlap.
type Request string

const (
	// CachedPass follows every event. It makes the writes that a stale cache
	// cannot make harmful, and asks for a FreshPass if others are due.
	CachedPass Request = "cached"
	// FreshPass reads from the API server, and may make any write.
	FreshPass Request = "fresh"
)

const (
	// freshReadCostPerNode spaces out fresh passes, which list every node, so that
	// they take the same share of time on any cluster.
	freshReadCostPerNode = 4 * time.Millisecond
	// conflictRetry is for the rare conflict that no event follows.
	conflictRetry = 500 * time.Millisecond
)

// Reconciler holds its tools and no state: each pass starts from the cluster.
type Reconciler struct {
	Cluster  Observer
	Client   Writer
	Options  plan.Options
	Operands operands.Settings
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
	Ask(context.Context, *observe.Objects, plan.PodQuery) error
}

// Writer is a client that cannot read, so that nothing is decided while applying.
type Writer interface {
	client.Writer
	client.StatusClient
}

// pass is one round of observe, plan and apply.
type pass struct {
	*Reconciler
	fresh    bool
	objects  *observe.Objects
	config   *katav1.KataConfig
	snapshot *plan.Snapshot
	plan     *plan.Plan
}

// Reconcile runs one pass.
func (r *Reconciler) Reconcile(ctx context.Context, req Request) (reconcile.Result, error) {
	ctx = log.IntoContext(ctx, r.Log) // without controller-runtime's ID for the pass, which tells an admin nothing
	err := (&pass{Reconciler: r, fresh: req == FreshPass}).run(ctx)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return reconcile.Result{}, nil // shutting down
	case isRace(err):
		log.FromContext(ctx).V(1).Info("Lost a race; planning again", "cause", err.Error())
		return reconcile.Result{RequeueAfter: conflictRetry}, nil
	}
	return reconcile.Result{}, err
}

func (p *pass) run(ctx context.Context) error {
	if err := p.observe(ctx); err != nil {
		return err
	}
	var duplicates []*katav1.KataConfig
	p.config, duplicates = plan.InForce(p.objects.KataConfigs)
	if !p.fresh && p.config != nil && (!plan.IsClaimed(p.config) || p.config.Status.Installer == "") {
		p.Wake(ctx, FreshPass, 0)
		return nil
	}
	duplicatesErr := p.markDuplicates(ctx, duplicates)
	if p.config == nil {
		return duplicatesErr
	}
	if err := p.decide(ctx, ""); err != nil {
		return err
	}
	if p.fresh {
		return errors.Join(p.applyAll(ctx), duplicatesErr)
	}
	return errors.Join(p.applySafe(ctx), duplicatesErr)
}

func (p *pass) observe(ctx context.Context) (err error) {
	read := p.Cluster.ReadCached
	if p.fresh {
		read = p.Cluster.ReadFresh
	}
	p.objects, err = read(ctx)
	return err
}

// decide plans, in a fresh pass until the planner has no more questions.
func (p *pass) decide(ctx context.Context, refused string) error {
	for {
		p.snapshot = p.objects.Snapshot(p.config, p.Options)
		p.snapshot.Refusal = refused
		p.plan = plan.Make(p.snapshot, p.Clock.Now())
		if !p.fresh || p.plan.Ask.Empty() {
			break
		}
		if err := p.Cluster.Ask(ctx, p.objects, p.plan.Ask); err != nil {
			return err
		}
	}
	if !p.plan.RecheckAt.IsZero() {
		p.Wake(ctx, CachedPass, p.plan.RecheckAt.Sub(p.Clock.Now()))
	}
	return nil
}

// applySafe makes the writes that need no fresh read.
func (p *pass) applySafe(ctx context.Context) error {
	spacing := time.Duration(len(p.plan.Nodes)) * freshReadCostPerNode
	switch {
	case p.config.Status.Condition(katav1.ConditionDegraded).Reason == katav1.ReasonWriteRefused || p.plan.Ask.Everywhere:
		// Only a fresh pass can tell whether the obstacle is still there.
		p.Wake(ctx, FreshPass, spacing)
		return nil
	case !p.plan.Configs.Empty() || len(p.workloadChanges()) > 0 || p.plan.Release:
		// A repair must beat the MCO, which reacts within five seconds.
		p.Wake(ctx, FreshPass, 0)
		return nil
	}

	var steps []nodeStep
	deferred := !p.plan.Ask.Empty() || len(p.bootTestChanges()) > 0
	for _, step := range p.nodeSteps() {
		switch {
		case !step.needsFreshRead:
			steps = append(steps, step)
		case step.urgency == repairsMarks:
			deferred, spacing = true, 0
		default:
			deferred = true
		}
	}
	if deferred {
		p.Wake(ctx, FreshPass, spacing)
	}
	_, nodesErr := p.applyNodeSteps(ctx, steps)
	if refusal(nodesErr) != "" {
		p.Wake(ctx, FreshPass, spacing) // which reports it
	}
	return errors.Join(nodesErr, p.writeStatus(ctx, p.config, p.plan.Status))
}

// applyAll makes every write of the plan, each after those that it depends on.
func (p *pass) applyAll(ctx context.Context) error {
	if !plan.IsClaimed(p.config) {
		if err := p.editFinalizer(ctx, p.config, controllerutil.AddFinalizer); err != nil {
			return err
		}
	}
	// What is settled at first sight is stored before anything acts on it.
	if p.config.Status.Installer == "" {
		p.Wake(ctx, FreshPass, 0)
		return p.writeStatus(ctx, p.config, p.plan.Status)
	}

	operandsErr := p.applyOperands(ctx)
	if (operandsErr != nil && p.snapshot.Refusal == "") || !p.plan.Ask.Empty() {
		// The plan did not come about, and a retry follows. Evidence need not wait for it.
		_, err := p.applyNodeSteps(ctx, slices.DeleteFunc(p.nodeSteps(), func(step nodeStep) bool { return step.needsFreshRead }))
		return errors.Join(operandsErr, err)
	}
	finished, nodesErr := p.applyNodeSteps(ctx, p.nodeSteps())
	err := errors.Join(operandsErr, nodesErr, p.applyChanges(ctx, p.bootTestChanges()))
	if p.plan.Release && finished && err == nil {
		log.FromContext(ctx).Info("Removed everything", "kataConfig", p.config.Name)
		return p.editFinalizer(ctx, p.config, controllerutil.RemoveFinalizer)
	}
	if refused := refusal(err); refused != "" && p.snapshot.Refusal == "" {
		if decideErr := p.decide(ctx, refused); decideErr != nil {
			return errors.Join(err, decideErr)
		}
	}
	return errors.Join(err, p.writeStatus(ctx, p.config, p.plan.Status))
}
