package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

const (
	soaked        = "rollout: {updates: {soak: 3h}}"
	approved      = "rollout: {updates: {approval: Manual}}"
	onRackA       = "kataConfigPoolSelector: {matchLabels: {rack: a}}"
	canaryAndRest = ", rollout: {approvedStages: [rest], " +
		"stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}, soak: 1h}, {name: rest, approval: Manual}]}"
	// aSoak is past the end of that soak, and of the update after it.
	aSoak = 4 * time.Hour
)

func TestAnUpdateSoaksAndThenWaitsForItsOwnApproval(t *testing.T) {
	w, _ := installed(t, 3, "rollout: {updates: {soak: 3h, approval: Manual}}")
	w.AddConfig("worker")
	w.Run(2 * time.Hour)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
	assert.Equal(t, "True/Soaking", inProgress(w))
	assert.Empty(t, w.Config().Status.Approvals)

	w.LoseStatus()
	w.Restart()
	w.Run(aSoak)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
	assert.Equal(t, "True/WaitingForApproval", inProgress(w))
	assert.Equal(t, healthy, degraded(w))
	update := w.Config().Status.Update
	assert.Equal(t, katav1.UpdateWaitingForApproval, update.State)
	assert.Equal(t, []int32{1, 3}, []int32{update.UpdatedNodeCount, update.NodeCount})

	require.True(t, w.Approve())
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
	assert.Nil(t, w.Config().Status.Update)

	t.Log("The old approval is still in the spec.")
	w.AddConfig("worker")
	w.Run(aSoak)
	assert.Equal(t, []int{3, 2, 2}, w.Reboots())
	assert.Equal(t, "True/WaitingForApproval", inProgress(w))
}

func TestASoakNeedsItsNode(t *testing.T) {
	inEachCase(t, map[string]func(*model.Host){
		"broken":   func(h *model.Host) { h.NoInitrd = true },
		"deleted":  (*model.Host).Leave,
		"excluded": func(h *model.Host) { h.Exclude(true) },
		"down":     func(h *model.Host) { h.PowerOff(true) },
	}, func(t *testing.T, lose func(*model.Host)) {
		w, hosts := installed(t, 3, soaked)
		w.AddConfig("worker")
		w.Run(time.Hour)
		lose(hosts[0])
		w.Run(aSoak)
		assert.Equal(t, []int{1, 1}, []int{hosts[1].Reboots, hosts[2].Reboots})
		assert.Contains(t, degraded(w), "True/")
	})
}

func TestANewerConfigWaitsBehindAnUnapprovedOne(t *testing.T) {
	w, _ := installed(t, 3, approved)
	w.AddConfig("worker")
	w.Run(aWhile)
	w.AddConfig("worker")
	w.Run(aWhile)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())

	require.True(t, w.Approve())
	w.Run(aWhile)
	assert.Equal(t, "True/WaitingForApproval", inProgress(w), "the newer config has a first wave of its own")
	require.True(t, w.Approve())
	w.Run(aWhile)
	assert.Equal(t, finished, inProgress(w))
}

func TestARevertNeedsNoSoakOrApproval(t *testing.T) {
	w, _ := installed(t, 5, "rollout: {maxFailures: 1, updates: {soak: 3h, approval: Manual}}")
	w.AddBadConfig()
	w.Run(aWhile)
	require.Equal(t, []int{2, 2, 1, 1, 1}, w.Reboots())
	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Equal(t, []int{3, 3, 1, 1, 1}, w.Reboots())
	assert.Equal(t, finished, inProgress(w))
}

