package model_test

import (
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func TestALongerVerifyTimeoutLiftsNoHalt(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[0].NoInitrd = true
	w.Apply("rollout: {verifyTimeout: 1m}")
	w.Run(5 * time.Minute)
	require.Equal(t, katav1.PhaseFailedToInstall, hosts[0].Record().Phase)

	w.Apply("rollout: {verifyTimeout: 1h, maxUnavailable: 2}")
	w.Run(5 * time.Minute)
	assert.Equal(t, []string{"FailedToInstall/CheckFailed", "WaitingToInstall/Halted"}, w.States())

	hosts[0].NoInitrd = false
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 2)
}

func TestADeselectedNodeIsNoFirstWaveToSoakOn(t *testing.T) {
	w, hosts := installed(t, 3, onlyKata)
	hosts[0].Label("kata=-")
	w.Apply(onlyKata + ", logLevel: debug, " + approved)
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, "True/WaitingForApproval", inProgress(w))
	assert.Equal(t, []int{2, 1}, []int{hosts[1].Reboots, hosts[2].Reboots})
}

func TestADeselectedNodeThatHoldsUpATakeoverCallsForAPerson(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2, "kata-oc")
	w.OldOperator(katav1.PoolName, &metav1.LabelSelector{MatchLabels: map[string]string{katav1.RoleLabel: ""}})
	w.Run(aWhile)
	hosts[0].Label("kata=true")
	hosts[1].ProbeDown = true
	w.Apply(onlyKata)
	w.Run(aWhile)
	assert.Equal(t, "WaitingToUninstall/ProbeUnavailable", hosts[1].State())
	assert.Equal(t, "True/ProbeUnavailable", degraded(w))
	assert.Len(t, w.Config().Status.Attention, 1)
}

func TestANodeThatAwaitsAnotherToolMakesNoRemovalSmall(t *testing.T) {
	w := model.NewKubernetes(t)
	waiting, working := w.Join("n0", "kata=true"), w.Join("n1", "kata=true")
	waiting.Installed, waiting.TDX, waiting.NoInitrd, working.Installed = true, true, true, true
	w.Apply(onlyKata + ", additionalClasses: [{name: " + model.TDX + "}]")
	w.Run(aWhile)
	waiting.Installed = false
	working.Label("kata=-")
	w.Run(aWhile)
	assert.Equal(t, "True/MassRemoval", degraded(w))
}

func TestTheGateHoldsABadChangeThatComesWithATakeover(t *testing.T) {
	w := model.New(t)
	w.SparesSettings = true
	w.Workers(3, "kata-oc")
	w.OldOperator(katav1.PoolName, &metav1.LabelSelector{MatchLabels: map[string]string{katav1.RoleLabel: ""}})
	w.Run(aWhile)
	w.Apply(settings("hypervisor.qemu.initrd = '" + model.BadValue + "'"))
	w.Run(aWhile)
	assert.Equal(t, "True/UpdateHalted", degraded(w))
	assert.Len(t, w.WithRole(), 2)
}

func TestAnExistingPoolWaitsForTheStageOfANodeThatCannotRunKata(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("a", "worker", "infra", "canary=true")
	w.Join("b", "worker", "infra").NoKVM = true
	w.Apply("existingPools: [infra], rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}}, {name: rest, approval: Manual}]}")
	w.Run(aWhile)
	assert.Equal(t, []int{0, 0}, w.Reboots())

	require.True(t, w.ApproveAll())
	w.Run(aWhile)
	assert.Equal(t, []string{"a"}, w.WithRole())
}

func TestAReturnToAConfigThatFailedStaysHaltedThoughItsNodeHasForgotten(t *testing.T) {
	w, hosts := installed(t, 4, "")
	bad := settings("hypervisor.qemu.initrd = '" + model.BadValue + "'")
	w.Apply(bad)
	w.Run(aWhile)
	hosts[0].DropAnnotations()
	hosts[0].Cordon(true)
	w.Apply(bad + ", logLevel: debug, rollout: {maxFailures: 1, maxUnavailable: 2}")
	w.Run(aWhile)
	require.Len(t, w.WithRole(), 2)

	w.Apply(bad + ", rollout: {maxUnavailable: 2}")
	w.Run(aWhile)
	assert.Equal(t, "True/UpdateHalted", degraded(w))
	assert.Len(t, w.WithRole(), 2)
}

func TestAHaltAlsoBlamesANewerConfigThatANodeOfTheWaveGot(t *testing.T) {
	w, _ := installed(t, 3, approved)
	w.AddConfig("worker")
	w.Run(aWhile)
	w.AddBadConfig()
	w.Run(time.Minute)
	w.PausePool(katav1.PoolName, false)
	w.Assign()
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionDegraded), model.BadConfigName)

	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3, w)
}

