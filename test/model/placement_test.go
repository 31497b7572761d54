package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func gpuWith(toml string) string {
	return fmt.Sprintf("additionalClasses: [{name: kata-gpu, settings: %q}]", toml)
}

// pauseBehindTheFirstNode leaves that node with Kata, and allows no second update.
func pauseBehindTheFirstNode(w *model.World, spec string) {
	w.Apply(spec)
	w.RunUntil(func() bool { return w.Hosts()[0].Reboots == 1 })
	w.Apply(spec + ", rollout: {paused: true}")
	w.Run(aWhile)
}

func TestAWrongGuessGivesNoRoleUntilTheSettingsHaveMoved(t *testing.T) {
	w := model.New(t)
	for _, host := range w.Workers(3) {
		host.MainFolder = "/runtime-rs"
	}
	pauseBehindTheFirstNode(w, settings(moreMemory))
	assert.Equal(t, "Verifying/SettingsNotSeen", w.Hosts()[0].State())
	assert.Empty(t, w.WithRole())

	w.Apply(settings(moreMemory))
	w.Run(aWhile)
	assert.Len(t, withSettings(w, "kata", moreMemory), 3)
	assert.Len(t, w.WithRole(), 3)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
}

func TestNoPathIsGuessedForAnUnknownHandler(t *testing.T) {
	w := model.New(t)
	w.Workers(2)
	pauseBehindTheFirstNode(w, gpuWith(moreMemory))
	assert.Empty(t, withClass(w, model.GPU))
	assert.Nil(t, model.Get[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName))

	w.Apply(gpuWith(moreMemory))
	w.Run(aWhile)
	assert.Len(t, withSettings(w, model.GPU, moreMemory), 2)
	assert.Len(t, withClass(w, model.GPU), 2)
	assert.Equal(t, []int{2, 1}, w.Reboots())
}

func TestHandlersThatShareAConfigurationNeedEqualSettings(t *testing.T) {
	const equal, other = "# Likewise.\n[hypervisor.qemu]\ndefault_memory = 4096", "hypervisor.qemu.default_memory = 8192"
	w := model.New(t)
	for _, host := range w.Workers(2) {
		host.SharesConfig = true
	}
	w.Apply(settings(moreMemory) + ", " + gpuWith(equal))
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Len(t, withClass(w, model.GPU), 2)
	stored := model.Get[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName)
	assert.Equal(t, 1, strings.Count(string(stored.Spec.Config.Raw), "50-katagate.toml"))

	w.Apply(settings(moreMemory) + ", " + gpuWith(other))
	w.Run(aWhile)
	assert.Equal(t, "True/Unsupported", degraded(w))
	assert.Equal(t, []int{1, 1}, w.Reboots())

	w.Apply(settings(other) + ", " + gpuWith(other))
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Len(t, withSettings(w, "kata", other), 2)
	assert.Equal(t, []int{2, 2}, w.Reboots())
}

func TestOverriddenSettingsAreNamedAndCostNoRole(t *testing.T) {
	w, hosts := installed(t, 2, settings(moreMemory))
	hosts[1].Override = "/etc/96-site overrides hypervisor.qemu.default_memory"
	w.Run(time.Minute)
	assert.Equal(t, "True/ConfigOverridden", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), "on w1: "+hosts[1].Override)
	assert.Len(t, w.WithRole(), 2)

	hosts[1].Override = ""
	w.Run(time.Minute)
	assert.Equal(t, healthy, degraded(w))
}

func TestAMisspeltHandlerDoesNotInheritAnothersPlace(t *testing.T) {
	w, _ := installed(t, 2, gpuWith(moreMemory))
	w.Apply(strings.Replace(gpuWith(moreMemory), "kata-gpu", "kata-gup", 1))
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionDegraded), "Check the handler's name")
}
