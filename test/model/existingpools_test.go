package model_test

import (
	"fmt"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/test/model"
)

func TestACompactClusterInstallsThroughMaster(t *testing.T) {
	w := model.New(t)
	w.Join("m0", "master", "worker", "kata=true")
	w.Join("m1", "master", "worker")
	w.Join("m2", "master", "worker")
	w.Apply(onlyKata + ", " + paused)
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionInProgress), "All 3 nodes of the pool master reboot")
	assert.Equal(t, []int{0, 0, 0}, w.Reboots())

	w.Apply(onlyKata)
	w.RunUntil(func() bool { return inProgress(w) == finished })
	assert.Equal(t, []int{1, 1, 1}, w.Reboots(), "InProgress is never False early")
	assert.Equal(t, []string{"m0"}, w.WithRole())
	assert.False(t, w.Hosts()[0].Has(katav1.EnrolledLabel))
	assert.Nil(t, model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName))

	w.DeleteConfig()
	w.RunUntil(func() bool { return w.Config() == nil })
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestASingleNodeClusterGainsAWorker(t *testing.T) {
	w := model.New(t)
	w.Join("m0", "master", "worker")
	w.Apply("")
	w.Run(aWhile)
	w.Workers(1)
	w.Run(aWhile)
	assert.Equal(t, []string{ready, ready}, w.States())
	assert.Equal(t, []int{1, 1}, w.Reboots())
	assertDeletes(t, w)
}

func TestMasterIsNeverInferredLater(t *testing.T) {
	w := model.New(t)
	master := w.Join("m0", "master", "worker")
	worker := w.Workers(1)[0]
	w.Apply("")
	w.Run(aWhile)
	worker.Leave()
	w.Restart()
	w.Run(aWhile)
	assert.Equal(t, "Ineligible/InOtherPool", master.State())
	assert.Zero(t, master.Reboots)
}

func TestAPoolWithANodeThatCannotTakeTheExtensionIsRefused(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("i0", "worker", "infra")
	w.Join("i1", "worker", "infra", "kubernetes.io/arch=arm64")
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	assert.Equal(t, "True/PoolRefused", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), "because of i1")
	assert.Equal(t, []int{0, 0}, w.Reboots())
}

func TestAPoolLosesTheExtensionOnlyWhenNoNodeHasAKataPod(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("i0", "worker", "infra")
	busy := w.Join("i1", "worker", "infra")
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	w.StartPod("job", "kata", busy)
	w.Apply("")
	approveRemoval(t, w)
	w.Run(aWhile)
	assert.Equal(t, []string{"WaitingToUninstall/Queued", "WaitingToUninstall/KataPodsRunning"}, w.States())

	w.Apply("rollout: {kataPods: Drain}")
	w.Run(aWhile)
	assert.Equal(t, []string{"Ineligible/InOtherPool", "Ineligible/InOtherPool"}, w.States())
	assert.Equal(t, []int{2, 2}, w.Reboots())
	assert.Empty(t, w.Config().Status.ExistingPools)
}

func TestANodeWhosePoolIsNoLongerListedGainsNoLabel(t *testing.T) {
	const everyNode = "kataConfigPoolSelector: {matchLabels: {kata: 'true'}}, " + tdx
	w := model.New(t)
	w.AddPool("infra")
	host := w.Join("i0", "worker", "infra", "kata=true")
	host.TDX, host.NoFirmware = true, true
	w.Apply(everyNode + ", existingPools: [infra]")
	w.Run(aWhile)
	assert.True(t, host.HasRole())

	w.Apply(everyNode)
	approveRemoval(t, w)
	host.NoFirmware = false
	w.Run(2 * time.Minute)
	assert.Empty(t, withClass(w, model.TDX))
	assert.Contains(t, host.Record().Message, "The pool infra, which gives the node Kata, is no longer in existingPools.")
}

