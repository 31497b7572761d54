package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// applyWithSlip applies a spec as it reads once one misplaced field is left out.
func applyWithSlip(w *model.World, rest, field string) {
	w.Apply(rest)
	setSlips(w, katav1.Slip{Field: field, Kind: katav1.SlipUnknown})
}

func correctSlip(w *model.World, spec string) {
	w.Apply(spec)
	setSlips(w)
}

func setSlips(w *model.World, slips ...katav1.Slip) {
	model.Edit(w, model.ConfigName, func(config *katav1.KataConfig) { config.Slips = slips })
}

func TestASlipThatHidesAnApprovalClearsNoUpdate(t *testing.T) {
	const spec = "rollout: {updates: {soak: 10m, approval: Manual}}"
	inEachCase(t, map[string]string{"the approval": "rollout: {updates: {soak: 10m}}", "all of updates": ""}, func(t *testing.T, rest string) {
		w, _ := installed(t, 3, spec)
		w.AddConfig("worker")
		w.Run(aWhile)
		require.Equal(t, "True/WaitingForApproval", inProgress(w))

		applyWithSlip(w, rest, "spec.updates")
		w.Run(time.Minute)
		correctSlip(w, spec)
		w.Run(aWhile)
		assert.Equal(t, []int{2, 1, 1}, w.Reboots())
		assert.Equal(t, "True/WaitingForApproval", inProgress(w))
	})
}

func TestASlipThatHidesAWaiverTakesNoRole(t *testing.T) {
	type waiver struct {
		spec  string
		needs func(*model.Host)
	}
	inEachCase(t, map[string]waiver{
		"ignoreChecks": {"probe: {ignoreChecks: [initrd]}", func(host *model.Host) { host.NoInitrd = true }},
		"bootSandbox":  {"probe: {bootSandbox: false}", func(host *model.Host) { host.NoIsolation = true }},
	}, func(t *testing.T, waiver waiver) {
		w := model.New(t)
		waiver.needs(w.Join("w0", "worker"))
		w.Apply(waiver.spec)
		w.Run(aWhile)
		require.Len(t, w.WithRole(), 1)

		w.Apply(waiver.spec + ", rollout: {verifyTimeout: 5m}")
		w.Run(time.Minute)
		model.Edit(w, model.ConfigName, func(config *katav1.KataConfig) {
			config.Spec.Probe = katav1.ProbeSpec{}
			config.Slips = []katav1.Slip{{Field: "spec.rollout.probe", Kind: katav1.SlipUnknown}}
			config.Generation++
		})
		w.Run(aWhile)
		assert.Len(t, w.WithRole(), 1)

		correctSlip(w, "")
		w.Run(aWhile)
		assert.Empty(t, w.WithRole())
	})
}

func TestASlipThatHidesAClassesWaiverTakesNoLabel(t *testing.T) {
	w, hosts := installed(t, 1, "additionalClasses: [{name: kata-gpu, bootSandbox: false}]")
	hosts[0].NoIsolation = true
	model.Edit(w, model.ConfigName, func(config *katav1.KataConfig) {
		config.Spec.AdditionalClasses[0].BootSandbox = nil
		config.Slips = []katav1.Slip{{Field: "spec.bootSandbox", Kind: katav1.SlipUnknown}}
		config.Generation++
	})
	w.Run(aWhile)
	assert.True(t, hosts[0].Has(katav1.ClassLabel("kata-gpu")))
}

func TestADeletionDoesNotBeginOnASlipThatMayBeKeep(t *testing.T) {
	w, hosts := installed(t, 3, "")
	applyWithSlip(w, "", "spec.deletionPolcy")
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Equal(t, "True/InvalidSpec", degraded(w))
	hosts[0].Reboot()
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3, "a node that reboots meanwhile is proven again")

	correctSlip(w, keep)
	w.Run(aWhile)
	assert.Nil(t, w.Config())
	assert.Len(t, w.WithRole(), 3)
}
