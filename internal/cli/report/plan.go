package report

import (
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/manifest"
	"github.com/katagate/katagate/internal/cli/source"
	"github.com/katagate/katagate/internal/estimate"
	"github.com/katagate/katagate/internal/forecast"
	"github.com/katagate/katagate/internal/plan/deletion"
	"github.com/katagate/katagate/internal/plan/identity"
)

// Plan is what applying a file, or deleting the KataConfig, would do.
type Plan struct {
	Verdict    Verdict           `json:"verdict"`
	KataConfig string            `json:"kataConfig"`
	Created    bool              `json:"created"`
	Deleted    bool              `json:"deleted,omitempty"`
	Changes    []manifest.Change `json:"changes,omitempty"`
	*forecast.Forecast
	// Remedies are objects that end a hazard when they are applied.
	Remedies  []Remedy  `json:"remedies,omitempty"`
	PlannedAt time.Time `json:"plannedAt"`

	options PlanOptions
	// zone is the one that times are shown in.
	zone *time.Location
}

// PlanOptions are how a plan is made and shown.
type PlanOptions struct {
	Now time.Time
	// RebootTime stands in for the cluster's own, unless it is zero.
	RebootTime time.Duration
	// AllowWaits lets a plan be Done although the KataConfig's own controls would hold it.
	AllowWaits bool
	// All shows every wave, node and pod.
	All bool
}

func newPlan(config *katav1.KataConfig, options PlanOptions) *Plan {
	return &Plan{KataConfig: config.Name, PlannedAt: options.Now.UTC().Truncate(time.Second), options: options, zone: zoneOf(config.Spec.Rollout)}
}

// leavesWork reports whether anything would be held, or left for later, that the admin has not allowed for.
func (p *Plan) leavesWork() bool {
	counts := func(hold forecast.Hold) bool { return !p.options.AllowWaits || !hold.IsAsked() }
	return slices.ContainsFunc(p.Holds, counts) || len(p.LeftOut) > 0
}

// NewPlan plays an applied file against a cluster.
func NewPlan(cluster *source.Cluster, applied *manifest.Applied, options PlanOptions) (*Plan, error) {
	config, now := applied.Config.DeepCopy(), options.Now
	if applied.Created {
		config.CreationTimestamp.Time = now
	}
	others := slices.DeleteFunc(slices.Clone(cluster.KataConfigs), func(c *katav1.KataConfig) bool { return c.Name == config.Name })
	p := newPlan(config, options)
	p.Created, p.Changes = applied.Created, applied.Changes
	given, unsure := givenConfigs(applied.MachineConfigs)
	warnings := slices.Concat(applied.Warnings, unsure, warningsOnPlan(cluster, now))

	if active, _ := identity.Active(append(others, config)); active != config {
		p.Forecast = forecast.Duplicate(config, now)
		if active != nil {
			warnings = append(warnings, "To change the active KataConfig, set metadata.name to "+active.Name+".")
		}
	} else {
		var err error
		if p.Forecast, err = play(cluster, config, options, given...); err != nil {
			return nil, err
		}
	}
	p.Remedies = remedies(cluster, p.Hazards)
	hidden := hiddenHazards(cluster, p.Forecast)
	warnings = slices.Concat(warnings, hidden, unseenHolds(cluster, p.Forecast))
	if p.Settings != nil && len(p.Waves) > 0 && cluster.PolicyUnseen() {
		warnings = append(warnings, "The node disruption policy could not be read, and may spare reboots for settings. It is in: oc get machineconfigurations -o yaml")
	}
	if !config.DeletionTimestamp.IsZero() {
		warnings = append(warnings, "The KataConfig is being deleted, and applying the file does not stop that.")
	}
	p.Warnings = append(warnings, p.Warnings...)
	switch p.Verdict = judge(p.Conditions); {
	case applied.DropsLabels || hidden != nil || p.hasUnusedConfig(): // so that "plan && apply" stops
		p.Verdict = NeedsAttention
	case slices.ContainsFunc(p.Holds, func(hold forecast.Hold) bool { return hold.Reason == katav1.ReasonMassRemoval }):
		p.Verdict = NeedsAttention
	case p.Verdict == Done && (p.leavesWork() || p.lacksSettingsPath()):
		p.Verdict = Unfinished
	}
	return p, nil
}

