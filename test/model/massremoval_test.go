package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

const (
	slip        = "kataConfigPoolSelector: {matchLabels: {rakc: a}}"
	massRemoval = "True/MassRemoval"
)

func TestHalfOfTheNodesLeaveWithoutAnApproval(t *testing.T) {
	for deselected, keep := range map[int]int{2: 2, 3: 4} {
		w, hosts := installed(t, 4, onlyKata)
		for _, host := range hosts[:deselected] {
			host.Label("kata=-")
		}
		w.Run(aWhile)
		assert.Len(t, w.WithRole(), keep)
	}
}

func TestAFailedNodeThatHasLostItsOnlyClassDoesNotCountAsKeepingKata(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2, "kata=true")
	hosts[1].NoInitrd, hosts[1].TDX = true, true
	w.Apply(onlyKata + ", " + tdx)
	w.Run(aWhile)
	require.Equal(t, []string{"w1"}, withClass(w, model.TDX))
	hosts[1].NoFirmware = true
	w.Run(aWhile)

	hosts[0].Label("kata=-")
	w.Run(aWhile)
	assert.Equal(t, "WaitingToUninstall/MassRemoval", hosts[0].State())
}

func TestAnUpdateDuringASlipCostsOneWaveItsRole(t *testing.T) {
	w, _ := installed(t, 4, onlyKata)
	w.Apply(slip)
	w.Run(aWhile)
	assert.Equal(t, "False/MassRemoval", w.Condition(katav1.ConditionReady))
	w.AddConfig("worker")
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3)

	w.Apply(onlyKata)
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 4)
	assert.Equal(t, []int{2, 2, 2, 2}, w.Reboots())
}

func TestInstallsElsewhereDoNotEndAMassRemoval(t *testing.T) {
	w, _ := installed(t, 2, onlyKata)
	w.Join("x0", "worker", "rakc=a")
	w.Join("x1", "worker", "rakc=a")
	w.Apply(slip)
	w.Run(overAnHour)
	assert.Equal(t, []string{"w0", "w1", "x0", "x1"}, w.WithRole())
	assert.Equal(t, massRemoval, degraded(w))
}

func TestOneApprovalCoversANodeThatCouldNotBeToldAtOnce(t *testing.T) {
	w, _ := installed(t, 3, onlyKata)
	w.Apply(slip)
	w.Run(aWhile)
	w.Refuse = func(o client.Object) error {
		if _, isNode := o.(*corev1.Node); isNode && o.GetName() == "w2" {
			return apierrors.NewServiceUnavailable("try again")
		}
		return nil
	}
	approveRemoval(t, w)
	w.Step()
	w.Refuse = nil
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestANewNodeWaitsForSettingsThatAMassRemovalHolds(t *testing.T) {
	w, hosts := installed(t, 1, onlyKata)
	hosts[0].Label("kata=-")
	w.Operate()
	w.Apply(onlyKata + `, runtimeClass: {settings: "hypervisor.qemu.default_memory = 4096"}`)
	joined := w.Join("x", "worker", "kata=true")
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/MassRemoval", joined.State())

	approveRemoval(t, w)
	w.Run(aWhile)
	assert.Equal(t, ready, joined.State())
	assert.Equal(t, 1, joined.Reboots)
}

func TestExcludingOneNodeLetsNoSlipThrough(t *testing.T) {
	w, hosts := installed(t, 3, onlyKata)
	w.Apply("kataConfigPoolSelector: {matchLabels: {kata: ture}}")
	w.Run(aWhile)
	hosts[0].Exclude(true)
	w.Run(aWhile)
	assert.Equal(t, []string{"w1", "w2"}, w.WithRole())
	assert.Equal(t, massRemoval, degraded(w))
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
	assert.Equal(t, massRemoval, degraded(w))
}

func TestPeerPodNodesCountThoughTheSlipAlsoTakesTheirClass(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(4, "kata=true")
	for _, host := range hosts[1:] {
		host.NoKVM, host.Adaptor = true, true
	}
	w.Apply(onlyKata + ", additionalClasses: [{name: kata-remote, nodeSelector: {matchLabels: {kata: 'true'}}}]")
	w.Run(aWhile)
	require.Equal(t, []string{ready, ready, ready, ready}, w.States(), w)

	for _, host := range hosts[1:] {
		host.Label("kata=-")
	}
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1, 1, 1}, w.Reboots(), w)
	assert.Equal(t, "WaitingToUninstall/MassRemoval", hosts[1].State())
}

