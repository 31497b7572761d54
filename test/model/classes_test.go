package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/test/model"
)

const (
	tdx    = "additionalClasses: [{name: kata-tdx}]"
	remote = "additionalClasses: [{name: kata-remote}]"
)

// withTDX returns three ready workers, of which the last two have the class kata-tdx.
func withTDX(t *testing.T, spec string) (*model.World, []*model.Host) {
	t.Helper()
	w := model.New(t)
	hosts := w.Workers(3)
	hosts[1].TDX, hosts[2].TDX = true, true
	w.Apply(spec)
	w.Run(aWhile)
	assert.Equal(t, []string{"w1", "w2"}, withClass(w, model.TDX), w)
	return w, hosts
}

func withClass(w *model.World, class string) (names []string) {
	for _, host := range w.Hosts() {
		if host.Has(katav1.ClassLabel(class)) {
			names = append(names, host.Name)
		}
	}
	return names
}

func TestLackingAClassesHardwareIsNoFailure(t *testing.T) {
	w, hosts := withTDX(t, tdx)
	assert.Equal(t, katav1.ReasonNoGuestProtection, hosts[0].Class(model.TDX).Reason)
	assert.Equal(t, []string{ready, ready, ready}, w.States())
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, []katav1.ClassStatus{
		{Name: "kata", Handler: "kata", NodeCount: 3, ReadyNodeCount: 3}, {Name: model.TDX, Handler: model.TDX, NodeCount: 2, ReadyNodeCount: 2},
	}, w.Config().Status.Classes)
	assert.Equal(t, []katav1.VersionCount{{Version: "3.31.0", NodeCount: 3}}, w.Config().Status.KataVersions)
	assertDeletes(t, w)
}

func TestAClassComesAndGoesWithNoRebootAndWaitsForItsPods(t *testing.T) {
	w, hosts := installed(t, 2, "")
	hosts[0].TDX, hosts[1].TDX = true, true
	w.Apply(tdx)
	w.Run(time.Minute)
	w.StartPod("secret", model.TDX, hosts[1])

	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, []string{"w1"}, withClass(w, model.TDX))
	assert.Equal(t, katav1.ReasonKataPodsRunning, hosts[1].Class(model.TDX).Reason)
	assert.NotNil(t, model.Get[*nodev1.RuntimeClass](w, model.TDX))

	model.Delete[*corev1.Pod](w, "secret")
	w.Run(time.Minute)
	assert.Empty(t, withClass(w, model.TDX))
	assert.Nil(t, model.Get[*nodev1.RuntimeClass](w, model.TDX))
	assert.Equal(t, []int{1, 1}, w.Reboots())
}

func TestAPodThatIsSafeToEvictHoldsNoRemovedClass(t *testing.T) {
	w, hosts := withTDX(t, tdx)
	w.StartPod("idle", model.TDX, hosts[1])
	w.MarkIdle("idle", true)
	w.Apply("")
	w.Run(time.Minute)
	assert.Empty(t, withClass(w, model.TDX))
	assert.Nil(t, model.Get[*nodev1.RuntimeClass](w, model.TDX))
}

func TestALabelThatKeepsComingBackHoldsNoRemovedClass(t *testing.T) {
	w, hosts := withTDX(t, tdx)
	w.Apply("")
	model.Deliver[*katav1.KataConfig](w)
	hosts[1].Reconcile()
	hosts[2].Reconcile()
	hosts[1].Label(katav1.ClassLabel(model.TDX) + "=")
	model.Deliver[*corev1.Node](w)
	w.Pass(controllers.OperandsPass)
	assert.Nil(t, model.Get[*nodev1.RuntimeClass](w, model.TDX))
}

func TestAPodOfAnyClassHoldsItsNodesRemoval(t *testing.T) {
	w, hosts := withTDX(t, tdx)
	w.StartPod("secret", model.TDX, hosts[1])
	hosts[1].Exclude(true)
	w.Run(aWhile)
	assert.Equal(t, "WaitingToUninstall/KataPodsRunning", hosts[1].State())
	assert.Equal(t, 1, hosts[1].Reboots)
}

func TestEachClassHasItsOwnBootTest(t *testing.T) {
	for class, want := range map[string][]int{
		"{name: kata-gpu}":                     {2, 2, 2},
		"{name: kata-gpu, bootSandbox: false}": {1, 1, 1},
		"{name: kata-tdx}":                     {1, 1, 1}, // it is confidential
		"{name: kata-tdx, bootSandbox: true}":  {1, 2, 2},
	} {
		w := model.New(t)
		for _, host := range w.Workers(3)[1:] {
			host.TDX = true
		}
		w.Apply("additionalClasses: [" + class + "]")
		w.Run(aWhile)
		var tests []int
		for _, host := range w.Hosts() {
			tests = append(tests, host.BootTests)
		}
		assert.Equal(t, want, tests, class)
	}
}

func TestANodeWithoutKVMIsInstalledForPeerPods(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[0].NoKVM = true
	w.Apply(remote)
	w.RunUntil(func() bool { return hosts[0].Installed })
	assert.Equal(t, []string{"w1"}, w.WithRole(), "a node that needs no adaptor goes first")
	assert.True(t, hosts[0].Has(katav1.SelectedLabel), "the adaptor's DaemonSet selects this")
	w.Run(time.Minute)
	assert.Empty(t, hosts[0].Classes())

	hosts[0].Adaptor = true
	w.Run(aWhile)
	assert.Equal(t, []string{ready, ready}, w.States())
	assert.Equal(t, []string{"w0"}, withClass(w, model.Remote))
	assert.Equal(t, []string{"w1"}, w.WithRole())

	t.Log("Neither a lost record nor the class's removal costs it a reboot.")
	hosts[0].DeleteKataNode()
	w.Run(time.Minute)
	assert.Equal(t, []string{"w0"}, withClass(w, model.Remote))
	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, []string{"Ineligible/NoVirtualization", ready}, w.States())
	assert.Equal(t, []int{1, 1}, w.Reboots())
	assertDeletes(t, w)
}