// NewDeletionPlan plays the deletion of the active KataConfig.
func NewDeletionPlan(cluster *source.Cluster, options PlanOptions) (*Plan, error) {
	now := options.Now
	config, _ := identity.Active(cluster.KataConfigs)
	if config == nil {
		return nil, errors.New("there is no active KataConfig to delete")
	}
	config = config.DeepCopy()
	isOnlyPlanned := config.DeletionTimestamp.IsZero()
	if isOnlyPlanned {
		config.DeletionTimestamp = new(metav1.NewTime(now))
	}
	course, err := play(cluster, config, options)
	if err != nil {
		return nil, err
	}
	p := newPlan(config, options)
	p.Deleted, p.Forecast, p.Verdict = true, course, judge(course.Conditions)
	p.Warnings = slices.Concat(warningsOnPlan(cluster, now), unseenHolds(cluster, course), p.Warnings)
	if config.Spec.DeletionPolicy == katav1.DeletionKeep {
		p.Warnings = append(p.Warnings, keepsKata)
	}
	if isOnlyPlanned {
		p.dropTakeBack()
	}
	// The last status of a KataConfig that goes still says that it is on its way.
	nodesLeft := slices.ContainsFunc(p.Nodes, func(n forecast.Outcome) bool { return n.Phase != "" })
	if !nodesLeft && p.Verdict == Unfinished && p.Condition(katav1.ConditionInProgress).Reason == katav1.ReasonUninstalling {
		if p.Conditions = []katav1.Condition{}; !p.leavesWork() {
			p.Verdict = Done
		}
	}
	return p, nil
}

const keepsKata = "spec.deletionPolicy is Keep, so the nodes keep Kata and their labels. Nothing checks them until the next KataConfig adopts them."

// dropTakeBack withholds a command that would only change what a later deletion does.
func (p *Plan) dropTakeBack() {
	for i := range p.Conditions {
		condition := &p.Conditions[i]
		condition.Message, condition.NextStep = deletion.WithoutTakeBack(condition.Message, condition.NextStep)
	}
	for i := range p.Nodes {
		node := &p.Nodes[i]
		node.Message, node.NextStep = deletion.WithoutTakeBack(node.Message, node.NextStep)
	}
}

func play(cluster *source.Cluster, config *katav1.KataConfig, options PlanOptions, given ...forecast.GivenConfig) (*forecast.Forecast, error) {
	reboot := estimate.TypicalReboot(cluster.KataNodes)
	if options.RebootTime > 0 {
		reboot = estimate.GivenReboot(options.RebootTime)
	}
	course, err := forecast.Make(cluster.Snapshot(config), cluster.LastStatus(config), options.Now, reboot, given...)
	if err != nil {
		return nil, err
	}
	before := config
	if stored, _ := identity.Active(cluster.KataConfigs); stored != nil {
		before = stored
	}
	course.AddWorkloads(cluster.Operands(), before.Spec, cluster.Workloads)
	switch {
	case cluster.Evictable != nil:
		course.AddEvictions(cluster.Evictable)
	case len(course.Waves) > 0:
		course.Assumptions = append(course.Assumptions, "Which workloads the waves evict. The saved cluster lacks their pods, so plan against the live one.")
	}
	return course, nil
}

// warningsOnPlan leaves out that the operator is missing before its first install.
func warningsOnPlan(cluster *source.Cluster, now time.Time) []string {
	used := cluster.Operator != nil || slices.ContainsFunc(cluster.KataConfigs, func(c *katav1.KataConfig) bool { return c.Status.Installer != "" })
	if outage := outageOf(cluster, now); outage != nil && used {
		return append(slices.Clone(cluster.Warnings), "None of this happens until the operator runs. "+outage.Message)
	}
	return cluster.Warnings
}