func TestANodeWithFullAnnotationsSaysWhyItsNewConfigurationIsNotTested(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].FillAnnotations(true)
	hosts[0].ConfigEdits++
	w.Run(aWhile)
	assert.Equal(t, "Ready/AnnotationsFull", hosts[0].State())
	assert.Len(t, w.Config().Status.Attention, 1)
}

func TestACacheFromBeforeTheTakeoverStartsNoRemoval(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1, "kata-oc")[0]
	w.OldOperator(katav1.PoolName, &metav1.LabelSelector{MatchLabels: map[string]string{katav1.RoleLabel: ""}})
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

func TestAnUnusableSpecLetsNoExistingPoolLoseItsConfig(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("a", "worker", "infra")
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	w.Apply("enablePeerPods: true")
	w.Operate()
	model.Delete[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName+"-infra")
	w.Run(aWhile)
	assert.Equal(t, []int{1}, w.Reboots())
	assert.Len(t, w.WithRole(), 1)
}

func TestAClassThatProvesUnfitHoldsNoUpdate(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[1].TDX = true
	w.Apply("additionalClasses: [{name: " + model.TDX + "}]")
	w.Run(aWhile)
	w.Apply("additionalClasses: [{name: " + model.TDX + ", settings: 'hypervisor.qemu.default_memory = 4096'}]")
	w.Operate()
	hosts[0].Unreadable = true
	w.Run(5 * time.Minute)
	hosts[0].Unreadable = false
	w.Run(aWhile)
	assert.Equal(t, finished, inProgress(w))
	assert.Equal(t, []int{2, 2}, w.Reboots())
}

func TestAStageThatRanAgainInVainStillNeedsANewApproval(t *testing.T) {
	w := model.New(t)
	w.Join("canary", "worker", "rack=a", "canary=true")
	first, second := w.Join("first", "worker", "rack=a"), w.Join("second", "worker", "rack=b")
	w.Apply(onRackA + canaryAndRest)
	w.Run(aSoak)
	w.Apply(strings.TrimPrefix(canaryAndRest, ", "))
	w.Run(time.Minute)
	first.Exclude(true)
	w.Apply(onRackA + canaryAndRest)
	w.Run(aWhile)

	w.Apply(strings.TrimPrefix(canaryAndRest, ", "))
	w.Run(aSoak)
	assert.Equal(t, "WaitingToInstall/WaitingForApproval", second.State())
}

func TestALostReportChangesNoPace(t *testing.T) {
	w, hosts := installed(t, 2, "")
	w.SetPace("worker", "2")
	hosts[0].Cordon(true)
	waiting := w.Join("x", "worker")
	w.Run(time.Minute)
	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)
	require.Equal(t, "WaitingToInstall/PoolBlocked", waiting.State())

	waiting.LoseStatus()
	w.Run(time.Minute)
	assert.Equal(t, []int{1, 1, 0}, w.Reboots())
}

func TestANewMachineIsNotUnfitByTheReportOfItsPredecessor(t *testing.T) {
	w := model.New(t)
	old := w.Join("a", "worker")
	old.NoKVM = true
	w.Apply("")
	w.Run(time.Minute)
	old.Leave()
	host := w.Join("a", "worker")
	host.ProbeDown = true
	w.Run(time.Minute)
	host.LoseStatus()
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/ProbeUnavailable", host.State())
}

func TestNoNodeJoinsThePoolBeforeItsUpdateIsTried(t *testing.T) {
	w, _ := installed(t, 1, "")
	joining := w.Join("a", "worker")
	w.Apply(settings("hypervisor.qemu.initrd = '"+model.BadValue+"'") + ", rollout: {maxUnavailable: 2}")
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/UpdateHalted", joining.State())
	assert.Zero(t, joining.Reboots)
}

func TestADegradedNodeThatNeverGotAChangeDoesNotHaltItsRevert(t *testing.T) {
	w, hosts := installed(t, 3, "")
	w.SetPace(katav1.PoolName, "2")
	hosts[2].Drift(true)
	w.AddBadConfig()
	w.Run(aWhile)
	require.Equal(t, "True/UpdateHalted", degraded(w))

	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Equal(t, ready, hosts[0].State())
}

func TestDeletedSettingsAreRestoredThoughAProbeIsSilent(t *testing.T) {
	spec := settings("hypervisor.qemu.default_memory = 4096")
	w, hosts := installed(t, 3, "")
	w.Apply(spec + ", " + approved)
	w.Run(aWhile)
	hosts[2].ProbeDown = true
	hosts[2].LoseStatus()
	w.Run(time.Minute)
	model.Delete[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName)
	w.Run(aWhile)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
}