func TestTheForecastDoesNotGoByAProbeThatHasLeftTheNode(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	host := w.Join("i0", "worker", "infra")
	host.Unreadable = true
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	w.Apply("")
	w.Run(aWhile)

	host.Unreadable = false
	w.Apply("existingPools: [infra]")
	w.RunAsForecast()
	assert.Equal(t, []int{1}, w.Reboots())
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

func TestAnUnusableSpecRestoresTheConfigOfAPoolThatIsGettingKata(t *testing.T) {
	inEachCase(t, map[string]bool{"the config is rendered": false, "a node has been sent it": true}, func(t *testing.T, isSent bool) {
		const name = katav1.ExtensionConfigName + "-infra"
		w := model.New(t)
		w.AddPool("infra")
		host := w.Join("i0", "worker", "infra")
		w.Apply("existingPools: [infra]")
		w.RunUntil(func() bool { return model.Get[*mcfgv1.MachineConfig](w, name) != nil })
		w.Render()
		if isSent {
			w.Assign()
		}
		w.Apply("enablePeerPods: true")
		w.Operate()

		model.Delete[*mcfgv1.MachineConfig](w, name)
		w.Run(aWhile)
		assert.True(t, host.Installed)
		assert.Equal(t, 1, host.Reboots)
	})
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

func TestThePlanWarnsOfACanaryThatGoesWithItsPool(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("a", "worker", "infra", "canary=true")
	w.Join("b", "worker", "infra")
	w.Apply("existingPools: [infra]" + canaryAndRest)
	assert.Contains(t, fmt.Sprint(w.Plan().Warnings), "Nodes of the stage canary are in an existing pool")
}

func TestADeletedPoolTakesKataFromNoHeirInAPause(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.AddPool("gpu")
	w.SelectRoles("gpu", "worker", "infra", "gpu")
	heir := w.Join("g0", "worker", "gpu")
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	require.True(t, heir.HasRole(), w)
	w.StartPod("db", "kata", heir)

	model.Delete[*mcfgv1.MachineConfigPool](w, "infra")
	w.Apply("existingPools: [gpu], " + paused)
	w.Run(aWhile)
	assert.Equal(t, []int{1}, w.Reboots())
	assert.True(t, heir.Installed)

	model.Delete[*corev1.Pod](w, "db")
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Equal(t, []int{1}, w.Reboots())
	assert.Equal(t, "True/Paused", inProgress(w))
	w.Apply("existingPools: [gpu]")
	w.Run(aWhile)
	assert.Empty(t, w.Leftovers())
	assert.False(t, heir.Installed)
}

func TestANodeThatMovesIntoAPoolWithKataRebootsNoOtherNode(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Put(&mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: "80-admins-kata", Labels: map[string]string{mcfgv1.MachineConfigRoleLabelKey: "infra"}},
		Spec:       mcfgv1.MachineConfigSpec{Extensions: []string{"sandboxed-containers"}},
	})
	resident := w.Join("i0", "worker", "infra", "kata=true")
	mover := w.Join("x", "worker")
	w.Run(aWhile)
	w.Apply(onlyKata + ", existingPools: [infra]")
	w.Run(aWhile)
	require.True(t, resident.HasRole(), w)
	require.Nil(t, model.Get[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName+"-infra"))
	before := resident.Reboots

	mover.DrainHangs = true // a drain takes longer than a probe
	mover.Label("infra")
	mover.Label("kata=true")
	w.Run(3 * time.Minute)
	mover.DrainHangs = false
	w.Run(aWhile)
	assert.Nil(t, model.Get[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName+"-infra"))
	assert.Equal(t, []int{before, 1}, w.Reboots())
}

func TestAPoolThatStaysNamedIsNotToldThatItIsDropped(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	stays := w.Join("i0", "worker", "infra")
	w.Workers(1)
	w.Apply("existingPools: [worker, infra]")
	w.Run(aWhile)
	require.True(t, stays.HasRole(), w)

	w.Apply("existingPools: [infra]")
	approveRemoval(t, w)
	w.Run(2 * time.Minute)
	assert.Contains(t, stays.Record().Message, "The pool worker, which gives the node Kata, is no longer in existingPools.")
}

func TestANodeThatCannotRunKataStaysIneligibleThroughARebootInItsPool(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	unfit := w.Workers(2, "infra")[1]
	unfit.NoKVM = true
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	unfit.ProbeDown = true
	unfit.Reboot()
	w.Run(aWhile)
	assert.Equal(t, "Ineligible/NoVirtualization", unfit.State())
}

func TestAPoolThatIsNamedAgainDuringAPauseWaitsForThatPause(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	hosts := w.Workers(2, "infra")
	applyAsForecast(w, "existingPools: [infra]")
	hosts[1].DrainHangs = true
	w.Apply("rollout: {removalDelay: 0s, maxRemovals: 100%}")
	w.Run(6 * time.Minute)
	w.Apply("existingPools: [infra], " + paused)
	w.Run(time.Minute)
	assert.Equal(t, "WaitingToInstall/Paused", hosts[0].State())
	assert.False(t, hosts[0].Has(katav1.EnrolledLabel))
}

func TestAPlanNamesTheRebootsOfAPoolWhoseConfigIsGone(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	hosts := w.Workers(3, "infra")
	applyAsForecast(w, "existingPools: [infra]")
	w.DeleteConfig()
	w.RunUntil(func() bool { return hosts[0].Node().Spec.Unschedulable })
	assert.Len(t, w.Plan().Waves, 3)
	w.RunAsForecast()
}

