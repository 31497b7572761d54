package model_test

import (
	"fmt"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/test/model"
)

const (
	moreMemory  = "hypervisor.qemu.default_memory = 4096"
	wrongInitrd = "hypervisor.qemu.initrd = '" + model.BadValue + "'"
)

var withAndWithoutPolicy = map[string]bool{"with the policy": true, "without it": false}

func settings(toml string) string { return fmt.Sprintf("runtimeClass: {settings: %q}", toml) }

func withSettings(w *model.World, handler, toml string) (names []string) {
	for _, host := range w.Hosts() {
		if host.Settings(handler) == toml {
			names = append(names, host.Name)
		}
	}
	return names
}

func TestSettingsComeWithTheInstall(t *testing.T) {
	w, _ := installed(t, 2, settings(moreMemory))
	assert.Len(t, withSettings(w, "kata", moreMemory), 2)
	assert.Equal(t, []int{1, 1}, w.Reboots())
	assertDeletes(t, w)
}

func TestNewSettingsWaitForTheProbeOfTheFirstNode(t *testing.T) {
	inEachCase(t, withAndWithoutPolicy, func(t *testing.T, spared bool) {
		w, hosts := installed(t, 3, "")
		w.SparesSettings, hosts[0].ProbeDown = spared, true
		w.Apply(settings(moreMemory) + ", rollout: {maxUnavailable: 3}")
		w.Run(aWhile)
		assert.Equal(t, []string{"w0"}, withSettings(w, "kata", moreMemory))

		hosts[0].ProbeDown = false
		w.Run(aWhile)
		assert.Len(t, withSettings(w, "kata", moreMemory), 3)
		assert.Equal(t, map[bool][]int{true: {1, 1, 1}, false: {2, 2, 2}}[spared], w.Reboots())
		assert.Equal(t, finished, inProgress(w))
	})
}

func TestABadValueStopsAtOneNodeAndItsRevertHeals(t *testing.T) {
	inEachCase(t, withAndWithoutPolicy, func(t *testing.T, spared bool) {
		w, _ := installed(t, 3, "")
		w.SparesSettings = spared
		w.Apply(settings(wrongInitrd) + ", rollout: {maxUnavailable: 3}")
		w.Run(aWhile)
		assert.Equal(t, []string{"w1", "w2"}, w.WithRole())
		assert.Equal(t, "True/UpdateHalted", degraded(w))

		w.Apply("")
		w.Run(aWhile)
		assert.Len(t, w.WithRole(), 3)
		assert.Equal(t, map[bool][]int{true: {1, 1, 1}, false: {3, 1, 1}}[spared], w.Reboots())
		assert.Equal(t, healthy, degraded(w))
	})
}

func TestAClassesSettingsMustMeetANodeThatRunsIt(t *testing.T) {
	inEachCase(t, withAndWithoutPolicy, func(t *testing.T, spared bool) {
		w, _ := withTDX(t, tdx)
		w.SparesSettings = spared
		w.Apply(fmt.Sprintf("additionalClasses: [{name: kata-tdx, settings: %q}], rollout: {maxUnavailable: 3}", wrongInitrd))
		w.Run(aWhile)
		assert.Equal(t, []string{"w2"}, withClass(w, model.TDX), "w0 has no TDX, so its proof says nothing")
		assert.Len(t, w.WithRole(), 3)
		assert.Equal(t, "True/UpdateHalted", degraded(w))

		w.Apply(tdx)
		w.Run(aWhile)
		assert.Equal(t, []string{"w1", "w2"}, withClass(w, model.TDX))
		assert.Equal(t, finished, inProgress(w))
	})
}

