package model_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

var byRole = &metav1.LabelSelector{MatchLabels: map[string]string{katav1.RoleLabel: ""}}

// runKeepingRoles runs for a while, and fails if one of the hosts lacks the role at any step.
func runKeepingRoles(t *testing.T, w *model.World, hosts ...*model.Host) {
	t.Helper()
	for range 100 {
		w.Step()
	}
	for _, host := range hosts {
		assert.True(t, host.HasRole(), host.Name)
		assert.NotContains(t, w.Events[host.Name], "KataRoleWithdrawn")
	}
}

func oldInstall(t *testing.T, workers int) (*model.World, []*model.Host) {
	t.Helper()
	w := model.New(t)
	hosts := w.Workers(workers, "kata=true", "kata-oc")
	w.OldOperator(katav1.PoolName, byRole)
	return w, hosts
}

func TestTakingOverAFinishedInstallRebootsNothing(t *testing.T) {
	w, hosts := oldInstall(t, 2)
	w.Run(aWhile)
	target := model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName).Spec.Configuration.Name
	w.Apply(onlyKata)
	runKeepingRoles(t, w, hosts...)

	assert.Equal(t, []int{1, 1}, w.Reboots())
	assert.Equal(t, finished, inProgress(w))
	pool := model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName)
	assert.Equal(t, target, pool.Spec.Configuration.Name)
	assert.Equal(t, map[string]string{katav1.EnrolledLabel: ""}, pool.Spec.NodeSelector.MatchLabels)
	assert.Empty(t, model.Get[*nodev1.RuntimeClass](w, "kata").OwnerReferences)

	model.Delete[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName)
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1}, w.Reboots(), "a repair keeps the old spelling of the extension")
	assertDeletes(t, w)
}

func TestTakingOverAtEveryMomentOfARolloutCostsNoSecondReboot(t *testing.T) {
	for steps := range 16 {
		w, hosts := oldInstall(t, 3)
		for range steps {
			w.Step()
		}
		var healthy []*model.Host
		for _, host := range hosts {
			if annotations := host.Node().Annotations; host.Installed && annotations[current] == annotations[desired] {
				healthy = append(healthy, host)
			}
		}
		w.Apply(onlyKata)
		runKeepingRoles(t, w, healthy...)
		assert.Equal(t, []int{1, 1, 1}, w.Reboots(), "after %d steps", steps)
		assert.Equal(t, []string{ready, ready, ready}, w.States())
	}
}

func TestTakingOverTheReportedStateStripsOnlyTheFalseRoles(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(4, "kata-oc")
	selector := byRole.DeepCopy()
	selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "kubernetes.io/hostname", Operator: "In", Values: []string{"w0", "w1"}}}
	w.OldOperator(katav1.PoolName, selector)
	w.Run(aWhile)

	w.Apply("kataConfigPoolSelector: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [w0, w1]}]}")
	w.Operate()
	assert.Equal(t, []string{"w0", "w1"}, w.WithRole(), "at once")
	runKeepingRoles(t, w, hosts[:2]...)
	assert.Equal(t, []int{1, 1, 0, 0}, w.Reboots())
}

func TestATakeoverWaitsForASilentProbeForAsLongAsItTakes(t *testing.T) {
	w, hosts := oldInstall(t, 1)
	w.Run(aWhile)
	hosts[0].ProbeDown = true
	w.Apply(onlyKata)
	w.Run(24 * time.Hour)
	assert.Equal(t, "True/TakingOver", inProgress(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), "probe is not reporting")

	hosts[0].ProbeDown = false
	runKeepingRoles(t, w, hosts...)
	assert.Equal(t, finished, inProgress(w))
}

func TestTakingOverACompactClusterRebootsNothing(t *testing.T) {
	w := model.New(t)
	host := w.Join("m0", "master", "worker", "kata-oc")
	w.OldOperator("master", nil)
	w.Run(aWhile)
	w.Workers(1)[0].NoKVM = true
	w.Apply("")
	runKeepingRoles(t, w, host)
	require.Equal(t, []string{"master"}, w.Config().Status.ExistingPools)
	assert.Equal(t, []int{1, 0}, w.Reboots())
	assertDeletes(t, w)
}

func TestDeletionWorksInTheMiddleOfATakeover(t *testing.T) {
	w, hosts := oldInstall(t, 2)
	w.Run(aWhile)
	hosts[0].ProbeDown = true
	w.Apply(onlyKata)
	w.Run(time.Minute)
	assertDeletes(t, w)
	assert.Equal(t, []int{2, 2}, w.Reboots())
}

func TestThePoolsDeletionDoesNotCountTheWaitForItsSwitch(t *testing.T) {
	w, _ := oldInstall(t, 0)
	w.Apply(onlyKata)
	w.Operate()
	w.DeleteConfig()
	w.Run(45 * time.Second)
	assert.NotNil(t, model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName))
	assertDeletes(t, w)
}

func TestAnInstallThatIsBeingCancelledStillUsesTheBudget(t *testing.T) {
	w, hosts := oldInstall(t, 2)
	w.RunUntil(func() bool { return hosts[0].Installed })
	w.PausePool(katav1.PoolName, true)
	w.Apply(onlyKata + ", rollout: {removalDelay: 0s}")
	w.Run(5 * time.Minute)
	hosts[0].Label("kata=-")
	approveRemoval(t, w)
	w.Run(5 * time.Minute)
	require.Equal(t, []string{"WaitingToUninstall/Queued", "Installing/PoolPaused"}, w.States())
	assertDeletes(t, w) // under the model's check of the budget
}

