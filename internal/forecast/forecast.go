// Package forecast tells what a KataConfig would do to a cluster. It decides
// nothing itself: it feeds the operator's planner its own results, and plays
// the MCO and the probes as if all went well.
package forecast

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/estimate"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/schedule"
	"github.com/katagate/katagate/internal/plan/status"
)

// Forecast is the course of a rollout, and where it comes to rest.
type Forecast struct {
	Installer katav1.Installer `json:"installer,omitempty"`
	// Takeover is true when the old operator's install is adopted.
	Takeover bool `json:"takeover,omitempty"`
	// Hazards stand in the way, unless they are accepted.
	Hazards []Hazard `json:"hazards,omitempty"`
	// Holds stop the rollout until they end. The waves go on behind them.
	Holds []Hold `json:"holds,omitempty"`
	// Stages are those of the spec, as they stand at the end.
	Stages []katav1.StageStatus `json:"stages,omitempty"`
	// Classes are as they stand at the end, if there are additional ones.
	Classes []katav1.ClassStatus `json:"classes,omitempty"`
	// Unadopted would adopt the old operator's other classes, as spec.additionalClasses.
	Unadopted []katav1.AdditionalClass `json:"unadoptedClasses,omitempty"`
	// Settings is set if Kata's settings change.
	Settings *SettingsChange `json:"settings,omitempty"`
	// MachineConfigs are those that were given besides the KataConfig.
	MachineConfigs []ConfigOutcome `json:"machineConfigs,omitempty"`
	// WithoutReboot names the nodes that take a MachineConfig as they run.
	WithoutReboot []string `json:"withoutReboot,omitempty"`
	// Waves are the reboots, in order. Those of one wave may overlap.
	Waves   [][]Reboot `json:"waves"`
	LeftOut []LeftOut  `json:"leftOut,omitempty"`
	// MayStartEarlier names the nodes that would pass a hold if a node that no probe has seen proved ineligible.
	MayStartEarlier []string `json:"mayStartEarlier,omitempty"`
	// Evictions are in the order of the waves. They are nil if the cluster's pods are not known.
	Evictions []Eviction `json:"evictions,omitzero"`
	// Timing is nil if nothing takes time.
	Timing  *Timing        `json:"timing,omitempty"`
	Objects []ObjectChange `json:"objects,omitempty"`
	// Nodes are those that are selected, or that something happens to.
	Nodes []Outcome `json:"nodes"`
	// KataPods are on nodes that reboot, or that wait for them to leave.
	KataPods []KataPod `json:"kataPods,omitempty"`
	// Conditions are the KataConfig's at the end.
	Conditions []katav1.Condition `json:"conditions"`
	Warnings   []string           `json:"warnings,omitempty"`
	// Assumptions are what cannot be known beforehand.
	Assumptions []string `json:"assumptions,omitempty"`

	// workloads is what the operator keeps at the end.
	workloads operands.Workloads
	// stranded are the Kata pods whose class no node has at the end.
	stranded sets.Set[types.NamespacedName]
	// starts has an entry for each wave. With the schedule, it dates them from now on.
	starts   []waveStart
	schedule schedule.Schedule
	now      time.Time
}

// SettingsChange is a change to Kata's drop-ins.
type SettingsChange struct {
	Files []string `json:"files"`
	// NotKnown names the handlers whose configuration no probe has reported. Their files
	// are not listed, and the waves are the most that their settings can cost.
	NotKnown []string `json:"notKnown,omitempty"`
	// Uncovered are those that the node disruption policy does not spare a reboot.
	Uncovered []string `json:"uncovered,omitempty"`
	// WithoutReboot names the nodes that take the change as they run.
	WithoutReboot []string `json:"withoutReboot,omitempty"`
}

// Hazard is a known way in which the install would change nodes beyond adding Kata.
type Hazard struct {
	Name     katav1.Hazard `json:"name"`
	Accepted bool          `json:"accepted"`
	// Kind and Object name what is in the way.
	Kind    string `json:"kind"`
	Object  string `json:"object"`
	Message string `json:"message"`
}

