package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan"
)

var now = time.Date(2026, time.March, 4, 12, 0, 0, 0, time.UTC)

// fleet is a rendered pool and workers that wait for their turn, each then shaped by the caller.
func fleet(size int, name string, shape func(i int, n *plan.Node)) *plan.Snapshot {
	snapshot := &plan.Snapshot{
		Config: &katav1.KataConfig{Spec: katav1.KataConfigSpec{Rollout: katav1.RolloutSpec{MaxUnavailable: new(intstr.FromString("20%"))}}},
		APIs:   plan.APIs{MachineConfig: true, OpenShift: true},
		Pools: []plan.Pool{
			{Name: "master", Selector: labels.SelectorFromSet(labels.Set{"node-role.kubernetes.io/master": ""})},
			{Name: "worker", Selector: labels.SelectorFromSet(labels.Set{"node-role.kubernetes.io/worker": ""}), Target: "rendered-worker-1"},
			{
				Name: katav1.PoolName, Selector: labels.SelectorFromSet(labels.Set{katav1.EnrolledLabel: ""}), Ours: true, Intact: true,
				Target: "rendered-kata-oc-1", Sources: []string{katav1.ExtensionConfigName},
			},
		},
		Rendered:   map[string]plan.RenderedConfig{"rendered-kata-oc-1": {Extensions: []string{"sandboxed-containers"}}},
		Extensions: []plan.ExtensionConfig{{Name: katav1.ExtensionConfigName, Pool: katav1.PoolName, Extension: "sandboxed-containers", Ours: true, Intact: true}},
		Nodes:      make([]plan.Node, size),
	}
	for i := range snapshot.Nodes {
		report := &katav1.ProbeReport{BootID: "boot", Checks: []katav1.Check{{Name: "kvm", Stage: katav1.StageHardware, Result: katav1.CheckPass}}}
		for range 11 {
			report.Checks = append(report.Checks, katav1.Check{Name: "part", Stage: katav1.StageRuntime, Result: katav1.CheckPass})
		}
		snapshot.Nodes[i] = plan.Node{
			Name: fmt.Sprintf("%s-%04d", name, i), BootID: "boot", Ready: true, OS: "linux", Architecture: "amd64",
			Labels:  labels.Set{"node-role.kubernetes.io/worker": "", katav1.SelectedLabel: "", "topology.kubernetes.io/zone": fmt.Sprint(i % 3)},
			Machine: plan.Machine{Current: "rendered-worker-1", Desired: "rendered-worker-1", Idle: true},
			Report:  report, ProbePod: &plan.ProbePod{Ready: true},
		}
		shape(i, &snapshot.Nodes[i])
	}
	return snapshot
}

func enrol(n *plan.Node) {
	n.Labels[katav1.EnrolledLabel] = ""
	n.Machine.Current, n.Machine.Desired = "rendered-kata-oc-1", "rendered-kata-oc-1"
}

func TestTheStatusOfAHugeFailureFitsInOneObject(t *testing.T) {
	long := strings.Repeat("\x1b<é", 20_000) // each of these grows in JSON
	snapshot := fleet(5000, strings.Repeat("n", 248), func(i int, n *plan.Node) {
		switch i % 8 { // so that every list is full
		case 0:
			enrol(n)
			n.Labels[katav1.RoleLabel] = ""
		case 1:
			enrol(n)
			n.Report = nil
		case 2:
			n.Architecture = long
		case 3, 4:
			enrol(n)
			delete(n.Labels, katav1.EnrolledLabel)
			n.Machine.Desired, n.Machine.Degraded, n.Machine.Reason = "rendered-worker-1", i%8 == 3, long
		case 5:
			enrol(n)
			delete(n.Labels, "node-role.kubernetes.io/worker")
		case 6:
			enrol(n)
			n.Machine.Idle, n.Machine.Degraded, n.Machine.Reason = false, true, long
		}
	})
	snapshot.Pools[2].NodeError = long
	planned := plan.Make(snapshot, now)

	status, err := json.Marshal(planned.Status)
	require.NoError(t, err)
	assert.Len(t, planned.Status.KataNodes.FailedToInstall, katav1.MaxListedNodes)
	assert.Greater(t, len(status), 1_000_000, "the test fills every list")
	assert.Less(t, len(status), 1_200_000, "etcd takes 1.5 MiB, and the spec and metadata need room")
	for _, node := range planned.Nodes {
		assert.LessOrEqual(t, len(node.Record.Message), 1024)
		assert.NotContains(t, node.Record.Message, "\x1b")
	}
}

// BenchmarkPlan plans 5,000 nodes in mid-rollout: half are ready, half wait.
func BenchmarkPlan(b *testing.B) {
	snapshot := fleet(5000, "worker", func(i int, n *plan.Node) {
		if i%2 == 0 {
			enrol(n)
			n.Labels[katav1.RoleLabel] = ""
		}
	})
	for i, node := range plan.Make(snapshot, now).Nodes {
		snapshot.Nodes[i].Record = &node.Record
	}
	for b.Loop() {
		plan.Make(snapshot, now)
	}
}
