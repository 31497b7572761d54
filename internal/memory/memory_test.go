package memory_test

import (
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
)

const (
	prefix = "kataconfiguration.openshift.io/"
	stamp  = "2026-03-04T12:00:00Z"
)

var noon = time.Date(2026, time.March, 4, 12, 0, 0, 0, time.UTC)

func annotated(pairs ...string) *metav1.ObjectMeta {
	meta := &metav1.ObjectMeta{UID: "uid", Labels: map[string]string{katav1.EnrolledLabel: ""}, Annotations: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		meta.Annotations[prefix+pairs[i]] = pairs[i+1]
	}
	return meta
}

// storedAgain checks that what was migrated is read back the same, with no KataNode.
func storedAgain(t *testing.T, node *metav1.ObjectMeta, read memory.OnNode) {
	t.Helper()
	assert.True(t, read.Outdated)
	read.Write(node.Annotations)
	assert.Len(t, node.Annotations, 2)
	read.Outdated = false
	assert.Equal(t, read, memory.ReadNode(node, nil))
}

func TestANodeOfFormat1IsReadFromItsKataNode(t *testing.T) {
	node := annotated("role-removed", "2 "+stamp)
	record := katav1.NodeRecord{
		NodeUID: "uid", Phase: katav1.PhaseBroken, ProvenBootID: "a", BrokenBootID: "a",
		VerifyingBootID: "a", VerifyingSince: metav1.NewMicroTime(noon), InstallStartedAt: metav1.NewTime(noon),
	}
	read := memory.ReadNode(node, &katav1.KataNodeStatus{NodeRecord: record})
	assert.Equal(t, memory.Grant{Action: katav1.ActionInstall, At: noon}, read.Grant)
	assert.Equal(t, memory.Node{Selection: memory.Selected, Classes: []memory.Class{{
		Label: katav1.RoleLabel, Withdrawals: memory.Withdrawals{Count: 2, Last: noon},
		Proof: memory.Proof{
			Proven: memory.Place{Boot: "a"}, Failed: memory.Place{Boot: "a"}, Awaited: memory.Awaited{Boot: "a", Since: noon, Final: true, RanOut: true},
		},
	}}}, read.Memory)
	storedAgain(t, node, read)
}

func TestANodeOfFormat2IsReadWithoutItsKataNode(t *testing.T) {
	node := annotated(
		"proven-config", "failed-on-rendered-kata-oc-1", "unproven-since", stamp, "deselected-since", stamp,
		"classes", `{"cc":{"handler":"kata-tdx","provenBoot":"a"}}`, "proven-classes", "kata,cc", "started", "RollBack "+stamp+" abc",
	)
	read := memory.ReadNode(node, nil)
	assert.Equal(t, memory.Grant{Action: katav1.ActionRollBack, At: noon, Retry: "abc"}, read.Grant)
	assert.Equal(t, noon, read.Memory.DeselectedAt)
	main := read.Memory.Class(katav1.RoleLabel)
	assert.True(t, main.WasProven())
	assert.Equal(t, "rendered-kata-oc-1", main.Failed.Config)
	assert.Equal(t, memory.Awaited{Since: noon, Final: true}, main.Awaited)
	assert.Equal(t, memory.Class{
		Label: katav1.ClassLabel("cc"), Handler: "kata-tdx", Selected: true,
		Proof: memory.Proof{Proven: memory.Place{Boot: "a", Config: "rendered-kata-oc-1"}},
	}, read.Memory.Class(katav1.ClassLabel("cc")))
	storedAgain(t, node, read)
}

func TestNoOtherRecordIsReadBack(t *testing.T) {
	for name, record := range map[string]katav1.NodeRecord{
		"today's":           {Format: katav1.RecordFormat, NodeUID: "uid", Phase: katav1.PhaseReady, ProvenBootID: "a"},
		"another machine's": {NodeUID: "other", Phase: katav1.PhaseReady, ProvenBootID: "a"},
	} {
		assert.Zero(t, memory.ReadNode(annotated(), &katav1.KataNodeStatus{NodeRecord: record}), name)
	}
}

func TestAPoolOfEitherFormatIsMigrated(t *testing.T) {
	two := intstr.FromInt(2)
	config := &katav1.KataConfig{ObjectMeta: *annotated("memory", `{"passedStages":["a"],"soaking":{"step":"b","since":"`+stamp+`"}}`)}
	pool := &mcfgv1.MachineConfigPool{
		ObjectMeta: *annotated("sets-max-unavailable", "true", "gate", `{"own":true,"pausedSince":"`+stamp+`","target":"t","failed":"x,y"}`),
		Spec:       mcfgv1.MachineConfigPoolSpec{MaxUnavailable: &two},
	}
	read, outdated := memory.ReadPool(pool, config)
	assert.True(t, outdated)
	assert.Equal(t, memory.Pool{
		Update:      memory.Update{Own: true, Target: "t", Since: noon, Failed: []memory.WaveNode{{Name: "x", Refuted: true}, {Name: "y", Refuted: true}}},
		PausedSince: noon, Pace: memory.Pace{Written: &two},
		Stages: memory.Stages{Config: "uid", Passed: []string{"a"}, Begun: "b", SoakingSince: noon},
	}, read)

	read.Write(pool.Annotations)
	again, outdated := memory.ReadPool(pool, &katav1.KataConfig{})
	assert.False(t, outdated)
	assert.Equal(t, read, again)
}

func TestANodeCannotNameALabelThatIsNotOurs(t *testing.T) {
	node := annotated("memory", `{"classes":[{"label":"node-role.kubernetes.io/worker"},{"label":"`+katav1.ClassLabel("a b")+`"}]}`)
	assert.Empty(t, memory.ReadNode(node, nil).Memory.Classes)
}

func TestFullAnnotationsSurviveTrimmingAndNeverGrow(t *testing.T) {
	full := annotated("memory", `{"selection":"Selected"}`, "filler", strings.Repeat("x", 250<<10))
	trimmed := annotated()
	memory.TrimNode(full.Annotations, trimmed.Annotations)
	read := memory.ReadNode(trimmed, nil)
	assert.True(t, read.NoRoom)

	read.Memory.DeselectedAt = noon
	read.Write(full.Annotations)
	assert.JSONEq(t, `{"selection":"Selected"}`, full.Annotations[katav1.MemoryAnnotation])
	read.Memory = memory.Node{}
	read.Write(full.Annotations)
	assert.NotContains(t, full.Annotations, katav1.MemoryAnnotation)
}
