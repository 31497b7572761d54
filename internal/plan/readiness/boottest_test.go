package readiness_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/readiness"
	"github.com/katagate/katagate/internal/probe"
)

const configFile = "/etc/kata-containers/configuration.toml"

var editedAt = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// judgeEdited judges a proven node whose configuration has changed to one that raises a suspicion.
func judgeEdited(runtime readiness.Runtime, results ...facts.BootTestResult) (readiness.Verdict, readiness.Label) {
	suspicion := katav1.Check{Name: "kata-config", Stage: katav1.StageRuntime, Result: katav1.CheckFail, Suspicion: true}
	n := &facts.Node{
		BootID: "this", PodsKnown: true, Labels: labels.Set{katav1.RoleLabel: ""}, ProbePod: &facts.ProbePod{Ready: true},
		Report: &katav1.ProbeReport{BootID: "this", ConfigDigest: "edited", Checks: []katav1.Check{suspicion}, Kata: katav1.KataInfo{ConfigFile: configFile}},
	}
	for _, result := range results {
		n.BootTests = append(n.BootTests, facts.BootTest{Label: katav1.RoleLabel, For: "this/edited", Since: editedAt, Result: result})
	}
	proof := memory.Proof{Proven: memory.Place{Boot: "this"}, BootTest: memory.BootTest{For: "this/before"}}
	n.Memory.Classes = []memory.Class{{Label: katav1.RoleLabel, Proof: proof}}
	class := n.Class(facts.Class{Name: "kata", Handler: "kata", Label: katav1.RoleLabel})
	judge := readiness.Judge{Spec: new(katav1.KataConfigSpec{}.WithDefaults()), Cluster: &facts.Cluster{}, Now: editedAt}
	verdict := judge.Verdict(&class, runtime)
	return verdict, readiness.DecideLabel(&class, &verdict, readiness.Claim{Wanted: true, Tracked: true}, judge.Now)
}

func TestAnEditOnAProvenNodeIsTested(t *testing.T) {
	for name, runtime := range map[string]readiness.Runtime{
		"of any file":              {Promised: true},
		"that the MCO has noticed": {Promised: true, Degraded: cause.Say(katav1.ReasonUpdateDegraded, "Content mismatch.")},
		"of our settings":          {Promised: true, Settings: facts.Digests{probe.SettingsFile(configFile): "ours"}},
	} {
		verdict, label := judgeEdited(runtime)
		assert.True(t, verdict.BootTest, "an edit %s starts a test", name)
		assert.True(t, label.Present, name)
		_, label = judgeEdited(runtime, facts.OwnKernel)
		assert.True(t, label.Present, name)
		_, label = judgeEdited(runtime, facts.Crashed)
		assert.False(t, label.Present, "an edit %s that fails its test costs the role", name)
	}
}

func TestARetestOutlivesAReportThatHadNoDigest(t *testing.T) {
	gpu := facts.Class{Name: "kata-gpu", Handler: "kata-gpu", Label: katav1.ClassLabel("kata-gpu")}
	n := &facts.Node{
		BootID: "this", PodsKnown: true, Labels: labels.Set{gpu.Label: ""}, ProbePod: &facts.ProbePod{Ready: true},
		BootTests: []facts.BootTest{{Label: gpu.Label, For: "this", Since: editedAt, Result: facts.Running}},
	}
	n.Memory.Classes = []memory.Class{{Label: gpu.Label, Proof: memory.Proof{Proven: memory.Place{Boot: "this"}}}}
	class := n.Class(gpu)
	spec := katav1.KataConfigSpec{AdditionalClasses: []katav1.AdditionalClass{{Name: gpu.Name}}}.WithDefaults()
	judge := readiness.Judge{Spec: &spec, Cluster: &facts.Cluster{}, Now: editedAt}
	assert.True(t, judge.Verdict(&class, readiness.Runtime{Promised: true}).BootTest)
}
