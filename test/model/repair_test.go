package model_test

import (
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

var deleteOurConfig = map[string]func(*model.World){
	"the settings": func(w *model.World) { model.Delete[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName) },
	"the logLevel": func(w *model.World) {
		model.Delete[*mcfgv1.ContainerRuntimeConfig](w, katav1.ContainerRuntimeConfigName)
	},
	"the extension": func(w *model.World) { model.Delete[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName) },
}

func TestADeletedConfigIsRestoredAfterTheMCOHasRendered(t *testing.T) {
	configs := "logLevel: debug, " + settings(moreMemory)
	holds := map[string]string{"paused": paused, "with an invalid spec": "rollout: {approvedStages: [none]}"}
	inEachCase(t, deleteOurConfig, func(t *testing.T, remove func(*model.World)) {
		inEachCase(t, holds, func(t *testing.T, hold string) {
			w, _ := installed(t, 3, configs)
			w.Apply(configs + ", " + hold)
			w.Operate()
			remove(w)
			w.Render()
			w.Run(aWhile)
			w.Apply(configs)
			w.Run(aWhile)
			assert.Equal(t, []int{1, 1, 1}, w.Reboots())
			assert.Equal(t, finished, inProgress(w))
		})
	})
}

func TestADeletedConfigWhoseChangeIsHeldRebootsNoNode(t *testing.T) {
	const other = "hypervisor.qemu.default_memory = 8192"
	w, _ := installed(t, 3, settings(moreMemory))
	w.Apply(settings(other) + ", " + paused)
	w.Operate()
	deleteOurConfig["the settings"](w)
	w.Render()
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1, 1}, w.Reboots())

	w.Apply(settings(other))
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
	assert.Len(t, withSettings(w, "kata", other), 3)
}

func TestResumingThePoolByHandCostsOneWaveWhileADeletedConfigAwaitsItsEdit(t *testing.T) {
	type edit struct{ config, before, after string }
	inEachCase(t, map[string]edit{
		"settings": {"the settings", settings(moreMemory), settings("hypervisor.qemu.default_memory = 8192")},
		"logLevel": {"the logLevel", "logLevel: debug", "logLevel: warn"},
	}, func(t *testing.T, e edit) {
		w, hosts := installed(t, 3, e.before)
		w.Apply(e.after + ", " + paused)
		w.Operate()
		deleteOurConfig[e.config](w)
		w.Run(aWhile)
		asked := hosts[0].RebootsAsked()
		w.PausePool(katav1.PoolName, false)
		w.Assign()
		assert.Equal(t, asked+1, hosts[0].RebootsAsked())
		w.Run(aWhile)
		assert.Equal(t, []int{2, 1, 1}, w.Reboots())

		w.Apply(e.after)
		w.Run(aWhile)
		assert.Equal(t, []int{3, 2, 2}, w.Reboots())
	})
}

func TestDeletedSettingsAreRestoredThoughAProbeIsSilent(t *testing.T) {
	spec := settings(moreMemory)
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

func TestDeletedSettingsAreRestoredThoughNoProbeCanTellTheirPlace(t *testing.T) {
	inEachCase(t, map[string]string{"in the usual place": "", "elsewhere": "/runtime-rs"}, func(t *testing.T, folder string) {
		w := model.New(t)
		host := w.Workers(1)[0]
		host.MainFolder = folder
		w.Apply(settings(moreMemory))
		w.Run(aWhile)
		reboots := host.Reboots

		host.Unreadable = true
		w.Run(time.Minute)
		deleteOurConfig["the settings"](w)
		w.Run(aWhile)
		assert.Equal(t, moreMemory, host.Settings("kata"))
		assert.Equal(t, reboots, host.Reboots)
	})
}

func TestDeletingBadSettingsByHandSendsThemToNoFurtherNode(t *testing.T) {
	type story struct {
		rollout    string
		keepsNode  bool
		wantBroken []string
	}
	inEachCase(t, map[string]story{
		"the failed node stays":      {keepsNode: true, wantBroken: []string{"w0"}},
		"the failed node is gone":    {},
		"and the rollout is paused":  {rollout: "paused: true"},
		"and one failure is allowed": {rollout: "paused: true, maxFailures: 1", wantBroken: []string{"w1"}},
	}, func(t *testing.T, s story) {
		w, hosts := installed(t, 4, "")
		w.Apply(settings(wrongInitrd))
		w.Run(aWhile)
		w.Apply(settings(wrongInitrd) + ", rollout: {" + s.rollout + "}")
		if !s.keepsNode {
			hosts[0].Leave()
		}
		w.Run(time.Minute)

		model.Delete[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName)
		w.Render()
		w.Run(aWhile)
		w.Apply(settings(wrongInitrd) + ", rollout: {" + strings.Replace(s.rollout, "true", "false", 1) + "}")
		w.Run(aWhile)
		w.CheckStatusAtRest()
		assert.Equal(t, "True/UpdateHalted", degraded(w))
		assert.Equal(t, s.wantBroken, withSettings(w, "kata", wrongInitrd))
	})
}

func TestDeletingBadSettingsByHandKeepsTheHaltWhileOneProbeCannotTell(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.Apply(settings(wrongInitrd))
	w.Run(aWhile)
	hosts[0].Leave()
	hosts[3].Unreadable = true
	w.Run(time.Minute)
	require.Equal(t, halted, degraded(w))

	model.Delete[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName)
	w.Render()
	w.Run(5 * time.Minute)
	hosts[3].Unreadable = false
	w.Run(aWhile)
	assert.Equal(t, halted, degraded(w))
	assert.Empty(t, withSettings(w, "kata", wrongInitrd))
}