// Reboot is one reboot of one node.
type Reboot struct {
	Node    string  `json:"node"`
	Purpose Purpose `json:"purpose"`
	// Pool is the one that updates the node.
	Pool string `json:"pool"`
	// Stage is set for an install that a stage orders.
	Stage string `json:"stage,omitempty"`
	// Started is true when the MCO is already at work on the node.
	Started bool `json:"started,omitempty"`
}

// Purpose is what a reboot is for.
type Purpose string

// The purposes of a reboot.
const (
	Install Purpose = "install"
	Remove  Purpose = "remove"
	// Reconfigure is for other settings, another log level, or another name of the extension.
	Reconfigure Purpose = "reconfigure"
	// Update is for somebody else's MachineConfig.
	Update Purpose = "update"
	// Untune takes a node's tuning, under the accepted hazard TunedWorkers.
	Untune Purpose = "untune"
)

// ObjectChange is a write to one of the MCO's objects, or to a workload.
type ObjectChange struct {
	// Verb is create, adopt, update or delete.
	Verb string `json:"verb"`
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Outcome is where a node ends up. Phase is empty if it has no KataNode then.
type Outcome struct {
	Name     string        `json:"name"`
	Selected bool          `json:"selected"`
	Phase    katav1.Phase  `json:"phase,omitempty"`
	Reason   katav1.Reason `json:"reason,omitempty"`
	Message  string        `json:"message,omitempty"`
	NextStep string        `json:"nextStep,omitempty"`
	Reboots  int           `json:"reboots"`
	HadRole  bool          `json:"hadRole"`
	HasRole  bool          `json:"hasRole"`
	// Classes names the additional classes whose label it has at the end.
	Classes []string `json:"classes,omitempty"`
}

// KataPod is a pod in the way.
type KataPod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Node      string `json:"node"`
	Owner     string `json:"owner,omitempty"`
	// Blocks is true when its node waits for it, and false when a drain evicts it.
	Blocks bool `json:"blocks"`
}

// Condition returns one of the conditions at the end.
func (f *Forecast) Condition(conditionType katav1.ConditionType) katav1.Condition {
	return (&katav1.KataConfigStatus{Conditions: f.Conditions}).Condition(conditionType)
}

// maxPasses is far more than the planner needs between two waves.
const maxPasses = 200

// Make plays the snapshot's KataConfig to its end. The last status tells which nodes
// have failed, and so are not to be taken for healthy. Neither is modified. Each wave takes as long as the reboot.
func Make(snapshot *facts.Snapshot, last *status.Last, now time.Time, reboot estimate.RebootTime, given ...GivenConfig) (*Forecast, error) {
	return play(newWorld(snapshot, last, now, reboot, given), true)
}

// play asks the planner between two waves, which costs a pass over all nodes. With
// skipAhead, it stops asking once it has foretold the planner's answer, until a
// queue is about to run out.
func play(w *world, skipAhead bool) (*Forecast, error) {
	var foretold *round
	for {
		if err := w.settle(); err != nil {
			return nil, err
		}
		switch pools := w.survey(); {
		case w.runWave(pools):
			if skipAhead {
				foretold = w.replay(pools, foretold.matches(w.grants) && !w.updateMayStop())
			}
		case w.endRemovalDelay(), w.liftHold():
			foretold = nil
		default:
			return w.conclude(), nil
		}
	}
}

// updateMayStop is true until the update in hand is past its soak and its approval, which only the planner can foresee.
func (w *world) updateMayStop() bool {
	update := w.words.Status.Update
	return update != nil && update.StopsAfterFirstWave
}

// settle lets the operator act until it waits for a reboot.
func (w *world) settle() error {
	w.grants, w.mayTurn = sets.New[*facts.Node](), false
	w.KataPods = slices.DeleteFunc(w.KataPods, func(pod facts.KataPod) bool { return w.drained.Has(pod.Node) })
	for range maxPasses {
		rendered, reported := w.render(), w.report()
		w.last = plan.Make(&w.Snapshot, w.now)
		w.words = status.Describe(w.last, &w.status)
		applied := w.apply(w.last)
		if applied || rendered || reported {
			continue
		}
		if !w.finishImageBuild() { // a build takes minutes, so the operator has acted by then
			w.decisive = sets.New(w.last.Work.Decisive...)
			return nil
		}
	}
	return errors.New("the planner does not come to rest; please report this, with the archive from: oc kata gather")
}
