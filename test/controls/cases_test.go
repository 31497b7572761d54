package controls

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/report"
	"github.com/katagate/katagate/internal/cli/source"
	"github.com/katagate/katagate/internal/cli/verb"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/validate"
	"github.com/katagate/katagate/test/model"
)

var casesFile = flag.String("cases", "", "where to write the cases for console/test/specs/cases.test.ts")

// cases are what the Go code says. They are not committed, and so cannot fall behind it.
type cases struct {
	Clusters []clusterCase `json:"clusters"`
	// Selectors says of each whether the operator takes it.
	Selectors map[string]bool `json:"selectors"`
}

type clusterCase struct {
	Name   string             `json:"name"`
	Config *katav1.KataConfig `json:"config"`
	// Effects has those of each control that would change something, by its label.
	Effects map[string][]string `json:"effects"`
	// Approvals has each name that can be approved.
	Approvals map[string]approvalCase `json:"approvals"`
	Nodes     []nodeCase              `json:"nodes"`
}

type approvalCase struct {
	Patch   verb.Patch `json:"patch"`
	Effects []string   `json:"effects"`
}

type nodeCase struct {
	Node    *corev1.Node        `json:"node"`
	Record  *katav1.KataNode    `json:"record,omitempty"`
	Steps   []report.Step       `json:"steps"`
	Next    string              `json:"next,omitempty"`
	Effects map[string][]string `json:"effects"`
}

func TestCasesForTheConsole(t *testing.T) {
	all := cases{Selectors: selectorCases()}
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		t.Run(name, func(t *testing.T) { all.Clusters = append(all.Clusters, caseOf(t, name)) })
	}
	if *casesFile == "" {
		return
	}
	data, err := json.Marshal(all)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Dir(*casesFile), 0o750))
	require.NoError(t, os.WriteFile(*casesFile, data, 0o600))
}

func caseOf(t *testing.T, name string) clusterCase {
	w := clusters[name](t)
	c := clusterCase{
		Name: name, Config: w.Config(), Approvals: map[string]approvalCase{},
		Effects: effectsOfEach(t, w, map[string]verb.Verb{"Pause rollout": verb.Pause(), "Resume rollout": verb.Resume()}),
	}
	require.Len(t, c.Effects, 1, "either pause or resume applies")
	for _, approval := range verb.Unapproved(w.Config()) {
		outcome, err := outcomeOf(t, w, verb.Approve(approval))
		require.NoError(t, err)
		c.Approvals[approval] = approvalCase{Patch: outcome.Patch, Effects: outcome.Effects}
	}

	objects, err := w.Operator.Cluster.ReadFresh(t.Context())
	require.NoError(t, err)
	require.NoError(t, w.Operator.Cluster.Ask(t.Context(), objects, facts.PodQuery{Everywhere: true}))
	for _, host := range w.Hosts() {
		explanation, err := report.NewExplanation(&source.Cluster{Objects: objects}, host.Name, w.Clock.Now())
		require.NoError(t, err)
		verbs := map[string]verb.Verb{"Retry": verb.Retry(host.Name, w.Clock.Now()), "Exclude": verb.Exclude(host.Name, ""), "Include": verb.Include(host.Name)}
		c.Nodes = append(c.Nodes, nodeCase{
			Node: host.Node(), Record: model.Get[*katav1.KataNode](w, host.Name),
			Steps: explanation.Steps, Next: explanation.Next, Effects: effectsOfEach(t, w, verbs),
		})
	}
	return c
}

// effectsOfEach leaves out a verb that refuses, or has nothing to do.
func effectsOfEach(t *testing.T, w *model.World, verbs map[string]verb.Verb) map[string][]string {
	effects := map[string][]string{}
	for label, v := range verbs {
		outcome, err := outcomeOf(t, w, v)
		if err == nil && outcome.Changed {
			effects[label] = outcome.Effects
		}
	}
	return effects
}

func selectorCases() map[string]bool {
	isTaken := map[string]bool{}
	for _, text := range []string{
		"kata=true", "example.com/rack in (a,b), !gpu", "a=", "A_b.c-d=E", "a=-b", "Example.com/a=b", "a/b/c", "/a", "a=" + strings.Repeat("v", 64),
		strings.Repeat("a.", 126) + "b/c", strings.Repeat("a.", 127) + "b/c", katav1.ClassLabel("kata-cc"), katav1.DistributionLabel,
		katav1.RoleLabel, katav1.RoleLabel + "=", "!" + katav1.EnrolledLabel, "a=b, " + katav1.SelectedLabel + " in (x,y)",
	} {
		selector, err := metav1.ParseToLabelSelector(text)
		isTaken[text] = err == nil && len(validate.Spec(katav1.KataConfigSpec{KataConfigPoolSelector: selector})) == 0
	}
	return isTaken
}