func TestAnApprovalLeavesTheListWhileADeletionWaits(t *testing.T) {
	w := model.New(t)
	first := w.Join("first", "worker", "rack=a")
	w.Join("second", "worker", "rack=b")
	w.Apply(onRackA + canaryAndRest)
	w.Run(aWhile)
	w.Apply(strings.TrimPrefix(canaryAndRest, ", "))
	w.Run(aWhile)
	w.StartPod("job", "kata", first)
	w.DeleteConfig()
	w.Run(time.Minute)

	require.True(t, w.Approve())
	w.Run(time.Minute)
	assert.Empty(t, w.Config().Status.Approvals)
}

func TestAFailureCountsThoughANewerConfigHasSlippedIntoItsWave(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.SetPace(katav1.PoolName, "2")
	hosts[1].DrainHangs = true
	w.AddConfig(katav1.PoolName)
	w.Run(2 * time.Minute)
	w.AddConfig(katav1.PoolName)
	w.Run(time.Minute)
	w.PausePool(katav1.PoolName, false)
	w.Assign()
	hosts[0].NoInitrd = true
	w.Run(2 * time.Minute)

	hosts[0].NoInitrd = false
	hosts[1].DrainHangs, hosts[1].NoInitrd = false, true
	w.Run(aWhile)
	assert.Equal(t, "True/UpdateHalted", degraded(w))
	assert.Equal(t, []int{1, 1}, w.Reboots()[2:])
}

func TestASoakEndsThoughTheFirstNodeOfAClassIsDeselected(t *testing.T) {
	const rollout = ", rollout: {removalDelay: 24h, updates: {soak: 5m}}"
	w := model.New(t)
	hosts := w.Workers(3)
	hosts[1].TDX, hosts[2].TDX = true, true
	w.Apply("additionalClasses: [{name: " + model.TDX + "}]" + rollout)
	w.Run(aWhile)
	w.StartPod("job", model.TDX, hosts[1])
	hosts[1].Exclude(true)
	w.Apply("additionalClasses: [{name: " + model.TDX + ", settings: 'hypervisor.qemu.default_memory = 4096'}]" + rollout)
	w.Run(aWhile)
	assert.Nil(t, w.Config().Status.Update)
}

func TestANodeOnWhichKataNeverWorkedDoesNotHaltARevert(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(3, "kata-oc")
	w.OldOperator(katav1.PoolName, &metav1.LabelSelector{MatchLabels: map[string]string{katav1.RoleLabel: ""}})
	w.Run(aWhile)
	hosts[2].NoIsolation = true
	w.Apply("")
	w.Run(aWhile)
	w.AddBadConfig()
	w.Run(aWhile)
	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Equal(t, []string{"w0", "w1"}, w.WithRole())
}

func TestAnExistingPoolWaitsForAnEarlierStageThatCannotRunKata(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("a", "worker", "infra", "canary=true").NoKVM = true
	w.Join("b", "worker", "infra")
	w.Apply("existingPools: [infra], rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}, approval: Manual}]}")
	w.Run(aWhile)
	assert.Equal(t, []int{0, 0}, w.Reboots())

	require.True(t, w.ApproveAll())
	w.Run(aWhile)
	assert.Equal(t, []string{"b"}, w.WithRole())
}

func TestAStageThatIsEmptyForAMomentKeepsItsNewApprovalPending(t *testing.T) {
	w := model.New(t)
	first, second := w.Join("first", "worker", "rack=a"), w.Join("second", "worker", "rack=b")
	w.Apply(onRackA + canaryAndRest)
	w.Run(aWhile)
	w.Apply(strings.TrimPrefix(canaryAndRest, ", "))
	w.Run(aWhile)
	for _, isExcluded := range []bool{true, false} {
		first.Exclude(isExcluded)
		second.Exclude(isExcluded)
		w.Run(time.Minute)
	}
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/WaitingForApproval", second.State())
}

func TestANodeThatIsSelectedAgainReturnsToItsWave(t *testing.T) {
	w, hosts := installed(t, 3, "rollout: {removalDelay: 0s}")
	hosts[0].DrainHangs = true
	w.AddConfig(katav1.PoolName)
	w.Run(time.Minute)
	hosts[0].Exclude(true)
	w.Run(time.Minute)
	require.Equal(t, "True/UpdateHalted", degraded(w))

	hosts[0].Exclude(false)
	w.Run(time.Minute)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, []int{1, 1, 1}, w.Reboots())
}
