package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/screen"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/text"
)

// Status is what the operator has recorded of a rollout.
type Status struct {
	Verdict Verdict `json:"verdict"`
	// KataConfig names the one in force, and is empty if there is none.
	KataConfig    string           `json:"kataConfig"`
	Installer     katav1.Installer `json:"installer,omitempty"`
	ExistingPools []string         `json:"existingPools,omitempty"`
	Deleting      bool             `json:"deleting,omitempty"`
	// Deleted is true when a watch has seen the KataConfig go.
	Deleted bool `json:"deleted,omitempty"`
	// Stale is true while the operator has not answered the latest spec.
	Stale      bool               `json:"stale,omitempty"`
	Conditions []katav1.Condition `json:"conditions,omitempty"`
	ReadyNodes int                `json:"readyNodes"`
	TotalNodes int                `json:"totalNodes"`
	// SecondsLeft is an estimate, and absent when there is no basis for one.
	SecondsLeft int      `json:"secondsLeft,omitempty"`
	Groups      []Group  `json:"groups,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`

	// degradedFor is how long Degraded has been True.
	degradedFor time.Duration
}

// renderPatience outlasts the renders that the MCO fails on a stale cache, as it
// does after a restart of the API server.
const renderPatience = time.Minute

// NewStatus reads the KataConfigs and KataNodes.
func NewStatus(objects *observe.Objects, warnings []string, now time.Time) *Status {
	s := &Status{Verdict: NeedsAttention, Warnings: slices.Clone(warnings)}
	config, duplicates := plan.InForce(objects.KataConfigs)
	for _, duplicate := range duplicates {
		s.Warnings = append(s.Warnings, "The KataConfig "+duplicate.Name+" is a duplicate, and does nothing. Delete it.")
	}
	slices.Sort(s.Warnings)
	if config == nil {
		return s
	}
	status := config.Status
	s.KataConfig, s.Installer, s.ExistingPools, s.Conditions = config.Name, status.Installer, status.ExistingPools, status.Conditions
	s.ReadyNodes, s.TotalNodes = int(status.KataNodes.ReadyNodeCount), int(status.KataNodes.NodeCount)
	s.Deleting, s.Stale = !config.DeletionTimestamp.IsZero(), status.Installer == "" || status.ObservedGeneration != config.Generation
	// A change to a node leaves the generation alone, and reaches its KataNode first.
	s.Stale = s.Stale || (!s.progress().IsTrue() && slices.ContainsFunc(objects.KataNodes, func(node *katav1.KataNode) bool {
		return node.Status.Phase != katav1.PhaseReady && node.Status.Phase != katav1.PhaseIneligible
	}))
	if s.Verdict = judge(s.Conditions); s.Stale {
		s.Verdict = Unfinished
	}
	if degraded := status.Condition(katav1.ConditionDegraded); degraded.IsTrue() {
		s.degradedFor = now.Sub(degraded.LastTransitionTime.Time)
	}

	byName := func(a, b *katav1.KataNode) int { return cmp.Compare(a.Name, b.Name) }
	for _, node := range slices.SortedFunc(slices.Values(objects.KataNodes), byName) {
		if record := node.Status; record.Phase != "" {
			s.Groups = addTo(s.Groups, node.Name, record.Phase, record.Reason, record.Message)
		}
	}
	if !s.Stale && s.progress().Reason == katav1.ReasonInstalling {
		s.SecondsLeft = int(timeLeft(objects.KataNodes, now).Seconds())
	}
	return s
}

// WithWarning returns a copy with that warning in place of its own.
func (s *Status) WithWarning(warning string) *Status {
	warned := *s
	warned.Warnings = []string{warning}
	return &warned
}

func (s *Status) condition(conditionType katav1.ConditionType) katav1.Condition {
	return (&katav1.KataConfigStatus{Conditions: s.Conditions}).Condition(conditionType)
}

func (s *Status) progress() katav1.Condition { return s.condition(katav1.ConditionInProgress) }

