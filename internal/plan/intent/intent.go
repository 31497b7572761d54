// Package intent answers: what does the admin want, and can we use it?
package intent

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memo"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/deletion"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/schedule"
	"github.com/katagate/katagate/internal/plan/validate"
)

// Intent is a KataConfig, understood.
type Intent struct {
	Name string
	// Spec has defaults in place of any part that is invalid.
	Spec     katav1.KataConfigSpec
	Memory   memory.Config
	Selector labels.Selector
	Deleting bool
	// Stages has the selector of each of the spec's stages.
	Stages []labels.Selector
	// Classes has the main one, then the others of the spec, and then those that are leaving.
	Classes  []Class
	Settings validate.Settings

	// Problem is why the spec cannot be used, or nil. It starts nothing new, but
	// does not hold a deletion.
	Problem cause.Cause
	// SelectionKept is why the selection is not changed, or nil: the spec has a
	// Problem, or the deletion waits or keeps Kata.
	SelectionKept cause.Cause
	// NotNow is why the admin allows no reboot at present, or nil. It may change at NextChange.
	NotNow     cause.Cause
	NextChange time.Time
	// NextStart is when the windows and freezes next let a reboot start. It is zero while they do.
	NextStart time.Time
}

// Read understands a KataConfig. unsupported is the installer's objection to it, or nil.
func Read(cluster *facts.Cluster, remembered memory.Config, unsupported cause.Cause, now time.Time) *Intent {
	config := cluster.Config
	spec := config.Spec.WithDefaults()
	spec.RuntimeClass.Handler = cmp.Or(remembered.Handler, spec.RuntimeClass.Handler)
	if remembered.DeletedBy == memory.ByCRD {
		spec.DeletionPolicy = katav1.DeletionKeep
	}
	want := &Intent{
		Name: config.Name, Spec: spec, Memory: remembered, Deleting: !config.DeletionTimestamp.IsZero(),
		Selector: SelectorOrAll(spec.KataConfigPoolSelector),
	}

	settings, settingsErrs := validate.ReadSettings(spec)
	errs := append(validate.AllButSettings(spec), settingsErrs...)
	want.Settings = settings
	slips := validate.Slips(config)
	switch {
	case slips != nil:
		want.Problem, want.Spec = slips, validate.UsableParts(validate.WithoutSlips(spec, config.Slips))
		want.Spec.Probe = withWaivers(want.Spec.Probe, remembered.Waivers)
	case len(errs) > 0:
		want.Problem, want.Spec = validate.Invalid(errs), validate.UsableParts(spec)
	case spec.EnablePeerPods:
		want.Problem = peerPods
	case spec.EnableMixedCluster:
		want.Problem = mixedCluster
	case !spec.RuntimeClassLabels.IsEmpty():
		want.Problem = runtimeClassLabels
	default:
		want.Problem = unsupported
	}
	want.SelectionKept = want.Problem
	if want.Deleting {
		want.SelectionKept = deletion.KeepsSelection(cluster, remembered)
	}
	want.readSchedule(spec.Rollout, now)
	if slips != nil { // it may have been meant as a pause, a window or deletionPolicy: Keep
		want.NotNow = slips
	}
	want.Classes = readClasses(want.Spec, cluster)
	for _, stage := range want.Spec.Rollout.Stages {
		want.Stages = append(want.Stages, SelectorOrAll(stage.Selector))
	}
	return want
}

// SelectorOrAll takes all nodes for a selector that is unset, or that is reported as invalid.
func SelectorOrAll(written *metav1.LabelSelector) labels.Selector {
	selector, err := memo.Selector(cmp.Or(written, &metav1.LabelSelector{}))
	if err != nil {
		return labels.Everything()
	}
	return selector
}

// readSchedule holds even a deletion on a pace that cannot be read, as it may have
// been meant to forbid reboots now.
func (i *Intent) readSchedule(rollout katav1.RolloutSpec, now time.Time) {
	errs := validate.Rollout(rollout)
	if len(errs) > 0 {
		i.NotNow = validate.Invalid(errs)
		return
	}
	allowed, _ := schedule.Parse(rollout)
	i.NextChange = allowed.NextChange(now)
	start := allowed.NextStart(now)
	if start.After(now) {
		i.NextStart = start
	}
	freeze, isFrozen := allowed.FreezeAt(now)
	switch {
	case rollout.Paused:
		i.NotNow = paused(i.Name)
	case isFrozen:
		i.NotNow = frozen{freeze, start}
	case !allowed.Windows.Open(now):
		i.NotNow = outsideWindow(start)
	}
}

// OutsideWindow reports whether a closed window is all that forbids reboots.
func (i *Intent) OutsideWindow() bool {
	_, is := i.NotNow.(outsideWindow)
	return is
}

// WaitsForSchedule reports whether only a window or a freeze forbids reboots. Neither holds work that needs none.
func (i *Intent) WaitsForSchedule() bool {
	_, isFrozen := i.NotNow.(frozen)
	return isFrozen || i.OutsideWindow()
}

// KeepsKata reports whether the KataConfig is being deleted with deletionPolicy: Keep.
func (i *Intent) KeepsKata() bool { return i.Deleting && i.Spec.DeletionPolicy == katav1.DeletionKeep }

// Installs reports whether nodes that match the selector should get Kata.
func (i *Intent) Installs() bool { return !i.Deleting && i.SelectionKept == nil }

// Uninstalls reports whether every node should lose Kata.
func (i *Intent) Uninstalls() bool { return i.Deleting && i.SelectionKept == nil }

// LimitsRemovals reports whether deselected nodes count against maxRemovals.
func (i *Intent) LimitsRemovals() bool {
	return !i.Deleting && *i.Spec.Rollout.MaxRemovals != intstr.FromString("100%")
}

// Approves reports whether an admin has approved a change by its name.
func (i *Intent) Approves(name string) bool {
	return slices.Contains(i.Spec.Rollout.ApprovedChanges, name)
}

// Drains reports whether a removal may evict Kata pods.
func (i *Intent) Drains() bool { return i.Spec.Rollout.KataPods == katav1.KataPodsDrain }

// LastStage names the nodes that are in no stage of the spec's.
const LastStage = "*"

// StageOf names a node's stage. It is empty if there are no stages.
func (i *Intent) StageOf(node labels.Set) string {
	for at, selector := range i.Stages {
		if selector.Matches(node) {
			return i.Spec.Rollout.Stages[at].Name
		}
	}
	if len(i.Stages) > 0 {
		return LastStage
	}
	return ""
}

// Accepts reports whether a hazard is to hold nothing.
func (i *Intent) Accepts(hazard katav1.Hazard) bool {
	return slices.Contains(i.Spec.AcceptHazards, hazard)
}

// ExistingPools is spec.existingPools, or what that implies when it is unset.
func (i *Intent) ExistingPools() []string {
	if i.Spec.ExistingPools == nil {
		return i.Memory.ImpliedPools
	}
	return i.Spec.ExistingPools
}

// NamesPool reports whether a pool is one of those.
func (i *Intent) NamesPool(name string) bool { return slices.Contains(i.ExistingPools(), name) }