func TestOnlyAConfigThatNodesStillRunIsARevert(t *testing.T) {
	// withTwoChanges approves a logLevel, and adds a bad config while the last node reboots for that.
	withTwoChanges := func(t *testing.T) *model.World {
		w, hosts := installed(t, 3, approved)
		w.Apply(approved + ", logLevel: debug")
		w.Run(aWhile)
		require.True(t, w.Approve())
		w.RunUntil(func() bool { return hosts[2].Node().Spec.Unschedulable })
		w.AddBadConfig()
		w.Run(aWhile)
		require.Equal(t, []int{3, 2, 2}, w.Reboots())
		return w
	}
	t.Run("back to the approved one", func(t *testing.T) {
		w := withTwoChanges(t)
		w.RevertBadConfig()
		w.Run(aWhile)
		assert.Equal(t, []int{4, 2, 2}, w.Reboots())
		assert.Equal(t, finished, inProgress(w))
	})
	t.Run("back to one that no node runs", func(t *testing.T) {
		w := withTwoChanges(t)
		w.Apply("rollout: {paused: true, maxFailures: 1, updates: {approval: Manual}}")
		w.Run(time.Minute)
		w.RevertBadConfig()
		w.Apply("rollout: {maxFailures: 1, updates: {approval: Manual}}")
		w.Run(aWhile)
		assert.Equal(t, "True/WaitingForApproval", inProgress(w), w)
	})
}

// widened has finished its stages on rack a, and has just been given rack b.
func widened(t *testing.T) (w *model.World, newCanary *model.Host) {
	t.Helper()
	w = model.New(t)
	w.Join("a0", "worker", "rack=a", "canary=true")
	w.Join("a1", "worker", "rack=a")
	w.Join("b0", "worker", "rack=b")
	newCanary = w.Join("b1", "worker", "rack=b", "canary=true")
	w.Apply(onRackA + canaryAndRest)
	w.Run(aSoak)
	require.Equal(t, []string{"a0", "a1"}, w.WithRole())
	w.Apply("kataConfigPoolSelector: {matchExpressions: [{key: rack, operator: In, values: [a, b]}]}" + canaryAndRest)
	return w, newCanary
}

func TestAnOldCanaryVouchesForNoNewRack(t *testing.T) {
	w, newCanary := widened(t)
	newCanary.Cordon(true)
	w.Run(time.Minute)
	newCanary.Exclude(true)
	w.Run(aSoak)
	assert.Equal(t, "True/StageEmpty", degraded(w))
	assert.Empty(t, w.Config().Status.Approvals)
}

func TestAnUndoneEditLeavesNoApprovalToGive(t *testing.T) {
	w, newCanary := widened(t)
	newCanary.Cordon(true)
	w.Run(time.Minute)
	w.Apply(onRackA + canaryAndRest)
	newCanary.Cordon(false)
	w.Run(aSoak)
	replacement := w.Join("a2", "worker", "rack=a")
	w.Run(aWhile)
	assert.Equal(t, ready, replacement.State())
}

func TestAnEditThatWidensTheSelectionRunsTheStagesAgain(t *testing.T) {
	w, _ := widened(t)
	w.Run(aWhile)
	assert.Equal(t, []string{"a0", "a1", "b1"}, w.WithRole())
	assert.Equal(t, "True/Soaking", inProgress(w))
	w.Run(aSoak)
	assert.Equal(t, "True/WaitingForApproval", inProgress(w))
	require.Len(t, w.Config().Status.Approvals, 1)
	assert.Equal(t, "rest", w.Config().Status.Approvals[0].Stage)

	require.True(t, w.Approve())
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 4)
	canary := w.Config().Status.Stages[0]
	assert.Greater(t, canary.FinishedAt.Sub(canary.StartedAt.Time), time.Hour)
	assert.Less(t, canary.FinishedAt.Sub(canary.StartedAt.Time), 2*time.Hour)

	t.Log("A node that joins by itself goes next.")
	joined := w.Join("b2", "worker", "rack=b")
	w.Run(aWhile)
	assert.Equal(t, ready, joined.State())
}

