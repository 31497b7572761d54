package model_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/test/model"
)

func TestAFinishedUpdateIsNotProof(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	host.NoInitrd = true
	w.Apply("")
	w.Run(9 * time.Minute)
	assert.Equal(t, "Verifying/CheckFailed", host.State(), "the guest image may still be building")
	w.Run(5 * time.Minute)
	assert.Equal(t, "FailedToInstall/CheckFailed", host.State())
	assert.Equal(t, "Check initrd failed: missing", host.Record().Message)
	assert.Equal(t, "True/NodesFailed", degraded(w))

	host.NoInitrd = false
	w.Run(time.Minute)
	assert.Equal(t, ready, host.State())
	assert.Equal(t, healthy, degraded(w))
}

func TestANodeIsNotCalledReadyBeforeItHasTheRole(t *testing.T) {
	nodes := corev1.Resource("nodes")
	inEachCase(t, map[string]error{
		"the write loses a race": apierrors.NewConflict(nodes, "w0", errors.New("modified")),
		"the write is refused":   apierrors.NewForbidden(nodes, "w0", errors.New("denied")),
	}, func(t *testing.T, answer error) {
		w, hosts := installed(t, 1, noBootTest)
		hosts[0].NoInitrd = true
		w.Run(aWhile)

		hosts[0].NoInitrd = false
		w.Refuse = func(o client.Object) error {
			if _, isNode := o.(*corev1.Node); isNode {
				return answer
			}
			return nil
		}
		w.Run(time.Minute)
		require.Empty(t, w.WithRole())
		assert.NotEqual(t, katav1.PhaseReady, hosts[0].Record().Phase)

		w.Refuse = nil
		w.Run(aWhile)
		assert.Equal(t, ready, hosts[0].State())
	})
}

func TestAPassingReportThatIsOutdatedGivesNoRole(t *testing.T) {
	w, hosts := installed(t, 1, noBootTest)
	hosts[0].NoInitrd = true
	w.Run(aWhile)

	hosts[0].NoInitrd = false
	hosts[0].RunPods()
	model.Deliver[*katav1.KataNode](w)
	hosts[0].NoInitrd = true
	hosts[0].RunPods()
	hosts[0].Reconcile()
	assert.Empty(t, w.WithRole())
}

func TestAHandlerThatTheKubeletDoesNotListIsNotProof(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	model.Edit(w, host.Name, func(n *corev1.Node) { n.Status.RuntimeHandlers = []corev1.NodeRuntimeHandler{{Name: "crun"}} })
	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, "FailedToInstall/HandlerNotLoaded", host.State())
}

func TestSilenceAndDoubtKeepTheRole(t *testing.T) {
	w, hosts := installed(t, 3, "")
	hosts[0].ProbeDown = true
	hosts[1].Unreadable = true
	hosts[2].PowerOff(true)
	w.Restart()
	w.Run(24 * time.Hour)
	assert.Equal(t, []string{"Ready/ProbeSilent", "Ready/CheckInconclusive", "Ready/NodeDown"}, w.States())
	assert.Len(t, w.WithRole(), 3)
}

func TestDoubtDoesNotBringTheRoleBack(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].NoInitrd = true
	w.Step()
	assert.Equal(t, "Broken/CheckFailed", hosts[0].State())
	assert.Equal(t, []string{"w0"}, w.Config().Status.KataNodes.FailedToInstall)

	hosts[0].Unreadable = true
	hosts[0].Label("kata-oc")
	w.Run(aWhile)
	assert.Empty(t, w.WithRole())
}

func TestARebootNeedsFreshProof(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].ProbeDown = true
	hosts[0].Reboot()
	w.Run(time.Minute)
	assert.Equal(t, "Verifying/WaitingForProbe", hosts[0].State())
	assert.Empty(t, w.WithRole())
	w.Run(aWhile)
	assert.Equal(t, "Broken/ProbeUnavailable", hosts[0].State())
}

func TestKataPodsKeepTheRoleAcrossARebootUntilTheTimeout(t *testing.T) {
	for _, watched := range []string{"", "elsewhere"} {
		w, hosts := installed(t, 1, "")
		w.Watched = watched
		w.StartPod("job", "kata", hosts[0])
		hosts[0].NoInitrd = true
		hosts[0].Reboot()
		w.Run(9 * time.Minute)
		assert.True(t, hosts[0].HasRole())
		w.Run(2 * time.Minute)
		assert.False(t, hosts[0].HasRole())
		assert.Equal(t, "Broken/CheckFailed", hosts[0].State())
	}
}

func TestANewMachineUnderAnOldNameStartsOver(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].Leave()
	replacement := w.Join("w0", "worker", "kata-oc")
	w.Operate()
	assert.False(t, replacement.HasRole())
	assert.Empty(t, replacement.Record().ProvenBootID)
	w.Run(aWhile)
	assert.Equal(t, ready, replacement.State())
	assert.Equal(t, 1, replacement.Reboots)
}