func TestSettingsThatCannotApplyChangeNothing(t *testing.T) {
	type refusal struct {
		toml, reason, says string
		oldKata            bool
	}
	inEachCase(t, map[string]refusal{
		"an older host":  {moreMemory, "True/Unsupported", "/usr/share/kata-containers/configuration.toml on w0", true},
		"a misspelt key": {"[hypervisor.qemu]\ndefault_memroy = 1", "True/InvalidSpec", "line 2", false},
		"only comments":  {"# later", healthy, "", false},
	}, func(t *testing.T, r refusal) {
		w := model.New(t)
		w.Workers(1)[0].OldKata = r.oldKata
		w.Apply("")
		w.Run(aWhile)
		w.Apply(settings(r.toml))
		w.Run(aWhile)
		assert.Equal(t, r.reason, degraded(w))
		assert.Contains(t, message(w, katav1.ConditionDegraded), r.says)
		assert.Nil(t, model.Get[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName))
		assert.Equal(t, []int{1}, w.Reboots())
		assert.Len(t, w.WithRole(), 1)
	})
}

func TestSettingsThatOlderHostsCannotTakeStopAFirstInstallAtOneNode(t *testing.T) {
	w := model.New(t)
	for _, host := range w.Workers(3) {
		host.OldKata = true
	}
	w.Apply(settings(moreMemory))
	w.Run(aWhile)
	assert.Equal(t, "True/Unsupported", degraded(w))
	assert.Empty(t, w.WithRole())
	assert.Equal(t, []int{1, 0, 0}, w.Reboots())

	w.Apply("")
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3)
	assert.Equal(t, healthy, degraded(w))
}

func TestSettingsNeedTheMCO(t *testing.T) {
	w, _ := external(t)
	w.Apply(settings(moreMemory))
	w.Run(aWhile)
	assert.Equal(t, "True/Unsupported", degraded(w))
}

func tdxWith(toml string) string {
	return fmt.Sprintf("additionalClasses: [{name: kata-tdx, settings: %q}], rollout: {maxUnavailable: 3}", toml)
}

func TestASilentNodeDoesNotMakeTheOthersAgreeOnAPath(t *testing.T) {
	inEachCase(t, map[string]func(*model.Host){"rebooted": (*model.Host).Reboot, "record lost": (*model.Host).DeleteKataNode}, func(t *testing.T, silence func(*model.Host)) {
		w, hosts := installed(t, 2, "")
		hosts[1].OldKata = true
		w.Run(time.Minute)
		w.Apply(settings(moreMemory))
		w.Run(time.Minute)
		hosts[1].ProbeDown = true
		silence(hosts[1])
		w.Run(aWhile)
		assert.Equal(t, 1, hosts[0].Reboots)
	})
}

func TestARemovedClassKeepsItsSettingsForItsPods(t *testing.T) {
	w, hosts := withTDX(t, tdxWith(moreMemory))
	w.StartPod("secret", model.TDX, hosts[1])
	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1, 1}, w.Reboots())

	model.Delete[*corev1.Pod](w, "secret")
	w.Run(aWhile)
	assert.Empty(t, withSettings(w, model.TDX, moreMemory))
}

func TestARevertSparesThePodsOfARemovedClass(t *testing.T) {
	w, hosts := withTDX(t, tdxWith(moreMemory))
	w.StartPod("secret", model.TDX, hosts[2])
	w.Apply(settings(wrongInitrd))
	w.Run(aWhile)
	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, []int{3, 1, 1}, w.Reboots())
}

