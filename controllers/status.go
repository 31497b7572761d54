package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/identity"
	"github.com/katagate/katagate/internal/plan/status"
)

// writeStatuses works from the cache. Nothing that reboots a node rests on its result.
func (r *Reconciler) writeStatuses(ctx context.Context) (due time.Time, err error) {
	objects, err := r.Cluster.ReadCached(ctx)
	if err != nil {
		return due, err
	}
	config, duplicates := identity.Active(objects.KataConfigs)
	var errs error
	for _, duplicate := range duplicates {
		if !isUnmarked(duplicate, config) {
			errs = errors.Join(errs, r.writeStatus(ctx, duplicate, status.OfDuplicate(duplicate, r.Clock.Now()), nil))
		}
	}
	if config == nil {
		return due, errs
	}
	refused := r.Refusals.First("")
	if query := objects.UnwatchedPods(config); !query.Empty() {
		due, err = r.ask(ctx, objects, query)
		errs = errors.Join(errs, err)
		if err != nil && refused == "" { // a refusal is told of even without the answer
			return due, errs
		}
	}
	snapshot := objects.Snapshot(config, r.Options)
	snapshot.Refusal = refused
	_, settled := identity.Recall(&snapshot.Cluster)
	if !settled && snapshot.Refusal == "" {
		return due, errs
	}
	report := status.Describe(plan.Make(snapshot, r.Clock.Now()), objects.LastStatus(config))
	if !settled { // only a fresh read may settle these
		report.Status.Installer, report.Status.ImpliedPools = "", nil
	}
	return sooner(due, report.RecheckAt), errors.Join(errs, r.writeStatus(ctx, config, report.Status, report.News))
}

func (r *Reconciler) writeStatus(ctx context.Context, config *katav1.KataConfig, status katav1.KataConfigStatus, news []katav1.FleetEntry) error {
	if equality.Semantic.DeepEqual(status, config.Status) {
		return nil
	}
	updated := config.DeepCopy()
	updated.Status = status
	if err := r.Client.Status().Update(ctx, updated); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("writing the status of KataConfig %s: %w", config.Name, err))
	}
	r.announceNews(config, news)
	r.announceConditions(config, status)
	return nil
}
