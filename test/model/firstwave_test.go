package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func TestADeselectedNodeIsNoFirstWaveToSoakOn(t *testing.T) {
	w, hosts := installed(t, 3, onlyKata)
	hosts[0].Label("kata=-")
	w.Apply(onlyKata + ", logLevel: debug, " + approved)
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, "True/WaitingForApproval", inProgress(w))
	assert.Equal(t, []int{2, 1}, []int{hosts[1].Reboots, hosts[2].Reboots})
}

func TestAFirstWaveThatIsDeselectedWhileInDoubtLetsNoOtherStart(t *testing.T) {
	doubts := map[string]func(*model.Host){"its report is lost": (*model.Host).DeleteKataNode, "it reboots": (*model.Host).Reboot}
	inEachCase(t, doubts, func(t *testing.T, doubt func(*model.Host)) {
		w, hosts := installed(t, 3, "")
		w.Apply("logLevel: debug, " + approved)
		w.Run(aWhile)
		require.Equal(t, []int{2, 1, 1}, w.Reboots())

		doubt(hosts[0])
		w.Operate()
		hosts[0].Exclude(true)
		w.Run(3 * time.Minute)
		assert.Equal(t, []int{1, 1}, w.Reboots()[1:])
	})
}

// withNewerBadConfigSent lets the MCO send a node a bad config that the gate held behind an earlier update.
func withNewerBadConfigSent(t *testing.T) *model.World {
	t.Helper()
	w, _ := installed(t, 3, approved)
	w.AddConfig("worker")
	w.Run(aWhile)
	w.AddBadConfig()
	w.Run(time.Minute)
	w.PausePool(katav1.PoolName, false)
	w.Assign()
	return w
}

func TestAHaltAlsoBlamesANewerConfigThatANodeOfTheWaveGot(t *testing.T) {
	w := withNewerBadConfigSent(t)
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionDegraded), model.BadConfigName)

	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3, w)
}

func TestANewerConfigThatTheWaveGotCanBeRevertedBeforeTheWaveHasFailed(t *testing.T) {
	w := withNewerBadConfigSent(t)
	w.Run(2 * time.Minute)

	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3, w)
}

func TestAClassThatProvesUnfitHoldsNoUpdate(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[1].TDX = true
	w.Apply("additionalClasses: [{name: " + model.TDX + "}]")
	w.Run(aWhile)
	w.Apply("additionalClasses: [{name: " + model.TDX + ", settings: '" + moreMemory + "'}]")
	w.Operate()
	hosts[0].Unreadable = true
	w.Run(5 * time.Minute)
	hosts[0].Unreadable = false
	w.Run(aWhile)
	assert.Equal(t, finished, inProgress(w))
	assert.Equal(t, []int{2, 2}, w.Reboots())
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

func TestNoNodeJoinsThePoolBeforeItsUpdateIsTried(t *testing.T) {
	w, _ := installed(t, 1, "")
	joining := w.Join("a", "worker")
	w.Apply(settings(wrongInitrd) + ", rollout: {maxUnavailable: 2}")
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/UpdateHalted", joining.State())
	assert.Zero(t, joining.Reboots)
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
	w.Apply("additionalClasses: [{name: " + model.TDX + ", settings: '" + moreMemory + "'}]" + rollout)
	w.Run(aWhile)
	assert.Nil(t, w.Config().Status.Update)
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

func TestAnInstallThatTheGateHoldsKeepsNoRemovalWaiting(t *testing.T) {
	w, hosts := installed(t, 3, "")
	joining := w.Join("x", "worker")
	w.RunUntil(func() bool { return joining.Has(katav1.EnrolledLabel) })
	w.AddBadConfig()
	w.Run(aWhile)
	hosts[0].Exclude(true)
	w.Run(aWhile)
	assert.Equal(t, "-", hosts[0].State())
	assert.Equal(t, "WaitingToInstall/UpdateHalted", joining.State())

	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Equal(t, ready, joining.State())
	assert.Equal(t, 1, joining.Reboots)
}

func TestAnUpdateStopsAgainAtTheFirstNodeOfEachClass(t *testing.T) {
	classesWith := func(toml string) string {
		const classes = "additionalClasses: [{name: kata-tdx, settings: %[1]q}, " +
			"{name: kata-gpu, nodeSelector: {matchLabels: {gpu: 'true'}}, settings: %[1]q}], "
		return fmt.Sprintf(classes, toml) + approved
	}
	w := model.New(t)
	hosts := w.Workers(5)
	hosts[1].TDX, hosts[2].TDX = true, true
	hosts[3].Label("gpu=true")
	w.Apply(classesWith(""))
	w.Run(aWhile)
	require.Len(t, w.WithRole(), 5, w)
	w.Apply(classesWith(moreMemory))
	w.Run(aWhile)
	require.Equal(t, []int{2, 1, 1, 1, 1}, w.Reboots())

	require.True(t, w.Approve())
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 1, 1, 1}, w.Reboots(), "w1 is the first node that runs kata-tdx")
	assert.Equal(t, "True/WaitingForApproval", inProgress(w))
}