func TestTheEndOfARemovedClassIsNoFixForBadSettings(t *testing.T) {
	endItsPod := func(w *model.World) { model.Delete[*corev1.Pod](w, "secret") }
	inEachCase(t, map[string]func(*model.World){
		"its last pod ends": endItsPod,
		"the cache lacks a newer target": func(w *model.World) {
			endItsPod(w)
			w.Run(aWhile)
			w.AddConfig("worker")
			w.Render()
			w.Pass(controllers.FreshPass)
		},
		"the MachineConfig is restored without it": func(w *model.World) {
			endItsPod(w)
			model.Delete[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName)
		},
	}, func(t *testing.T, endTheClass func(*model.World)) {
		w, hosts := withTDX(t, tdxWith(moreMemory))
		w.StartPod("secret", model.TDX, hosts[2])
		const room = "rollout: {maxUnavailable: 2}"
		w.Apply(settings(wrongInitrd) + ", " + room)
		w.Run(aWhile)
		hosts[0].Cordon(true)
		endTheClass(w)
		w.Run(aWhile)
		assert.Equal(t, []int{2, 1, 1}, w.Reboots())

		hosts[0].Cordon(false)
		w.Apply(room)
		w.Run(aWhile)
		assert.Empty(t, withSettings(w, model.TDX, moreMemory))
		assert.Equal(t, []int{3, 2, 2}, w.Reboots())
	})
}

func TestAClassThatIsRemovedDuringAnUpdateGoesWithThatUpdate(t *testing.T) {
	tdx := fmt.Sprintf("additionalClasses: [{name: kata-tdx, settings: %q}]", moreMemory)
	w, hosts := withTDX(t, tdx)
	w.Apply(settings(moreMemory) + ", " + tdx)
	w.RunUntil(func() bool { return hosts[0].Reboots == 2 })
	w.Apply(settings(moreMemory))
	w.Run(2 * aWhile)
	assert.Empty(t, withSettings(w, model.TDX, moreMemory))
	assert.Equal(t, []int{3, 2, 2}, w.Reboots())
}

func TestAClassThatCannotBeDeletedCostsNoSecondReboot(t *testing.T) {
	w, _ := withTDX(t, tdxWith(moreMemory))
	w.RefuseWrites("RuntimeClass")
	w.Apply(settings(moreMemory))
	w.Run(aWhile)
	w.Refuse = nil
	w.Run(aWhile)
	assert.Empty(t, withSettings(w, model.TDX, moreMemory))
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestRemovingAClassesSettingsIsTriedOnANodeThatRunsIt(t *testing.T) {
	w, hosts := withTDX(t, tdxWith(moreMemory))
	w.Apply(tdxWith(""))
	w.RunUntil(func() bool { return hosts[1].Reboots == 2 })
	hosts[1].NoFirmware = true
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 1}, w.Reboots())
}

func TestBadSettingsForAnUnprovenClassStopAtOneNode(t *testing.T) {
	w, hosts := withTDX(t, tdx)
	hosts[1].NoFirmware, hosts[2].NoFirmware = true, true
	w.Run(time.Minute)
	w.Apply(tdxWith(wrongInitrd))
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 1}, w.Reboots())
	assert.Contains(t, message(w, katav1.ConditionDegraded), "oc kata explain w1")

	w.Apply(tdx)
	w.Run(aWhile)
	assert.Equal(t, finished, inProgress(w))
}

func TestAJoiningNodeIsQueuedWhileAnotherTriesNewSettings(t *testing.T) {
	const pace = "rollout: {maxUnavailable: 3}"
	w, hosts := installed(t, 1, pace)
	hosts[0].DrainHangs = true
	late := w.Join("w1", "worker")
	w.RunUntil(inPhase(late, katav1.PhaseInstalling))
	w.PausePool(katav1.PoolName, true)
	w.Apply(settings(moreMemory) + ", " + pace)
	w.Run(time.Minute)
	w.PausePool(katav1.PoolName, false)
	w.Run(time.Minute)
	assert.Equal(t, "Installing/Queued", late.State(), w)
}

// A target that the cache has yet to show only seems to lack the settings.
func TestSettingsAreNotRemovedOutsideAWindowOnAStaleCache(t *testing.T) {
	w, _ := installed(t, 2, settings(moreMemory))
	w.AddConfig("worker")
	w.Render()
	w.Apply("rollout: {windows: [{start: '03:00', end: '04:00'}]}")
	w.Pass(controllers.FreshPass)
	assert.NotNil(t, model.Get[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName))
}