// AtRest reports whether the rollout has finished or halted. A pause is
// neither, and nor is a failure that the other nodes go on past.
func (s *Status) AtRest() bool {
	progress := s.progress()
	switch {
	case s.Stale:
		return false
	case !progress.IsTrue():
		return true
	case progress.Reason == katav1.ReasonRenderFailed:
		return s.degradedFor >= renderPatience
	case progress.Reason == katav1.ReasonProbeUnavailable:
		return !slices.ContainsFunc(s.Groups, func(g Group) bool { return g.routine() && g.Phase != katav1.PhaseReady })
	}
	return slices.Contains([]katav1.Reason{
		katav1.ReasonHalted, katav1.ReasonNodesFailed, katav1.ReasonStalled, katav1.ReasonInvalidSpec, katav1.ReasonUnsupported,
		katav1.ReasonPoolRefused,
	}, progress.Reason)
}

// Progress is the count of ready nodes in words, with the estimate.
func (s *Status) Progress() string {
	progress := fmt.Sprintf("%d of %s ready", s.ReadyNodes, count(s.TotalNodes, "node"))
	if s.Deleting {
		left := 0
		for _, g := range s.Groups {
			left += len(g.Nodes)
		}
		progress = "Deleting, " + count(left, "node") + " to go"
	}
	if s.SecondsLeft > 0 {
		progress += ", about " + duration.HumanDuration(time.Duration(s.SecondsLeft)*time.Second) + " left"
	}
	return progress
}

// Draw fits any number of nodes on one screen.
func (s *Status) Draw(page *screen.Page) {
	if s.Deleted {
		page.Say(0, screen.Good, "The KataConfig is deleted.")
		return
	}
	if s.KataConfig == "" {
		page.Say(0, screen.Plain, "There is no KataConfig in force. To see what one would do: oc kata plan -f FILE")
		drawBullets(page, "Warnings", s.Warnings)
		return
	}
	title := "KataConfig " + s.KataConfig
	if s.Installer == katav1.InstallerExternal {
		title += ", with an external installer"
	} else if len(s.ExistingPools) > 0 {
		title += ", in place on all of " + text.List(s.ExistingPools, 3)
	}
	page.Say(0, screen.Strong, title)
	if s.Installer != "" {
		s.drawBar(page)
	}
	for _, condition := range s.Conditions {
		page.Row(0, []int{len(katav1.ConditionInProgress), len("False")},
			[]screen.Cell{{Text: string(condition.Type)}, {Text: string(condition.Status), Tone: conditionTone(condition)}}, string(condition.Reason))
	}
	if s.Stale {
		page.Gap()
		page.Say(0, screen.Busy, "katagate has not yet answered the latest change. If that lasts, check that it is installed and running.")
	}
	drawConditionMessages(page, s.Conditions, s.Groups)
	page.Gap()
	drawGroups(page, s.Groups, func(g Group) bool { return !g.routine() && g.Phase != katav1.PhaseIneligible })
	drawBullets(page, "Warnings", s.Warnings)
	// Pointing at an ineligible node would lead away from whatever else is wrong.
	degraded := s.condition(katav1.ConditionDegraded).IsTrue()
	if i := slices.IndexFunc(s.Groups, func(g Group) bool { return g.Phase.Failed() || (g.Phase == katav1.PhaseIneligible && !degraded) }); i >= 0 {
		page.Gap()
		page.Command(0, "For the evidence: oc kata explain "+s.Groups[i].Nodes[0])
	}
}

func (s *Status) drawBar(page *screen.Page) {
	if s.Deleting || s.TotalNodes <= 0 {
		page.Say(0, screen.Plain, s.Progress())
		return
	}
	const width = 30
	full := min(max(width*s.ReadyNodes/s.TotalNodes, 0), width)
	bar := "[" + strings.Repeat("#", full) + strings.Repeat(".", width-full) + "]"
	tone := map[Verdict]screen.Tone{Done: screen.Good, Unfinished: screen.Busy, NeedsAttention: screen.Bad}[s.Verdict]
	page.Row(0, []int{0}, []screen.Cell{{Text: bar, Tone: tone}}, s.Progress())
}

func conditionTone(condition katav1.Condition) screen.Tone {
	if !condition.IsTrue() {
		return screen.Plain
	}
	return map[katav1.ConditionType]screen.Tone{
		katav1.ConditionReady: screen.Good, katav1.ConditionInProgress: screen.Busy, katav1.ConditionDegraded: screen.Bad,
	}[condition.Type]
}
