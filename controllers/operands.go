package controllers

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/identity"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/probe/distribution"
)

// keepOperands stops at a failure, as the probe must not run without its policy.
// But nothing needs a RuntimeClass in order to prove a node.
func (r *Reconciler) keepOperands(ctx context.Context) (due time.Time, errs error) {
	objects, err := r.Cluster.ReadCached(ctx)
	config, _ := identity.Active(objects.KataConfigs)
	if err != nil || config == nil {
		return due, err
	}
	want := r.workloads(objects, config)
	// Only the API server can say that no pod is left.
	isAboutToGo := func(class intent.Class) bool { return class.Leaving && !slices.Contains(want.InUse, class.Name) }
	if want.Action == operands.KeepWorkloads && slices.ContainsFunc(want.Classes, isAboutToGo) {
		if err := r.Cluster.Ask(ctx, objects, facts.PodQuery{Everywhere: true}); err != nil {
			return due, err
		}
		want = r.workloads(objects, config)
	}
	if len(want.InUse) > 0 {
		due = r.Clock.Now().Add(otherPodsRecheck) // the watch may not cover those pods
	}
	for _, change := range r.Operands.WorkloadChanges(want, objects.Workloads) {
		err := r.applyChanges(ctx, []managed.Change{change})
		errs = errors.Join(errs, err)
		if _, isClass := change.Object.(*nodev1.RuntimeClass); err != nil && !isClass {
			break
		}
	}
	return due, errs
}

func (r *Reconciler) workloads(objects *observe.Objects, config *katav1.KataConfig) operands.Workloads {
	cluster := objects.Cluster(config, r.Options)
	decider, begun := plan.Begin(&cluster, r.Clock.Now())
	if !begun {
		return operands.Workloads{Spec: config.Spec.WithDefaults()}
	}
	want := operands.Workloads{
		Action:   workloadAction(decider.Intent, len(objects.KataNodes) > 0),
		Spec:     decider.Intent.Spec,
		OwnClass: cluster.RuntimeClassOwner == "",
		OwnPool:  decider.Intent.Memory.Installer == katav1.InstallerMachineConfig,
		Classes:  decider.Intent.Additional(),
		InUse:    decider.Intent.ClassesInUse(objects.KataPods(decider.Intent.Spec)),
	}
	if want.Action == operands.KeepWorkloads {
		want.InUse = append(want.InUse, leavingClassesOn(objects.Nodes, want.Classes)...)
	}
	for _, node := range objects.Nodes {
		if name := distribution.Name(node.Labels[katav1.DistributionLabel]); name != "" && !slices.Contains(want.Distributions, name) {
			want.Distributions = append(want.Distributions, name)
		}
	}
	return want
}

// leavingClassesOn names the leaving classes whose label we have yet to withdraw from some node.
// If that node loses its annotations, only the RuntimeClass shows that the label is ours.
func leavingClassesOn(nodes []*corev1.Node, classes []intent.Class) (names []string) {
	for _, class := range classes {
		awaitsWithdrawal := func(node *corev1.Node) bool {
			return metav1.HasLabel(node.ObjectMeta, class.Label) && !wasWithdrawn(node, class.Label)
		}
		if class.Leaving && slices.ContainsFunc(nodes, awaitsWithdrawal) {
			names = append(names, class.Name)
		}
	}
	return names
}

// wasWithdrawn is true for a label that another controller has put back.
func wasWithdrawn(node *corev1.Node, label string) bool {
	stored := memory.ReadNode(&node.ObjectMeta, nil)
	return stored.Memory.Class(label).Withdrawals.Count > 0
}

// workloadAction goes on proving the nodes that we have, whatever the spec.
func workloadAction(want *intent.Intent, hasNodes bool) operands.WorkloadAction {
	switch {
	case want.Memory.Deletion == memory.LeavingKata:
		return operands.RemoveAllButClass
	case want.Memory.Deletion == memory.RemovingOperands:
		return operands.RemoveWorkloads
	case want.Installs():
		return operands.KeepWorkloads
	case hasNodes:
		return operands.CreateMissingWorkloads
	}
	return operands.LeaveWorkloads
}

func (r *Reconciler) applyChanges(ctx context.Context, changes []managed.Change) error {
	for _, change := range changes {
		var err error
		kind, name := reflect.TypeOf(change.Object).Elem().Name(), change.Object.GetName()
		switch change.Verb {
		case managed.Create:
			err = r.Client.Create(ctx, change.Object)
		case managed.Update:
			err = r.Client.Update(ctx, change.Object)
		case managed.Apply:
			err = r.Client.Apply(ctx, change.Fields, client.ForceOwnership)
		case managed.Patch:
			err = r.Client.Patch(ctx, change.Object, client.MergeFromWithOptions(change.From, client.MergeFromWithOptimisticLock{}))
		case managed.Delete:
			err = client.IgnoreNotFound(r.Client.Delete(ctx, change.Object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		}
		if err != nil {
			return fmt.Errorf("%s %s %s: %w", change.Verb, kind, name, err)
		}
		r.Log.Info("Wrote an object", "verb", change.Verb, "kind", kind, "name", name)
	}
	return nil
}