func TestALogLevelThatWaitsForASilentProbeSaysSoAndCanBeFreed(t *testing.T) {
	w, hosts := installed(t, 3, "")
	hosts[2].ProbeDown = true
	w.Run(aWhile)
	w.Apply(fmt.Sprintf("logLevel: debug, additionalClasses: [{name: kata-gpu, settings: %q}]", moreMemory))
	w.Run(5 * time.Minute)
	assert.Equal(t, []int{1, 1, 1}, w.Reboots())
	assert.Contains(t, message(w, katav1.ConditionInProgress), "logLevel")

	w.Apply("logLevel: debug, additionalClasses: [{name: kata-gpu}]")
	w.Run(aWhile)
	assert.Equal(t, 2, hosts[0].Reboots)
}

func TestSettingsThatTheMCORendersLateStillGoToOneNodeFirst(t *testing.T) {
	rollouts := map[string]string{"gated": "maxUnavailable: 3", "ungated": "maxUnavailable: 3, gateUpdates: false"}
	inEachCase(t, rollouts, func(t *testing.T, rollout string) {
		w, _ := installed(t, 4, "")
		w.SetPace("worker", "2")
		w.Apply(settings(wrongInitrd) + ", rollout: {" + rollout + "}")
		w.OperateFor(11 * time.Minute)
		require.Equal(t, "True/ConfigOverridden", degraded(w))

		w.Run(aWhile)
		assert.Equal(t, []string{"w0"}, withSettings(w, "kata", wrongInitrd))
		assert.Equal(t, halted, degraded(w))
	})
}

// renderOverridden plays a MachineConfig that keeps katagate's file at its present content.
func renderOverridden(w *model.World) {
	target := func() string { return model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName).Spec.Configuration.Name }
	files := model.Get[*mcfgv1.MachineConfig](w, target()).Spec.Config
	w.Render()
	model.Edit(w, target(), func(config *mcfgv1.MachineConfig) { config.Spec.Config = files })
}

func withOverriddenSettings(t *testing.T, nodes int, restOfSpec string) *model.World {
	t.Helper()
	w, _ := installed(t, nodes, settings("hypervisor.qemu.default_memory = 3072")+restOfSpec)
	w.Apply(settings(moreMemory) + restOfSpec)
	w.Operate()
	renderOverridden(w)
	w.Run(2 * time.Hour)
	require.Equal(t, "True/ConfigOverridden", degraded(w))
	return w
}

func TestOverriddenSettingsLeaveOthersUpdatesAtThePoolsPace(t *testing.T) {
	w := withOverriddenSettings(t, 8, ", rollout: {maxUnavailable: 4}")
	w.SetPace(katav1.PoolName, "2")
	w.Run(time.Minute)

	w.AddConfig(katav1.PoolName)
	renderOverridden(w)
	assert.Equal(t, 2, mostAtOnce(w))
}

func TestAPauseHoldsSettingsThatTheMCORendersLate(t *testing.T) {
	w, _ := installed(t, 2, "")
	w.Apply(settings(moreMemory) + ", rollout: {gateUpdates: false}")
	w.Operate()
	w.Apply(settings(moreMemory) + ", rollout: {gateUpdates: false, paused: true}")
	w.OperateFor(11 * time.Minute)
	w.Render()
	w.Assign()
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1}, w.Reboots())
}

func TestKeepLeavesNoPauseBehindOverriddenSettings(t *testing.T) {
	const keep = ", deletionPolicy: Keep"
	inEachCase(t, clockHolds, func(t *testing.T, hold string) {
		w := withOverriddenSettings(t, 2, keep)
		w.Apply(settings(moreMemory) + keep + ", " + hold)
		w.Run(time.Minute)
		w.DeleteConfig()
		w.Run(aWhile)
		assert.Nil(t, w.Config())
		assert.False(t, poolIsPaused(w))
	})
}