func TestAFreezeHoldsEvenANewNode(t *testing.T) {
	w, _ := installed(t, 2, "")
	start := w.Clock.Now()
	end := start.Add(3 * time.Hour).UTC().Format(time.RFC3339)
	w.Apply("rollout: {newNodes: Immediately, freezes: [{start: '" + start.Format(time.RFC3339) + "', end: '" + end + "', reason: Year end}]}")
	w.Run(time.Minute)
	joined := w.Join("x", "worker")
	w.Run(5 * time.Minute) // before an update would hold it too
	w.AddConfig("worker")
	w.Run(2 * time.Hour)
	assert.Equal(t, "WaitingToInstall/Frozen", joined.State())
	assert.Equal(t, []string{"w0", "w1"}, w.WithRole())
	assert.Equal(t, []int{1, 1}, w.Reboots()[:2])
	assert.Contains(t, message(w, katav1.ConditionInProgress), `"Year end", which ends at `+end)
	assert.Equal(t, healthy, degraded(w))
	w.Run(2 * time.Hour)
	assert.Equal(t, finished, inProgress(w))
	assert.Len(t, w.WithRole(), 3)
}

func TestANodeWhoseDrainWouldBeHeldStartsLast(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(3)
	w.StartPod("db", "runc", hosts[0])
	w.Budgets = []policyv1.PodDisruptionBudget{{
		ObjectMeta: metav1.ObjectMeta{Namespace: model.Get[*corev1.Pod](w, "db").Namespace, Name: "db"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
	}}
	w.Apply("")
	w.RunUntil(hosts[1].HasRole)
	assert.Equal(t, "WaitingToInstall/DrainWouldBlock", hosts[0].State())
	assert.Contains(t, hosts[0].Record().Message, "/db allows no eviction of db")
	w.RunUntil(hosts[2].HasRole)
	assert.Zero(t, hosts[0].Reboots)
	w.Run(aWhile)
	assert.True(t, hosts[0].HasRole())
}

func TestANodeThatStartsLastAwaitsNoProbeOfANodeThatIsBehindIt(t *testing.T) {
	inEachCase(t, map[string]string{
		"in a later rack":  "[{name: all, topologyKey: rack}]",
		"in a later stage": "[{name: first, selector: {matchLabels: {rack: '1'}}}]",
	}, func(t *testing.T, stages string) {
		w := model.New(t)
		guarded := w.Join("a", "worker", "rack=1")
		guarded.GuardWithBudget(true)
		w.Join("b", "worker", "rack=2").ProbeDown = true
		w.Apply("rollout: {stages: " + stages + "}")
		w.Run(aWhile)
		assert.Equal(t, "Installing/DrainBlocked", guarded.State())
	})
}

func TestEveryNodeNamesARackWhoseLastNodeAwaitsAProbe(t *testing.T) {
	w := model.New(t)
	w.Join("a", "worker", "rack=1").GuardWithBudget(true)
	w.Join("b", "worker", "rack=1").ProbeDown = true
	w.Workers(2, "rack=2")
	w.Apply("rollout: {stages: [{name: all, topologyKey: rack}]}")
	w.Run(aWhile)
	const behind = "WaitingToInstall/WaitingForStage"
	assert.Equal(t, []string{"WaitingToInstall/DrainWouldBlock", "WaitingToInstall/ProbeUnavailable", behind, behind}, w.States())
}

// No two nodes are deselected in quite the same instant.
func TestARemovalWhoseDrainWouldBeHeldWaitsForOneThatIsJustBehind(t *testing.T) {
	for steps := 1; steps <= 3; steps++ { // the last ends just as the first node asks for its turn
		w := model.New(t)
		hosts := w.Workers(4, "kata=true")
		w.Apply("kataConfigPoolSelector: {matchLabels: {kata: 'true'}}")
		w.Run(2 * aWhile)
		blockDrain(w, hosts[0])
		hosts[0].Label("kata=false")
		for range steps {
			w.Step()
		}
		hosts[1].Label("kata=false")
		w.Run(aWhile)
		assert.Equal(t, []string{"Uninstalling/DrainBlocked", "-"}, w.States()[:2], "%d steps behind", steps)
	}
}

func TestAHeldDrainDoesNotWaitForANodeThatCannotBeWritten(t *testing.T) {
	w, hosts := installed(t, 2, "")
	blockDrain(w, hosts[0])
	w.Refuse = func(o client.Object) error {
		if _, isNode := o.(*corev1.Node); isNode && o.GetName() == hosts[1].Name {
			return apierrors.NewBadRequest("denied by a webhook")
		}
		return nil
	}
	w.DeleteConfig()
	w.Run(10 * time.Minute)
	assert.Equal(t, "Uninstalling/DrainBlocked", hosts[0].State())
}

func TestAnIdlePodHoldsNoRemoval(t *testing.T) {
	inEachCase(t, map[string]func(*model.World, *model.Host){
		"exclusion": func(_ *model.World, h *model.Host) { h.Exclude(true) },
		"deletion":  func(w *model.World, _ *model.Host) { w.DeleteConfig() },
	}, func(t *testing.T, remove func(*model.World, *model.Host)) {
		w, hosts := installed(t, 2, "")
		w.StartPod("spare", "kata", hosts[0])
		remove(w, hosts[0])
		w.Run(aWhile)
		require.Equal(t, 1, hosts[0].Reboots)
		model.Edit(w, "spare", func(pod *corev1.Pod) {
			pod.Annotations = map[string]string{model.SafeToEvict: "true"}
		})
		w.Run(aWhile)
		assert.Equal(t, 2, hosts[0].Reboots)
	})
}

func TestTheHistoriesTellWhatHappened(t *testing.T) {
	w, hosts := installed(t, 2, approved)
	w.Apply("rollout: {paused: true, updates: {approval: Manual}}")
	w.Run(time.Minute)
	w.AddConfig("worker")
	w.Run(aWhile)
	w.Apply(approved)
	w.Run(aWhile)
	require.True(t, w.Approve())
	w.Run(aWhile)
	hosts[0].Reboot()
	w.Run(aWhile)
	hosts[1].Exclude(true)
	w.Run(aWhile)

	var events []katav1.FleetEvent
	for _, entry := range w.Config().Status.History.All() {
		events = append(events, entry.Event)
	}
	assert.Equal(t, []katav1.FleetEvent{"Paused", "Resumed", "UpdateStarted", "Approved", "UpdateFinished", "NodesRemoved"}, events)

	var reboots []katav1.Action
	losses := 0
	for _, entry := range model.Get[*katav1.KataNode](w, hosts[0].Name).Status.History.All() {
		if entry.RebootFor != "" {
			reboots = append(reboots, entry.RebootFor)
		}
		if entry.RebootFor == katav1.ActionUpdate {
			assert.Contains(t, entry.Message, "which changes the MachineConfig ")
		}
		if entry.LostRole {
			losses++
		}
	}
	assert.Equal(t, []katav1.Action{"Install", "Update", "Unknown"}, reboots)
	assert.Equal(t, 2, losses)
}

func TestASlipInTheSelectorNeedsAPersonUntilItsWindowOpens(t *testing.T) {
	w, hosts := installed(t, 3, onlyKata)
	w.Apply(onlyKata + ", rollout: {windows: [{days: [Sun], start: '02:00', end: '03:00'}]}")
	hosts[0].Label("kata=ture")
	w.Run(aWhile)
	attention := w.Config().Status.Attention
	require.Len(t, attention, 1)
	assert.Equal(t, katav1.ReasonDeselected, attention[0].Reason)
	assert.Equal(t, "Sunday 02:00", attention[0].Deadline.UTC().Format("Monday 15:04"))

	hosts[0].Exclude(true)
	w.Run(time.Minute)
	assert.Empty(t, w.Config().Status.Attention)
}

func TestANodeThatIsShortOfDiskSpaceIsNotReady(t *testing.T) {
	w, hosts := installed(t, 2, "")
	node := hosts[0].Node().DeepCopy()
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue})
	model.Edit(w, node.Name, func(stored *corev1.Node) { stored.Status = node.Status })
	w.Operate()
	assert.Equal(t, int32(1), w.Config().Status.KataNodes.ReadyNodeCount)
	require.Len(t, w.Config().Status.Attention, 1)
	assert.Contains(t, w.Config().Status.Attention[0].Message, "short of disk space")
}