func TestARebootApprovesNoMassRemoval(t *testing.T) {
	w := model.NewKubernetes(t)
	for _, name := range []string{"n0", "n1", "n2", "n3"} {
		w.Join(name, "kata=true").Installed = true
	}
	hosts := w.Hosts()
	w.Apply(onlyKata)
	w.Run(aWhile)
	require.Len(t, w.WithRole(), 4, w)
	for _, host := range hosts[1:] {
		host.Label("kata=-")
	}
	w.Run(aWhile)
	require.Equal(t, massRemoval, degraded(w), w)

	hosts[3].Reboot()
	w.Run(aWhile)
	assert.Equal(t, []string{"n0", "n1", "n2"}, w.WithRole(), w)
	assert.Equal(t, massRemoval, degraded(w))
}

func TestNodesThatNeverHadKataLeaveWithoutAnApproval(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(4, "kata=true")
	for _, host := range hosts[1:] {
		host.NoKVM = true // and no adaptor ever comes
	}
	w.Apply(onlyKata + ", " + remote + ", rollout: {maxUnavailable: 3, maxFailures: 3}")
	w.Run(aWhile)
	require.Equal(t, []int{1, 1, 1, 1}, w.Reboots(), w)
	require.Empty(t, withClass(w, model.Remote), w)

	for _, host := range hosts[1:] {
		host.Label("kata=-")
	}
	w.Run(aWhile)
	assert.NotEqual(t, massRemoval, degraded(w))
	assert.Equal(t, []int{1, 2, 2, 2}, w.Reboots(), w)
}

func TestHalfAMendedSlipApprovesNoMassRemoval(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(4, "kata=true", "peer=true")
	for _, host := range hosts[1:] {
		host.NoKVM, host.Adaptor = true, true
	}
	w.Apply(onlyKata + ", additionalClasses: [{name: kata-remote, nodeSelector: {matchLabels: {peer: 'true'}}}]")
	w.Run(aWhile)
	require.Equal(t, []string{ready, ready, ready, ready}, w.States(), w)
	for _, host := range hosts[1:] {
		host.Label("kata=-")
		host.Label("peer=-")
	}
	w.Run(aWhile)
	require.Equal(t, "WaitingToUninstall/MassRemoval", hosts[1].State())

	for _, host := range hosts[1:] {
		host.Label("peer=true")
	}
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1, 1, 1}, w.Reboots(), w)
	assert.Equal(t, "WaitingToUninstall/MassRemoval", hosts[1].State())
}

func TestAnApprovalCoversNoDeselectionThatIsNotOnRecord(t *testing.T) {
	w, hosts := installed(t, 2, onlyKata)
	w.RefuseWrites("Node")
	for _, host := range hosts {
		host.Label("kata=-")
	}
	w.Run(time.Minute)
	w.Approve()
	w.Run(time.Minute)
	w.CheckNoWriteLoop()

	w.Refuse = nil
	w.Run(aWhile)
	assert.Equal(t, massRemoval, degraded(w))
}

func TestOtherNodesRebootsMakeNoMassRemovalForTheOracle(t *testing.T) {
	w, hosts := installed(t, 6, onlyKata+", rollout: {removalDelay: 5h}")
	hosts[0].Label("kata=-")
	w.Join("x0", "worker", "kata=true") // its install has the operator count the nodes
	w.Run(aWhile)

	for _, host := range w.Hosts()[1:] {
		host.Reboot()
	}
	w.Run(aWhile)
	require.Len(t, w.WithRole(), 7)
	assert.False(t, w.AcceptsMassRemoval())
}
