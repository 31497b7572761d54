package verb

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/screen"
	"github.com/katagate/katagate/internal/shell"
)

// Outcome is what a verb did, or in a dry run would do.
type Outcome struct {
	// Kind and Name are those of the object that the verb edits.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Changed is false if the object was as asked already.
	Changed bool   `json:"changed"`
	DryRun  bool   `json:"dryRun,omitempty"`
	Message string `json:"message"`
	// Effects say what happens now.
	Effects []string `json:"effects,omitempty"`
	Patch   Patch    `json:"patch,omitzero"`
	Next    string   `json:"next,omitempty"`

	// locks is true if the patch is right only for the version that was read.
	locks bool
}

// Patch is a JSON merge patch, in which null removes a key.
type Patch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata,omitzero"`
	Spec struct {
		Rollout struct {
			Paused          *bool    `json:"paused,omitempty"`
			ApprovedStages  []string `json:"approvedStages,omitempty"`
			ApprovedChanges []string `json:"approvedChanges,omitempty"`
		} `json:"rollout"`
	} `json:"spec,omitzero"`
}

func annotate(key string, value *string) (patch Patch) {
	patch.Metadata.Annotations = map[string]*string{key: value}
	return patch
}

var watchStatus = shell.OC("kata", "status", "--watch").String()

// holds says what keeps a reboot from starting at once, apart from what the verb itself lifts.
func holds(config *katav1.KataConfig, lifted ...katav1.Reason) []string {
	var all []string
	if config.Spec.Rollout.Paused && !slices.Contains(lifted, katav1.ReasonPaused) {
		all = append(all, "The rollout is paused. No reboot starts until you resume it: "+shell.OC("kata", "resume").String())
	}
	if len(config.Spec.Rollout.Windows) > 0 {
		all = append(all, "Reboots start only inside spec.rollout.windows.")
	}
	if len(config.Spec.Rollout.Freezes) > 0 {
		all = append(all, "No reboot starts during one of spec.rollout.freezes.")
	}
	if !config.DeletionTimestamp.IsZero() {
		all = append(all, "The KataConfig is being deleted, so no install starts.")
	}
	if isHalted(config) && !slices.Contains(lifted, katav1.ReasonHalted) {
		all = append(all, "Installs are halted for as long as more nodes have failed than spec.rollout.maxFailures allows.")
	}
	degraded := config.Status.Condition(katav1.ConditionDegraded)
	if degraded.IsTrue() && degraded.Reason != katav1.ReasonNodesFailed && !slices.Contains(lifted, degraded.Reason) {
		all = append(all, "The KataConfig is degraded ("+string(degraded.Reason)+"), which may hold the rollout.")
	}
	return all
}

// isHalted also looks in attention, as InProgress does not tell of a halt that holds only a change.
func isHalted(config *katav1.KataConfig) bool {
	isHalt := func(item katav1.AttentionItem) bool { return item.Reason == katav1.ReasonHalted }
	return config.Status.Condition(katav1.ConditionInProgress).Reason == katav1.ReasonHalted || slices.ContainsFunc(config.Status.Attention, isHalt)
}

// Draw says what was done, what follows, and how a file would say the same.
func (o *Outcome) Draw(page *screen.Page) {
	if !o.Changed {
		page.Say(0, screen.Strong, o.Message+" Nothing was changed.")
		return
	}
	if o.DryRun {
		page.Say(0, screen.Busy, "Dry run: nothing was changed. Without --dry-run:")
	}
	page.Say(0, screen.Strong, o.Message)
	for _, effect := range o.Effects {
		page.Row(0, []int{0}, []screen.Cell{{Text: "-"}}, effect)
	}
	o.drawFileChange(page)
	if o.Next != "" && !o.DryRun {
		page.Gap()
		page.Hint("Next:", o.Next)
	}
}

func (o *Outcome) drawFileChange(page *screen.Page) {
	page.Heading("If the %s %s comes from a file, change it there too", o.Kind, o.Name)
	for key, value := range o.Patch.Metadata.Annotations {
		if value == nil {
			page.Say(2, screen.Plain, "Remove the annotation "+key+".")
			return
		}
	}
	file, _ := yaml.Marshal(o.Patch) // it holds only strings and booleans
	for line := range strings.Lines(string(file)) {
		page.Command(2+len(line)-len(strings.TrimLeft(line, " ")), line)
	}
}
