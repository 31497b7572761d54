package forecast

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/status"
	"github.com/katagate/katagate/internal/text"
)

// conclude reads the result off a world that has come to rest.
func (w *world) conclude() *Forecast {
	f := &w.out
	f.Installer, f.Stages, f.Nodes = w.words.Status.Installer, w.words.Status.Stages, []Outcome{}
	f.Conditions = slices.DeleteFunc(slices.Clone(w.words.Status.Conditions), func(c katav1.Condition) bool { return c.Type.IsForTools() })

	reboots, waits := map[string]int{}, sets.New[string]()
	for _, reboot := range slices.Concat(f.Waves...) {
		reboots[reboot.Node]++
	}
	for i, planned := range w.words.Nodes {
		outcome := Outcome{
			Name: planned.Node.Name, Selected: planned.Wanted,
			Phase: planned.Record.Phase, Reason: planned.Record.Reason, Message: planned.Record.Message, NextStep: planned.Record.NextStep,
			Reboots: reboots[planned.Node.Name], HadRole: w.start.Nodes[i].HasRole(), HasRole: planned.Main().Decided.Present,
		}
		for _, class := range planned.Additional() {
			if class.Decided.Present {
				outcome.Classes = append(outcome.Classes, class.Name)
			}
		}
		if planned.Phase != "" || outcome.Reboots > 0 || outcome.HadRole {
			f.Nodes = append(f.Nodes, outcome)
		}
		if outcome.Reason == katav1.ReasonKataPodsRunning {
			waits.Insert(outcome.Name)
		}
	}
	blocksAll := f.Condition(katav1.ConditionInProgress).Reason == katav1.ReasonBlockedByExistingKataPods
	for _, pod := range w.start.KataPods {
		if blocks := blocksAll || waits.Has(pod.Node); blocks || reboots[pod.Node] > 0 {
			f.KataPods = append(f.KataPods, KataPod{Namespace: pod.Namespace, Name: pod.Name, Node: pod.Node, Owner: pod.Owner, Blocks: blocks})
		}
	}
	f.workloads = w.workloads()
	f.WithoutReboot = w.spared[Update]
	w.noteClasses()
	w.noteStrandedPods()
	w.noteLeftOut()
	w.noteGivenConfigs()
	w.noteDrains(reboots)
	w.noteRemovalDelay()
	f.addTiming(w.rebootTime)
	f.Assumptions = append(f.Assumptions, w.assumptions()...)
	return f
}

func (w *world) noteClasses() {
	f := &w.out
	if w.last.Intent.Deleting {
		return
	}
	if f.Unadopted = w.last.Intent.Unadopted(&w.Cluster); len(w.words.Status.Classes) > 1 {
		f.Classes = w.words.Status.Classes
	}
	f.Settings = w.settingsChange()
}

// noteDrains warns of the budgets that would hold a drain if it began now.
func (w *world) noteDrains(reboots map[string]int) {
	pods, nodes := map[string][]string{}, map[string][]string{}
	for i := range w.start.Nodes {
		if n := &w.start.Nodes[i]; reboots[n.Name] > 0 {
			for _, block := range n.DrainBlocks {
				budget := block.Namespace + "/" + block.Budget
				pods[budget], nodes[budget] = append(pods[budget], block.Pods...), append(nodes[budget], n.Name)
			}
		}
	}
	for _, budget := range slices.Sorted(maps.Keys(pods)) {
		w.out.Warnings = append(w.out.Warnings, fmt.Sprintf("The PodDisruptionBudget %s allows no eviction of %s now, which would hold the drain of %s.",
			budget, text.List(pods[budget], 3), text.List(nodes[budget], 3)))
	}
}

// noteRemovalDelay names a wait that the forecast has skipped.
func (w *world) noteRemovalDelay() {
	f, rollout := &w.out, w.start.Config.Spec.WithDefaults().Rollout
	deselected := slices.ContainsFunc(f.Nodes, func(n Outcome) bool { return !n.Selected && n.HadRole && !n.HasRole })
	if deselected && rollout.RemovalDelay.Duration > 0 && w.Config.DeletionTimestamp.IsZero() {
		f.Warnings = append(f.Warnings, "Removal starts once a node has been deselected for "+duration.HumanDuration(rollout.RemovalDelay.Duration)+" (removalDelay).")
	}
}

// Duplicate is the forecast for a KataConfig that would not be the active one.
func Duplicate(config *katav1.KataConfig, now time.Time) *Forecast {
	return &Forecast{Waves: [][]Reboot{}, Nodes: []Outcome{}, Conditions: status.OfDuplicate(config, now).Conditions}
}