func TestARoleThatKeepsComingBackIsReportedWithoutAWriteLoop(t *testing.T) {
	w, _ := installed(t, 1, onlyKata)
	stray := w.Join("x0", "worker")
	before := w.Writes
	for range 360 { // an hour of a MachineSet that has the label
		stray.Label("kata-oc")
		w.Step()
	}
	assert.Equal(t, "True/RoleContested", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), "x0")
	assert.Equal(t, []string{"RoleContested x0"}, attention(w))
	assert.Less(t, w.Writes-before, 20)

	w.Run(time.Hour)
	assert.False(t, stray.HasRole())
	assert.Equal(t, healthy, degraded(w))
	assert.NotContains(t, stray.Node().Annotations, katav1.MemoryAnnotation)
}

// A kubelet may write any annotation of its own node.
func TestARemovalDatedInTheFutureHoldsNothingUp(t *testing.T) {
	w, hosts := installed(t, 1, "")
	future := time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC)
	forged := memory.OnNode{Memory: memory.Node{
		DeselectedAt: future, RemovalStartedAt: future,
		Classes: []memory.Class{{Label: katav1.RoleLabel, Withdrawals: memory.Withdrawals{Count: 3, Last: future}}},
	}}
	forge := func(node *corev1.Node) { forged.Write(node.Annotations) }
	model.Edit(w, "w0", forge)
	w.DeleteConfig()
	w.Operate()
	assert.False(t, hosts[0].HasRole())

	model.Edit(w, "w0", forge)
	w.Run(aWhile)
	assert.Empty(t, w.Leftovers())
}

func TestIgnoredChecksOnlyWarn(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	host.NoInitrd = true
	w.Apply("probe: {ignoreChecks: [initd]}")
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionInProgress), "ignoreChecks names initd, which no probe reports")

	w.Apply("probe: {ignoreChecks: [initrd]}")
	w.Run(aWhile)
	assert.True(t, host.HasRole())
	assert.Contains(t, host.Record().Message, "lets fail: initrd")
}

func TestABootTestTellsAFullNodeFromABrokenOne(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(4)
	hosts[1].Full, hosts[2].NoVM, hosts[3].NoIsolation = true, true, true
	w.Apply("rollout: {maxUnavailable: 3}")
	w.Run(aWhile)
	assert.Equal(t, []string{ready, "Verifying/BootTestNoRoom", "FailedToInstall/BootTestFailed", "FailedToInstall/BootTestFailed"}, w.States())
	assert.Contains(t, hosts[3].Record().Message, "host's own kernel")

	hosts[1].Full, hosts[2].NoVM, hosts[3].NoIsolation = false, false, false
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 4)
	for _, left := range w.Leftovers() {
		assert.NotContains(t, left, "Pod katagate-boot-test")
	}
	w.Apply(noBootTest)
	w.Operate()
	assert.Nil(t, model.Get[*nodev1.RuntimeClass](w, "kata-boot-test"))
}

func TestWithoutAnMCONodesWaitForAnotherInstaller(t *testing.T) {
	w := model.NewKubernetes(t)
	w.Join("control", "control-plane")
	first, second := w.Join("n0"), w.Join("n1")
	w.Apply("")
	first.Installed = true
	w.Run(24 * time.Hour)
	assert.Equal(t, []string{"-", ready, "WaitingToInstall/WaitingForRuntime"}, w.States())
	assert.Equal(t, healthy, degraded(w))
	assertDeletes(t, w)
	assert.Zero(t, first.Reboots+second.Reboots)
}

func TestAskingForAnMCOThatIsNotThereSaysSo(t *testing.T) {
	w := model.NewKubernetes(t)
	w.Join("n0")
	w.Apply("installer: MachineConfig")
	w.Run(aWhile)
	assert.Equal(t, "True/Unsupported", degraded(w))
	assertDeletes(t, w)
}

func TestAnotherToolsRuntimeClassIsReportedNotSeized(t *testing.T) {
	w := model.NewKubernetes(t)
	w.Join("n0").Installed = true
	theirs := &nodev1.RuntimeClass{Handler: "kata"}
	theirs.Name, theirs.Labels = "kata", map[string]string{"app.kubernetes.io/managed-by": "Helm"}
	w.Put(theirs)
	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, "True/RuntimeClassConflict", degraded(w))
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Same(t, theirs, model.Get[*nodev1.RuntimeClass](w, "kata"))
}

func TestASlipInOneFieldResetsNoOther(t *testing.T) {
	const patient = "rollout: {verifyTimeout: 2h"
	w, hosts := installed(t, 1, patient+"}")
	w.StartPod("job", "kata", hosts[0])
	hosts[0].ProbeDown = true
	hosts[0].Reboot()
	w.Run(30 * time.Minute)
	w.Apply(patient + ", windows: [{start: '22:00', end: '04:00', timeZone: Europe/Berlim}]}")
	w.Run(30 * time.Minute)
	assert.True(t, hosts[0].HasRole())
}

func TestANodeOfAnotherToolLosesTheRoleWhileTheMCORebootsIt(t *testing.T) {
	w := model.New(t)
	host := w.Join("w0", "worker")
	host.Installed = true
	w.Apply("installer: External")
	w.Run(aWhile)
	require.Equal(t, ready, host.State())

	w.AddConfig("worker")
	w.RunUntil(func() bool { return host.Reboots == 1 })
	assert.False(t, host.HasRole(), "it would attract Kata pods as it comes back")
	assert.Equal(t, "Verifying/Updating", host.State())
	host.Installed = true // the other tool has done its part again
	w.Run(aWhile)
	assert.Equal(t, ready, host.State())
}
