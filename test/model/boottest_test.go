package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func TestAChangedConfigurationIsTestedAgainWhileTheRoleStays(t *testing.T) {
	onEachInstaller(t, "", func(t *testing.T, w *model.World, host *model.Host) {
		require.Equal(t, 1, host.BootTests)
		host.ConfigEdits++
		for range 12 {
			w.Step()
			assert.True(t, host.HasRole())
		}
		w.Restart()
		w.Run(aWhile)
		assert.Equal(t, 2, host.BootTests)
		assert.Equal(t, ready, host.State())
	})
}

func TestARepeatedBootTestThatFailsCostsTheRoleUntilOnePasses(t *testing.T) {
	inEachCase(t, map[string]func(*model.Host, bool){
		"the guest crashes":       func(h *model.Host, broken bool) { h.GuestCrashes = broken },
		"the pod is not isolated": func(h *model.Host, broken bool) { h.NoIsolation = broken },
	}, func(t *testing.T, set func(*model.Host, bool)) {
		onEachInstaller(t, "", func(t *testing.T, w *model.World, host *model.Host) {
			w.StartPod("job", "kata", host)
			set(host, true)
			host.ConfigEdits++
			w.Run(11 * time.Minute)
			assert.Equal(t, "Broken/BootTestFailed", host.State())
			assert.False(t, host.HasRole())

			set(host, false)
			host.ConfigEdits++
			w.Run(5 * time.Minute)
			assert.Equal(t, ready, host.State())
		})
	})
}

func TestARepeatedBootTestThatNeverStartsCostsTheRoleAtTheTimeout(t *testing.T) {
	onEachInstaller(t, "", func(t *testing.T, w *model.World, host *model.Host) {
		host.NoVM = true
		host.ConfigEdits++
		w.Run(9 * time.Minute)
		assert.True(t, host.HasRole())
		w.Run(2 * time.Minute)
		assert.False(t, host.HasRole())
		assert.Equal(t, "Broken/BootTestFailed", host.State())
	})
}

func TestWithAnotherInstallerABootTestThatCannotStartFailsWithItsCause(t *testing.T) {
	w, host := external(t)
	host.NoVM = true
	w.Apply("")
	w.Run(9 * time.Minute)
	assert.Equal(t, katav1.ReasonBootTestRunning, host.Record().Reason)
	assert.Equal(t, healthy, degraded(w))
	w.Run(2 * time.Minute)
	assert.Equal(t, "FailedToInstall/BootTestFailed", host.State())
	assert.Contains(t, host.Record().Message, model.SandboxError)
	assert.Equal(t, "True/NodesFailed", degraded(w))

	host.NoVM = false
	w.Run(5 * time.Minute)
	assert.Equal(t, ready, host.State())
}

func TestAnUnusableSpecGivesNoLabelToAClassThatFailedItsTest(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].TDX, hosts[0].GuestCrashes = true, true
	w.Apply("additionalClasses: [{name: kata-tdx, bootSandbox: true}]")
	w.Run(aWhile)
	require.Empty(t, withClass(w, model.TDX), w)

	// A misspelt additionalClasses reads the same: the spec is unusable, and lacks the class.
	w.Apply("rollout: {windows: [{start: '22:00', end: '04:00', timeZone: Europe/Berlim}]}")
	w.Run(5 * time.Minute)
	assert.Empty(t, withClass(w, model.TDX), w)
}

func TestARemovedClassGetsNoBootTestThatWasTurnedOff(t *testing.T) {
	w, hosts := installed(t, 1, "additionalClasses: [{name: kata-gpu, bootSandbox: false}]")
	require.Equal(t, []string{"w0"}, withClass(w, model.GPU), w)
	w.StartPod("job", model.GPU, hosts[0])
	hosts[0].GuestCrashes = true // only a test pod would meet this
	tests := hosts[0].BootTests

	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, tests, hosts[0].BootTests)
	assert.Equal(t, []string{"w0"}, withClass(w, model.GPU), w)
}