func TestAnUpdateThatBreaksOneClassShutsTheGate(t *testing.T) {
	w, hosts := withTDX(t, tdx)
	w.AddConfig("worker")
	w.RunUntil(func() bool { return hosts[1].Reboots == 2 })
	hosts[1].NoFirmware = true
	w.Run(aWhile)
	assert.Equal(t, []int{2, 2, 1}, w.Reboots())
	assert.Equal(t, "True/UpdateHalted", degraded(w))
	assert.Len(t, w.WithRole(), 3)
}

func TestFourClassesAddAtMostOneWriteForEachNode(t *testing.T) {
	writes := func(nodes int, spec string) int {
		w := model.New(t)
		for _, host := range w.Workers(nodes) {
			host.TDX, host.Adaptor = true, true
		}
		w.Apply(spec + noBootTest + ", rollout: {maxUnavailable: 100%}")
		w.Run(aWhile)
		assert.Len(t, w.WithRole(), nodes)
		return w.Writes
	}
	const classes = "additionalClasses: [{name: kata-tdx}, {name: kata-gpu}, {name: kata-remote}], "
	// Two sizes, so that the writes for the RuntimeClasses cancel out.
	plain, withClasses := writes(20, "")-writes(10, ""), writes(20, classes)-writes(10, classes)
	t.Logf("writes for ten nodes: %d plain, %d with four classes", plain, withClasses)
	assert.LessOrEqual(t, withClasses, plain+10)
}

func TestAClassGetsAnotherHandlerOnlyOnceItsPodsHaveEnded(t *testing.T) {
	w, hosts := withTDX(t, tdx)
	w.StartPod("secret", model.TDX, hosts[1])
	w.Apply("additionalClasses: [{name: kata-tdx, handler: other}]")
	w.Run(time.Minute)
	assert.Equal(t, model.TDX, model.Get[*nodev1.RuntimeClass](w, model.TDX).Handler)

	model.Delete[*corev1.Pod](w, "secret")
	w.Run(time.Minute)
	assert.Equal(t, "other", model.Get[*nodev1.RuntimeClass](w, model.TDX).Handler)
	assert.Empty(t, withClass(w, model.TDX))
}

func TestIgnoringACheckDoesNotPassThoseThatItHeldUp(t *testing.T) {
	w, hosts := installed(t, 1, "additionalClasses: [{name: typo}], probe: {ignoreChecks: [handler]}")
	assert.Empty(t, hosts[0].Classes(), w)
}

// A blocked deletion freezes the DaemonSet, which may not yet have heard of a new class.
func TestAClassThatTheProbeNeverHeardOfIsNotAwaited(t *testing.T) {
	w := model.NewKubernetes(t)
	hosts := w.Workers(2)
	hosts[0].Installed, hosts[1].Installed, hosts[1].NoKVM = true, true, true
	w.Apply("")
	w.Run(aWhile)
	w.Apply(remote)
	model.Deliver[*katav1.KataConfig](w)
	hosts[1].Reconcile()
	assert.Equal(t, katav1.PhaseWaitingToInstall, hosts[1].Record().Phase)

	w.StartPod("job", "kata", hosts[0])
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Equal(t, katav1.ReasonNoVirtualization, hosts[1].Record().Reason, w)
}

func TestAClassWhoseSelectorLosesEveryNodeIsGone(t *testing.T) {
	const selecting = "additionalClasses: [{name: kata-gpu, nodeSelector: {matchLabels: {kata: 'true'}}}]"
	w, hosts := installed(t, 2, selecting)
	hosts[0].Label("kata=-")
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))

	hosts[1].Label("kata=-")
	w.Run(aWhile)
	assert.Equal(t, "True/ClassGone", degraded(w))

	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
}

func TestAClassWhoseNodesAreAllCordonedNeedsAPerson(t *testing.T) {
	w, hosts := withTDX(t, tdx)
	hosts[1].Cordon(true)
	w.Run(time.Minute)
	assert.Empty(t, w.Config().Status.Attention)
	hosts[2].Cordon(true)
	w.Run(time.Minute)
	if assert.Len(t, w.Config().Status.Attention, 1) {
		assert.Contains(t, w.Config().Status.Attention[0].Message, "class kata-tdx is cordoned")
	}
}

func TestADeletionTakesTheMainClassOfAKeptPredecessor(t *testing.T) {
	w, _ := installed(t, 1, "deletionPolicy: Keep")
	w.DeleteConfig()
	w.Run(time.Minute)
	require.Nil(t, w.Config())

	w.Apply("runtimeClass: {name: sandbox}")
	w.Run(aWhile)
	assertDeletes(t, w)
}

func TestAnUnusableSpecThatListsAClassAgainDoesNotCallItGone(t *testing.T) {
	const gpu = "additionalClasses: [{name: " + model.GPU + "}]"
	w, hosts := installed(t, 1, gpu)
	w.StartPod("job", model.GPU, hosts[0])
	w.Apply("")
	w.Run(time.Minute)
	w.Apply(gpu + ", enablePeerPods: true")
	w.Run(time.Minute)
	assert.NotContains(t, fmt.Sprint(w.Config().Status.Attention), katav1.ReasonClassGone)
}
