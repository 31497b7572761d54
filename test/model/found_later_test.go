package model_test

import (
	"testing"
	"time"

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