func TestAPlanEndsASoakBeforeItStopsForAnUnrelatedApproval(t *testing.T) {
	const rollout = "existingPools: [infra], rollout: {updates: {approval: Manual}, " +
		"stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}, soak: 30m}]}"
	w := model.New(t)
	w.AddPool("infra")
	canaries := w.Workers(2, "canary=true")
	w.Join("x0", "worker", "infra")
	w.Join("y0", "worker")
	w.Apply(rollout)
	w.RunUntil(canaries[1].HasRole)
	w.AddConfig(katav1.PoolName)
	w.Run(5 * time.Minute)

	holds := w.Plan().Holds
	require.Len(t, holds, 2)
	assert.Equal(t, katav1.ReasonSoaking, holds[0].Reason)
	assert.Equal(t, 2, holds[1].BeforeWave)
}

// A config that the cache has yet to show only seems to lack the extension.
func TestAPoolDoesNotLoseKataOutsideAWindowOnAStaleCache(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Join("i0", "worker", "infra", "kata=true")
	restartOntoOldConfigs := model.RestartWithPresent[*mcfgv1.MachineConfig](w)
	w.Apply(onlyKata + ", existingPools: [infra]")
	w.Run(aWhile)
	w.Apply(onlyKata + ", existingPools: [infra], rollout: {windows: [{start: '03:00', end: '04:00'}]}")
	w.DeleteConfig()
	restartOntoOldConfigs()
	w.Pass(controllers.FreshPass)
	w.Run(aWhile)
	assert.Equal(t, []int{1}, w.Reboots())
}

func TestAnOlderCacheDoesNotEndTheRemovalFromAPool(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	first := w.Join("i0", "worker", "infra", "kata=true")
	w.Join("i1", "worker", "infra", "kata=true")
	restart := model.RestartWithPresent[*mcfgv1.MachineConfig](w)
	w.Apply(onlyKata + ", existingPools: [infra]")
	w.Run(aWhile)
	first.DrainHangs = true
	w.DeleteConfig()
	w.Run(10 * time.Minute)

	restart()
	w.Pass(controllers.FreshPass)
	w.Run(10 * time.Minute)
	assert.NotNil(t, w.Config(), "both nodes still run Kata")
}

func TestAnUnknownRenderedConfigCostsNoRole(t *testing.T) {
	w := model.New(t)
	host := w.Join("m0", "master", "worker")
	w.Apply("")
	w.Run(aWhile)
	model.Delete[*mcfgv1.MachineConfig](w, host.Node().Annotations["machineconfiguration.openshift.io/currentConfig"])
	w.Operate()
	assert.True(t, host.HasRole())
}

func TestANodeOfAnExistingPoolKeepsTheRoleWhenASecondPoolSelectsIt(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.AddPool("gpu")
	hosts := w.Workers(2, "infra")
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	hosts[0].Label("gpu")
	hosts[1].Label("gpu")
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 2)
	assert.Contains(t, message(w, katav1.ConditionReady), "The MCO no longer updates w0 and w1")

	model.Delete[*mcfgv1.MachineConfig](w, hosts[0].Node().Annotations[current])
	w.Operate()
	assert.Len(t, w.WithRole(), 2, "a config that cannot be read is no evidence")
}

func TestANodeThatTwoPoolsSelectStillLeavesWithItsPool(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.AddPool("gpu")
	hosts := w.Workers(2, "infra")
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	hosts[0].Label("gpu")
	w.StartPod("job", "kata", hosts[0])
	w.Apply("existingPools: [], rollout: {maxRemovals: 100%}")
	w.Run(aWhile)
	assert.Empty(t, w.WithRole())
	assert.Equal(t, []int{1, 1}, w.Reboots(), "its Kata pod holds the pool")

	model.Delete[*corev1.Pod](w, "job")
	w.Run(aWhile)
	assert.Contains(t, hosts[0].Record().Message, "gpu")
	hosts[0].Label("gpu-")
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2}, w.Reboots())
}

func TestANodeThatLeavesEveryPoolLosesTheRole(t *testing.T) {
	w, hosts := installed(t, 3, "existingPools: [worker]")
	hosts[0].Label("worker-")
	w.Run(aWhile)
	assert.False(t, hosts[0].HasRole())
}

func TestADeletionSaysHowToFreeAMasterThatTheExtensionDegraded(t *testing.T) {
	w := model.New(t)
	for _, name := range []string{"m0", "m1", "m2"} {
		w.Join(name, "master", "worker").ExtensionFails = true
	}
	w.Apply("")
	w.Run(aWhile)
	w.DeleteConfig()
	w.Run(aWhile)
	require.Contains(t, message(w, katav1.ConditionDegraded), "oc patch node m0")
	require.Nil(t, model.Get[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName), "or the MCO would try the extension again")

	model.Edit(w, "m0", func(node *corev1.Node) { node.Annotations[desired] = node.Annotations[current] })
	w.Run(aWhile)
	assert.Empty(t, w.Leftovers())
	assert.Equal(t, []int{0, 0, 0}, w.Reboots())
}