// triedWithoutTheRole returns an update that awaits its approval after w0, which runs only an additional class.
func triedWithoutTheRole(t *testing.T) (*model.World, []*model.Host) {
	w := model.New(t)
	hosts := w.Workers(4)
	hosts[0].TDX, hosts[0].NoInitrd = true, true
	w.Apply(tdx + ", rollout: {maxFailures: 1, maxUnavailable: 2, updates: {approval: Manual}}")
	w.Run(aWhile)
	require.Equal(t, []string{"w1", "w2", "w3"}, w.WithRole())
	require.Equal(t, []string{"w0"}, withClass(w, model.TDX))
	w.Apply(tdx + ", " + approved)
	w.Operate()
	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)
	require.Equal(t, []int{2, 1, 1, 1}, w.Reboots())
	return w, hosts
}

func TestAnUpdateStopsAgainAtTheFirstNodeWithTheRole(t *testing.T) {
	w, _ := triedWithoutTheRole(t)
	assert.Contains(t, w.Config().Status.Approvals[0].Message, "No node with the role kata-oc")

	require.True(t, w.Approve())
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 1, 1}, w.Reboots(), "w1 is the first node that runs the class kata")

	require.True(t, w.Approve())
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 2, 2}, w.Reboots())
}

func TestAnUpdateHaltsWhenTheOnlyNodeThatTriedAClassGoes(t *testing.T) {
	type story struct {
		isProven bool
		remove   func(*model.Host)
	}
	exclude := func(host *model.Host) { host.Exclude(true) }
	inEachCase(t, map[string]story{
		"deleted before its proof":     {false, (*model.Host).Leave},
		"deleted before the approval":  {true, (*model.Host).Leave},
		"excluded before the approval": {true, exclude},
	}, func(t *testing.T, s story) {
		w, hosts := triedWithoutTheRole(t)
		require.True(t, w.Approve())
		w.RunUntil(func() bool { return hosts[1].Reboots == 2 })
		if s.isProven {
			w.Run(aWhile)
		}
		s.remove(hosts[1])
		w.Run(aWhile)
		assert.Equal(t, []int{1, 1}, []int{hosts[2].Reboots, hosts[3].Reboots})
		assert.Equal(t, halted, degraded(w))

		hosts[2].Reboot()
		hosts[3].Reboot()
		w.Run(aWhile)
		assert.Equal(t, halted, degraded(w), "for a moment, no node that was left had the role")
	})
}

func twoClasses(tdxSettings, gpuSettings string) string {
	const classes = "additionalClasses: [{name: kata-tdx, settings: %q}, {name: kata-gpu, nodeSelector: {matchLabels: {gpu: 'true'}}, settings: %q}]"
	return fmt.Sprintf(classes, tdxSettings, gpuSettings)
}

