package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/identity"
)

// grantSpacingPerNode gathers grants, so that fresh reads, which list every node,
// take the same share of time on any cluster.
const grantSpacingPerNode = 2 * time.Millisecond

// planRollout leaves out the rollout's own refusal, which only a retry can end.
func (r *Reconciler) planRollout(objects *observe.Objects, config *katav1.KataConfig) *plan.Plan {
	snapshot := objects.Snapshot(config, r.Options)
	snapshot.Refusal = r.Refusals.First(string(FreshPass))
	return plan.Make(snapshot, r.Clock.Now())
}

// look asks for a fresh pass if the cache shows work for one.
func (r *Reconciler) look(ctx context.Context) (due time.Time, err error) {
	objects, err := r.Cluster.ReadCached(ctx)
	if err != nil {
		return due, err
	}
	config, duplicates := identity.Active(objects.KataConfigs)
	if slices.ContainsFunc(duplicates, func(duplicate *katav1.KataConfig) bool { return isUnmarked(duplicate, config) }) {
		r.Wake(ctx, FreshPass, 0)
	}
	if config == nil {
		return due, nil
	}
	planned := r.planRollout(objects, config)
	enrolments := planned.Enrolments
	mustRemember := !remembers(config, planned.Memory) || planned.Snapshot.OwnPool.Outdated
	repairsANode := len(enrolments) > 0 && !enrolments[0].Reboots
	switch {
	case mustRemember || !planned.Work.Changes.Empty() || repairsANode:
		r.Wake(ctx, FreshPass, 0) // a repair must beat the MCO, which reacts within five seconds
	case len(enrolments) > 0 || !planned.Ask.Empty() || r.mayRelease(objects, config):
		r.Wake(ctx, FreshPass, time.Duration(len(planned.Nodes))*grantSpacingPerNode)
	}
	return planned.RecheckAt, nil
}

// roll makes the rollout's writes, each after those that it depends on.
func (r *Reconciler) roll(ctx context.Context) (due time.Time, err error) {
	objects, err := r.Cluster.ReadFresh(ctx)
	if err != nil {
		return due, err
	}
	config, duplicates := identity.Active(objects.KataConfigs)
	duplicatesErr := r.markDuplicates(ctx, duplicates, config)
	if config == nil {
		return due, duplicatesErr
	}
	planned := r.planRollout(objects, config)
	onlyShutGate := func() error {
		_, err := r.shutGate(ctx, objects, config, planned)
		return errors.Join(err, duplicatesErr)
	}
	// A KataConfig that goes with Keep must have named its successor first.
	if duplicatesErr != nil && config.Spec.DeletionPolicy == katav1.DeletionKeep && !config.DeletionTimestamp.IsZero() {
		return due, onlyShutGate()
	}
	for ; !planned.Ask.Empty(); planned = r.planRollout(objects, config) {
		again, err := r.ask(ctx, objects, planned.Ask)
		due = sooner(due, again)
		if err != nil {
			return due, errors.Join(err, onlyShutGate())
		}
		// An answer can take long, and somebody may have paused meanwhile.
		isEdited, err := r.isEditedSince(ctx, config)
		if err != nil || isEdited {
			return r.Clock.Now(), errors.Join(err, duplicatesErr)
		}
	}
	return due, errors.Join(r.applyRollout(ctx, objects, config, planned), duplicatesErr)
}

// isEditedSince reports whether the watch has shown a later spec than the one that was read.
func (r *Reconciler) isEditedSince(ctx context.Context, read *katav1.KataConfig) (bool, error) {
	cached, err := r.Cluster.ReadCached(ctx)
	if err != nil {
		return false, err
	}
	isLater := func(config *katav1.KataConfig) bool {
		return config.UID == read.UID && config.Generation > read.Generation
	}
	return slices.ContainsFunc(cached.KataConfigs, isLater), nil
}

func (r *Reconciler) applyRollout(ctx context.Context, objects *observe.Objects, config *katav1.KataConfig, planned *plan.Plan) error {
	// Part of the pool's memory used to be on the KataConfig, which is about to forget it.
	if planned.Snapshot.OwnPool.Outdated {
		return r.migratePool(ctx, objects.Pool(katav1.PoolName), planned.Snapshot.OwnPool.Memory)
	}
	changes, gateErr := r.shutGate(ctx, objects, config, planned)
	if !remembers(config, planned.Memory) {
		if err := r.remember(ctx, config, planned.Memory); err != nil {
			return errors.Join(gateErr, err)
		}
	} else if planned.Work.Changes.Empty() && len(planned.Enrolments) == 0 && r.mayRelease(objects, config) {
		return r.release(ctx, objects, config, planned)
	}
	enrolments, err := planned.Enrolments, errors.Join(gateErr, r.applyConfigs(ctx, objects, planned, changes))
	if err != nil { // the grants rested on those writes
		enrolments = slices.DeleteFunc(enrolments, func(e plan.Enrolment) bool { return e.Reboots })
	}
	return errors.Join(err, r.enrol(ctx, objects, enrolments))
}

// enrol writes each grant together with the label that uses it.
func (r *Reconciler) enrol(ctx context.Context, objects *observe.Objects, enrolments []plan.Enrolment) error {
	if len(enrolments) == 0 {
		return nil
	}
	nodes := byName(objects.Nodes)
	var errs error
	// A grant may count on a place that a cancellation frees, so it does not overtake one.
	firstGrant := len(enrolments)
	if i := slices.IndexFunc(enrolments, func(e plan.Enrolment) bool { return e.Reboots }); i >= 0 {
		firstGrant = i
	}
	for _, batch := range [][]plan.Enrolment{enrolments[:firstGrant], enrolments[firstGrant:]} {
		failures := make([]error, len(batch))
		workqueue.ParallelizeUntil(ctx, r.NodeWriters, len(batch), func(i int) {
			if err := client.IgnoreNotFound(r.patchNode(ctx, nodes[batch[i].Node.Name], batch[i].Write)); err != nil {
				failures[i] = fmt.Errorf("node %s: %w", batch[i].Node.Name, err)
			}
		})
		if errs = errors.Join(append(failures, ctx.Err())...); errs != nil {
			break
		}
	}
	return errs
}

func byName(nodes []*corev1.Node) map[string]*corev1.Node {
	named := make(map[string]*corev1.Node, len(nodes))
	for _, node := range nodes {
		named[node.Name] = node
	}
	return named
}
