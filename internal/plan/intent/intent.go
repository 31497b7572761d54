// Package intent answers: what does the admin want, and can we use it?
package intent

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// Intent is a KataConfig, understood.
type Intent struct {
	Name string
	// Spec has defaults in place of any part that is invalid.
	Spec     katav1.KataConfigSpec
	Memory   Memory
	Selector labels.Selector
	Deleting bool
	// Stages has the selector of each of the spec's stages.
	Stages []labels.Selector
	// Classes are the additional ones: those of the spec, and then those that are leaving.
	Classes  []Class
	Settings Settings

	// Problem is why the spec cannot be used, or nil. It starts nothing new, but
	// does not hold a deletion.
	Problem cause.Cause
	// SelectionKept is why the selection is not changed, or nil: the spec has a
	// Problem, or Kata pods hold the deletion.
	SelectionKept cause.Cause
	// NotNow is why the admin allows no reboot at present, or nil. It may change at NextChange.
	NotNow     cause.Cause
	NextChange time.Time
	// OutsideWindow is true when that is all that NotNow is.
	OutsideWindow bool
}

// Read understands a KataConfig. unsupported is the installer's objection to it, or nil.
func Read(cluster *facts.Cluster, memory Memory, unsupported cause.Cause, now time.Time) *Intent {
	config := cluster.Config
	spec := config.Spec.WithDefaults()
	spec.RuntimeClass.Handler = cmp.Or(memory.Handler, spec.RuntimeClass.Handler)
	want := &Intent{Name: config.Name, Spec: spec, Memory: memory, Selector: labels.Everything(), Deleting: !config.DeletionTimestamp.IsZero()}
	if selector, err := metav1.LabelSelectorAsSelector(spec.KataConfigPoolSelector); err == nil && spec.KataConfigPoolSelector != nil {
		want.Selector = selector
	}

	settings, settingsErrs := readSettings(spec)
	want.Classes, want.Settings = readClasses(spec, cluster), settings
	switch errs := append(validate(spec), settingsErrs...); {
	case len(errs) > 0:
		want.Problem, want.Spec = Invalid(errs), withoutInvalidParts(spec)
	case spec.EnablePeerPods:
		want.Problem = peerPods
	default:
		want.Problem = unsupported
	}
	switch {
	case !want.Deleting:
		want.SelectionKept = want.Problem
	case memory.Deletion == Leaving:
		want.SelectionKept = leaving
	case memory.Deletion == "":
		want.SelectionKept = DeletionBlocked(nil)
	}
	want.NotNow, want.NextChange = notNow(config.Name, spec.Rollout, now)
	_, want.OutsideWindow = want.NotNow.(outsideWindow)
	for _, stage := range want.Spec.Rollout.Stages {
		selector, _ := metav1.LabelSelectorAsSelector(cmp.Or(stage.Selector, &metav1.LabelSelector{})) // validated above
		want.Stages = append(want.Stages, selector)
	}
	return want
}

func withoutInvalidParts(spec katav1.KataConfigSpec) katav1.KataConfigSpec {
	if len(validateRollout(spec.Rollout)) > 0 {
		spec.Rollout = katav1.RolloutSpec{KataPods: spec.Rollout.KataPods, GateUpdates: spec.Rollout.GateUpdates}
	}
	if len(validateStages(spec.Rollout)) > 0 {
		spec.Rollout.Stages = nil
	}
	if len(validateProbe(spec.Probe)) > 0 {
		spec.Probe.NodeSelector, spec.Probe.Tolerations, spec.Probe.Resources = nil, nil, katav1.Resources{}
	}
	if len(validateRuntimeClass(spec.RuntimeClass)) > 0 {
		spec.RuntimeClass.Overhead, spec.RuntimeClass.Tolerations = nil, nil
	}
	return spec.WithDefaults()
}

// notNow holds even a deletion on a pace that cannot be read, as it may have
// been meant to forbid reboots now.
func notNow(name string, rollout katav1.RolloutSpec, now time.Time) (cause.Cause, time.Time) {
	if errs := validateRollout(rollout); len(errs) > 0 {
		return Invalid(errs), time.Time{}
	}
	windows, _ := parseSchedule(rollout.Windows)
	switch change := windows.nextChange(now); {
	case rollout.Paused:
		return paused(name), change
	case !windows.open(now):
		return outsideWindow(change), change
	default:
		return nil, change
	}
}

// Installs reports whether nodes that match the selector should get Kata.
func (i *Intent) Installs() bool { return !i.Deleting && i.SelectionKept == nil }

// Uninstalls reports whether every node should lose Kata.
func (i *Intent) Uninstalls() bool { return i.Deleting && i.SelectionKept == nil }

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

// NamesPool reports whether spec.existingPools names a pool, or implies it.
func (i *Intent) NamesPool(name string) bool {
	if i.Spec.ExistingPools == nil {
		return slices.Contains(i.Memory.ImpliedPools, name)
	}
	return slices.Contains(i.Spec.ExistingPools, name)
}

// DecideDeletion says how far a deletion may go, and whether the API server must
// be asked about Kata pods first. Listing all pods is dear, so that is only at the
// start, when a node has found some, and again before the RuntimeClass goes.
func DecideDeletion(s *facts.Snapshot, stage DeletionStage) (next DeletionStage, ask bool) {
	switch {
	case s.Config.DeletionTimestamp.IsZero():
		return "", false
	case s.Config.Spec.DeletionPolicy == katav1.DeletionKeep:
		return Leaving, false
	case stage == Leaving:
		return DecideDeletion(s, "")
	case s.Config.Spec.Rollout.KataPods == katav1.KataPodsDrain:
	case len(s.KataPods) > 0:
		return "", false
	case !s.AllPodsKnown && (stage == "" || slices.ContainsFunc(s.Nodes, hasFoundPods)):
		return stage, true
	}
	return cmp.Or(stage, RemovingNodes), false
}

// hasFoundPods may be the only sign of Kata pods in a namespace that we do not watch.
func hasFoundPods(n facts.Node) bool {
	return n.Stored().Reason == katav1.ReasonKataPodsRunning ||
		slices.ContainsFunc(n.Classes, func(class katav1.ClassRecord) bool { return class.Reason == katav1.ReasonKataPodsRunning })
}