func TestTheFirstNodeOfAClassMayLeaveAnotherClass(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(3, "gpu=true")
	hosts[1].TDX, hosts[2].TDX = true, true
	w.Apply(twoClasses("", ""))
	w.Run(aWhile)
	w.Apply(twoClasses(moreMemory, ""))
	w.RunUntil(func() bool { return hosts[1].Reboots == 2 })
	hosts[1].Label("gpu=false")
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestAClassThatWasApprovedNeedsNoNodeToStay(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(4)
	hosts[0].TDX, hosts[2].TDX = true, true
	hosts[1].Label("gpu=true")
	hosts[3].Label("gpu=true")
	w.Apply(twoClasses("", ""))
	w.Run(aWhile)
	w.Apply(twoClasses(moreMemory, moreMemory) + ", " + approved)
	w.Run(aWhile)
	require.True(t, w.Approve())
	w.Run(aWhile)
	require.Equal(t, []int{2, 2, 1, 1}, w.Reboots())

	hosts[0].Leave()
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	require.True(t, w.Approve())
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestAFirstWaveThatLeavesOneClassHaltsNothing(t *testing.T) {
	const gpu = "additionalClasses: [{name: kata-gpu, nodeSelector: {matchLabels: {kata: 'true'}}}], "
	w, hosts := installed(t, 3, gpu+soaked)
	w.AddConfig(katav1.PoolName)
	w.Run(time.Hour)
	require.Equal(t, "True/Soaking", inProgress(w))

	hosts[0].Label("kata=-")
	w.Run(aSoak)
	require.Equal(t, ready, hosts[0].State())
	assert.NotEqual(t, halted, degraded(w))
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

// leavesAClassInItsWave starts an update of three nodes, and relabels one of them when its turn has come.
func leavesAClassInItsWave(t *testing.T, node int) (*model.World, *model.Host) {
	t.Helper()
	w, hosts := installed(t, 3, "additionalClasses: [{name: kata-gpu, nodeSelector: {matchLabels: {kata: 'true'}}}]")
	w.AddConfig(katav1.PoolName)
	w.RunUntil(func() bool { return !hosts[node].HasRole() })
	hosts[node].Label("kata=-")
	return w, hosts[node]
}

func TestANodeThatLeavesOneClassInALaterWaveMustStillProveTheOthers(t *testing.T) {
	w, host := leavesAClassInItsWave(t, 1)
	host.NoInitrd = true
	w.Run(aWhile)
	assert.Equal(t, halted, degraded(w))
	assert.Equal(t, []int{2, 2, 1}, w.Reboots())

	host.NoInitrd = false
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestANodeThatLeavesAClassOnlyForAMomentMustStillProveIt(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(4, "cc=true")
	for _, host := range hosts[1:] {
		host.TDX = true
	}
	w.Apply("additionalClasses: [{name: kata-tdx, nodeSelector: {matchLabels: {cc: 'true'}}}]")
	w.Run(aWhile)
	w.AddConfig(katav1.PoolName)
	w.RunUntil(func() bool { return hosts[1].Reboots == 2 })
	hosts[1].NoFirmware = true
	hosts[1].Label("cc=-")
	w.Operate()
	hosts[1].Label("cc=true")

	w.Run(aWhile)
	assert.Equal(t, halted, degraded(w))
	assert.Equal(t, []int{2, 2, 1, 1}, w.Reboots())
}

func TestNoRebootLiftsTheHaltForAFirstNodeThatLeftAClass(t *testing.T) {
	w, host := leavesAClassInItsWave(t, 0)
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionDegraded), "w0 left the pool, the selection or a class")
	host.Reboot()
	for range 10 {
		w.Step()
		w.Operate()
		require.Equal(t, halted, degraded(w))
	}
}

func TestANodeThatWasDeselectedBeforeAnUpdateDoesNotHaltIt(t *testing.T) {
	w, hosts := installed(t, 3, onlyKata)
	hosts[0].Label("kata=-")
	w.Run(time.Minute)
	hosts[0].DrainHangs = true // so that its update outlasts removalDelay, as a real one does
	w.AddConfig("worker")
	w.Run(5 * time.Minute)
	hosts[0].DrainHangs = false
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, []int{2, 2}, w.Reboots()[1:])
}

func TestAFirstWaveThatJoinedWithTheUpdateIsAwaitedWhileItsProbeCannotTell(t *testing.T) {
	w, _ := installed(t, 1, "probe: {bootSandbox: false}, "+approved) // so that j0 is proven before the MCO starts on w0
	first := w.Join("j0", "worker")
	w.RunUntil(func() bool { return first.Has(katav1.EnrolledLabel) })
	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)
	require.Equal(t, []int{1, 1}, w.Reboots(), "j0 alone has the update")
	next := w.Join("j1", "worker")

	first.Unreadable = true
	w.Run(5 * time.Minute)
	assert.Contains(t, next.Record().Message, "once Kata is proven on j0")
	w.CheckStatusAtRest()
}
