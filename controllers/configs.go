package controllers

import (
	"context"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan"
)

// applyConfigs writes the installer's objects.
func (r *Reconciler) applyConfigs(ctx context.Context, objects *observe.Objects, planned *plan.Plan, changes installer.Changes) error {
	var writes []managed.Change
	pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: katav1.PoolName}}
	logLevel := &mcfgv1.ContainerRuntimeConfig{ObjectMeta: metav1.ObjectMeta{Name: katav1.ContainerRuntimeConfigName}}
	for _, want := range changes.WriteExtensions {
		live := objects.MachineConfig(want.Name)
		writes = append(writes, storeConfig(live, mcobjects.ExtensionConfig(want, live)))
	}
	if changes.WriteSettings != nil {
		live := objects.MachineConfig(katav1.SettingsConfigName)
		writes = append(writes, storeConfig(live, mcobjects.SettingsConfig(*changes.WriteSettings, live)))
	}
	want, live := changes.WritePool, objects.Pool(katav1.PoolName)
	switch {
	case want == nil:
	case live == nil:
		writes = append(writes, managed.Change{Verb: managed.Apply, Object: pool, Fields: mcobjects.NewPool(*want)})
	case want.Update.Own: // the gate must be ready for the change
		writes = slices.Insert(writes, 0, editPool(live, planned))
	default:
		writes = append(writes, editPool(live, planned))
	}
	// After the pool: the MCO backs off from a config whose pool it does not find.
	if changes.WriteLogLevel != nil {
		writes = append(writes, managed.Change{Verb: managed.Apply, Object: logLevel, Fields: mcobjects.LogLevel(*changes.WriteLogLevel)})
	}
	if changes.DeleteLogLevel {
		writes = append(writes, managed.Change{Verb: managed.Delete, Object: logLevel})
	}
	if changes.DeletePool {
		writes = append(writes, managed.Change{Verb: managed.Delete, Object: pool})
	}
	for _, name := range changes.DeleteConfigs {
		writes = append(writes, managed.Change{Verb: managed.Delete, Object: &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}})
	}
	return r.applyChanges(ctx, writes)
}

// shutGate writes the pool if it is to be paused, and returns the changes that are left to make.
// It comes first, so that no other write's failure lets an update through.
func (r *Reconciler) shutGate(ctx context.Context, objects *observe.Objects, config *katav1.KataConfig, planned *plan.Plan) (installer.Changes, error) {
	left, want := planned.Work.Changes, planned.Work.Changes.WritePool
	willBeLifted := slices.Contains(config.Finalizers, katav1.Finalizer)
	isInOurFormat := planned.Snapshot.OwnPool.Ours && !planned.Snapshot.OwnPool.Outdated
	if want == nil || want.PausedSince.IsZero() || !isInOurFormat || !willBeLifted {
		return left, nil
	}
	err := r.applyChanges(ctx, []managed.Change{editPool(objects.Pool(katav1.PoolName), planned)})
	if err != nil && want.Update.Own { // the gate must be ready for a change of ours
		return installer.Changes{}, err
	}
	left.WritePool = nil
	return left, err
}

func storeConfig(live, want *mcfgv1.MachineConfig) managed.Change {
	if live == nil {
		return managed.Change{Verb: managed.Create, Object: want}
	}
	return managed.Change{Verb: managed.Update, Object: want}
}

func editPool(live *mcfgv1.MachineConfigPool, planned *plan.Plan) managed.Change {
	edited := mcobjects.EditedPool(live, planned.Snapshot.OwnPool.Memory, *planned.Work.Changes.WritePool)
	return managed.Change{Verb: managed.Patch, Object: edited, From: live}
}

// migratePool stores what was read from an earlier format, and changes nothing else.
func (r *Reconciler) migratePool(ctx context.Context, live *mcfgv1.MachineConfigPool, migrated memory.Pool) error {
	pool := live.DeepCopy()
	pool.Annotations = labels.Merge(live.Annotations, nil)
	migrated.Write(pool.Annotations)
	return r.applyChanges(ctx, []managed.Change{{Verb: managed.Patch, Object: pool, From: live}})
}