func TestUntilTheSwitchTheOldPoolKeepsItsOwnPace(t *testing.T) {
	w, hosts := oldInstall(t, 1)
	w.Run(aWhile)
	hosts[0].ProbeDown = true
	hosts[0].Cordon(true)
	next := w.Join("next", "worker")
	next.Label("kata-oc")
	w.Apply("rollout: {maxUnavailable: 2}")
	w.Run(aWhile)
	assert.Equal(t, "True/TakingOver", inProgress(w))
	assert.Equal(t, "Installing/PoolBlocked", next.State())
}

// An invalid spec keeps the takeover from ending.
func TestTheOldExtensionConfigIsRestoredDuringATakeover(t *testing.T) {
	w, hosts := oldInstall(t, 2)
	w.Run(aWhile)
	w.Apply(onlyKata + ", enablePeerPods: true")
	w.Operate()
	deleteOurConfig["the extension"](w)
	w.Render()
	w.Operate()
	runKeepingRoles(t, w, hosts...)

	w.Apply(onlyKata)
	runKeepingRoles(t, w, hosts...)
	assert.Equal(t, []int{1, 1}, w.Reboots())
	assert.Equal(t, finished, inProgress(w))
}

func TestTheOldExtensionConfigIsNotRestoredForAStraggler(t *testing.T) {
	w, hosts := oldInstall(t, 3)
	w.Run(aWhile)
	hosts[2].DrainHangs = true
	hosts[2].Cordon(true)
	w.SetPace(katav1.PoolName, "3")
	deleteOurConfig["the extension"](w)
	w.Run(aWhile)
	require.Equal(t, []int{2, 2, 1}, w.Reboots())

	w.Apply(onlyKata + ", enablePeerPods: true")
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 1}, w.Reboots())
}

func TestADeselectedNodeThatHoldsUpATakeoverCallsForAPerson(t *testing.T) {
	w, hosts := oldInstall(t, 2)
	w.Run(aWhile)
	hosts[1].Label("kata=-")
	hosts[1].ProbeDown = true
	w.Apply(onlyKata)
	w.Run(aWhile)
	assert.Equal(t, "WaitingToUninstall/ProbeUnavailable", hosts[1].State())
	assert.Equal(t, "True/ProbeUnavailable", degraded(w))
	assert.Len(t, w.Config().Status.Attention, 1)
}

func TestTheGateHoldsABadChangeThatComesWithATakeover(t *testing.T) {
	w, _ := oldInstall(t, 3)
	w.SparesSettings = true
	w.Run(aWhile)
	w.Apply(settings(wrongInitrd))
	w.Run(aWhile)
	assert.Equal(t, "True/UpdateHalted", degraded(w))
	assert.Len(t, w.WithRole(), 2)
}

func TestACacheFromBeforeTheTakeoverStartsNoRemoval(t *testing.T) {
	w, hosts := oldInstall(t, 1)
	host := hosts[0]
	w.Run(aWhile)
	restart := model.RestartWithPresent[*mcfgv1.MachineConfigPool](w)
	host.NoInitrd = true
	w.Apply("")
	w.Run(5 * time.Minute)
	require.False(t, host.HasRole())

	restart()
	host.Reconcile()
	assert.False(t, host.Record().Phase.Leaving())
}

func TestATakeoverWithNoWorkerLeftPutsNoKataOnTheMasters(t *testing.T) {
	w, hosts := oldInstall(t, 1)
	master := w.Join("m0", "master", "worker")
	w.Run(aWhile)
	hosts[0].Leave()

	w.Apply("")
	w.Run(aWhile)
	assert.Zero(t, master.Reboots)
	assert.Empty(t, w.Config().Status.ExistingPools)
}

func TestAPauseHoldsTheLogLevelOfMasterBesideAnEmptyPool(t *testing.T) {
	w := model.New(t)
	master := w.Join("m0", "master", "worker", "kata-oc")
	w.OldOperator("master", nil)
	w.Put(&mcfgv1.ContainerRuntimeConfig{
		ObjectMeta: metav1.ObjectMeta{Name: katav1.ContainerRuntimeConfigName},
		Spec: mcfgv1.ContainerRuntimeConfigSpec{
			MachineConfigPoolSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"pools.operator.machineconfiguration.openshift.io/master": ""}},
			ContainerRuntimeConfig:    &mcfgv1.ContainerRuntimeConfiguration{LogLevel: "debug"},
		},
	})
	w.Run(aWhile)
	w.Apply("logLevel: debug")
	w.Run(aWhile)
	worker := w.Workers(1)[0]
	w.Run(aWhile)
	require.Equal(t, ready, worker.State())
	worker.Leave()
	w.Run(aWhile)
	require.Equal(t, 1, master.Reboots)

	w.Apply("logLevel: info, " + paused)
	w.Run(aWhile)
	assert.Equal(t, 1, master.Reboots)
}

func TestABlockedDeletionSwitchesNoPoolUnderAnUnusableSpec(t *testing.T) {
	w, hosts := oldInstall(t, 2)
	hosts[1].NoKVM = true // it runs only peer pods
	w.Run(aWhile)
	w.StartPod("app", "kata", hosts[0])
	w.Apply(onlyKata + ", enablePeerPods: true")
	w.Run(aWhile)
	require.Equal(t, []string{"w0", "w1"}, w.WithRole())

	w.DeleteConfig()
	w.Run(aWhile)
	require.NotNil(t, w.Config())
	assert.Equal(t, byRole, model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName).Spec.NodeSelector)
	assert.Equal(t, []string{"w0", "w1"}, w.WithRole())
}
