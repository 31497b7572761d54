package controllers

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan"
)

func (p *pass) markDuplicates(ctx context.Context, duplicates []*katav1.KataConfig) error {
	for _, duplicate := range duplicates {
		status := plan.DuplicateStatus(duplicate, p.Clock.Now())
		claimed := plan.IsClaimed(duplicate)
		if !claimed && equality.Semantic.DeepEqual(status, duplicate.Status) {
			continue
		}
		// The mark is for good, and a stale cache may still hold a deleted first one.
		if !p.fresh {
			p.Wake(ctx, FreshPass, 0)
			return nil
		}
		// The old operator gave its finalizer to every KataConfig.
		if claimed {
			return p.editFinalizer(ctx, duplicate, controllerutil.RemoveFinalizer)
		}
		if err := p.writeStatus(ctx, duplicate, status); err != nil {
			return err
		}
	}
	return nil
}

// editFinalizer updates config in place, so it is for fresh passes only.
func (r *Reconciler) editFinalizer(ctx context.Context, config *katav1.KataConfig, edit func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(config.DeepCopy(), client.MergeFromWithOptimisticLock{})
	edit(config, katav1.Finalizer)
	if err := r.Client.Patch(ctx, config, patch); err != nil {
		return fmt.Errorf("editing the finalizer of KataConfig %s: %w", config.Name, err)
	}
	return nil
}

func (r *Reconciler) writeStatus(ctx context.Context, config *katav1.KataConfig, status katav1.KataConfigStatus) error {
	if equality.Semantic.DeepEqual(status, config.Status) {
		return nil
	}
	updated := config.DeepCopy()
	updated.Status = status
	if err := r.Client.Status().Update(ctx, updated); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the status of KataConfig %s: %w", config.Name, err)
	}
	r.announceConditions(ctx, config, status)
	return nil
}
