package model_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

const keep = "deletionPolicy: Keep"

func TestADeletionWithKeepStartsNoChangeThatWasHeld(t *testing.T) {
	w, _ := installed(t, 3, "")
	w.Join("failing", "worker").NoInitrd = true
	w.Run(aWhile)
	w.Apply("logLevel: debug, " + keep)
	w.Run(aWhile)
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Nil(t, w.Config())
	assert.Equal(t, []int{1, 1, 1, 1}, w.Reboots())
}

func TestADeletionWithKeepWaitsForTheProofOfAnUpdatesLastNode(t *testing.T) {
	w, hosts := installed(t, 3, keep)
	w.AddConfig("worker")
	w.RunUntil(func() bool { return !hosts[2].HasRole() })
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Nil(t, w.Config())
	assert.Len(t, w.WithRole(), 3)
}

func TestADeletionWithKeepStartsNoHeldChangeBesideOurOwnUpdate(t *testing.T) {
	w, hosts := installed(t, 3, "")
	w.Join("x0", "worker").NoInitrd = true
	w.Run(aWhile)
	w.Apply("logLevel: debug, " + settings("hypervisor.qemu.default_memory = 4096") + ", " + keep)
	w.RunUntil(func() bool { return hosts[2].Reboots == 2 })
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Equal(t, 2, hosts[0].Reboots)
}

func TestADeletionWithKeepWaitsForTheNodeThatARevertMayCure(t *testing.T) {
	inEachCase(t, map[string]bool{"it is cured": true, "it is not": false}, func(t *testing.T, isCured bool) {
		w, hosts := installed(t, 3, keep)
		w.AddBadConfig()
		w.Run(aWhile)
		w.DeleteConfig()
		w.Run(10 * time.Minute)
		hosts[0].NoInitrd = !isCured
		w.RevertBadConfig()
		w.Run(aWhile)
		assert.Nil(t, w.Config())
		assert.Equal(t, isCured, hosts[0].HasRole())
	})
}

func TestAPauseHoldsForAsLongAsADeletionWithKeepWaits(t *testing.T) {
	w, hosts := installed(t, 3, keep)
	w.AddConfig("worker")
	w.RunUntil(func() bool { return hosts[2].Reboots == 2 })
	hosts[2].ProbeDown = true
	w.Apply(paused + ", " + keep)
	w.DeleteConfig()
	w.Run(2 * time.Minute)
	assert.NotNil(t, w.Config())
	assert.True(t, poolIsPaused(w))
}

func TestADeletionWithKeepWaitsForNoNodeThatNothingWillCure(t *testing.T) {
	inEachCase(t, map[string]func(*model.World, []*model.Host){
		"it degrades on the revert": func(w *model.World, hosts []*model.Host) {
			w.AddBadConfig()
			w.Run(aWhile)
			hosts[0].ExtensionFails = true
			w.RevertBadConfig()
		},
		"it was broken before an update, and dies in it": func(w *model.World, hosts []*model.Host) {
			hosts[2].NoInitrd = true
			w.Run(aWhile)
			w.AddConfig("worker")
			w.RunUntil(func() bool { return hosts[2].Reboots == 2 })
			hosts[2].PowerOff(true)
		},
	}, func(t *testing.T, story func(*model.World, []*model.Host)) {
		w, hosts := installed(t, 3, keep)
		story(w, hosts)
		w.Run(aWhile)
		w.DeleteConfig()
		w.Run(aWhile)
		assert.Nil(t, w.Config())
	})
}

func TestADeletionWithKeepWaitsForTheRevertOfAChangeThatBitLate(t *testing.T) {
	w, hosts := installed(t, 4, keep)
	late := w.AddConfig(katav1.PoolName)
	w.RunUntil(func() bool { return hosts[1].Reboots == 2 })
	for _, host := range hosts[:2] {
		host.NoInitrd = true
		w.Run(15 * time.Minute)
	}
	require.Equal(t, "True/UpdateHalted", degraded(w))
	w.DeleteConfig()
	w.Run(10 * time.Minute)

	model.Delete[*mcfgv1.MachineConfig](w, late)
	for _, host := range hosts[:2] {
		w.RunUntil(func() bool { return host.Reboots == 3 })
		host.NoInitrd = false
	}
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 4)
	assert.Nil(t, w.Config())
}

func TestTakingBackAPausedDeletionAndResumingInOneEditTakesNoRole(t *testing.T) {
	w, _ := installed(t, 3, "")
	w.Apply(paused)
	w.DeleteConfig()
	w.Run(aWhile)
	w.Apply(keep)
	w.Run(aWhile)
	assert.Nil(t, w.Config())
	assert.Len(t, w.WithRole(), 3)
}

func TestAnExternalSuccessorLeavesTheNodesInThePool(t *testing.T) {
	w, _ := installed(t, 3, keep)
	w.DeleteConfig()
	w.Run(aWhile)
	w.Apply("installer: External")
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1, 1}, w.Reboots())
	assert.Len(t, w.WithRole(), 3)
	assert.Contains(t, message(w, katav1.ConditionReady), "The pool kata-oc is left from an earlier KataConfig")

	w.DeleteConfig()
	w.Run(aWhile)
	assert.Nil(t, w.Config())
	assert.Equal(t, []int{1, 1, 1}, w.Reboots())
}

func TestTheAdviceToTakeADeletionBackNamesTheKataConfigThatWouldTakeOver(t *testing.T) {
	w, hosts := installed(t, 1, "")
	w.Put(&katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "kata-renamed"}})
	w.Run(time.Minute)
	w.StartPod("job", "kata", hosts[0])
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionInProgress), "With deletionPolicy: Keep, another KataConfig would take over, so first check or delete kata-renamed.")
}

func TestAnExternalSuccessorTakesNoUpdateOver(t *testing.T) {
	w, _ := installed(t, 3, keep+", "+approved)
	w.AddConfig("worker")
	w.Run(aWhile)
	w.Put(&katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "kata-renamed"}, Spec: katav1.KataConfigSpec{Installer: katav1.InstallerExternal}})
	w.DeleteConfig()
	w.Run(aWhile)
	require.Equal(t, model.ConfigName, w.Config().Name)
	assert.Contains(t, message(w, katav1.ConditionInProgress), "kata-renamed cannot take it over")

	require.True(t, w.Approve())
	w.Run(aWhile)
	assert.Equal(t, "kata-renamed", w.Config().Name)
	assert.False(t, model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName).Spec.Paused)
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestOnlyTheNextKataConfigDecidesWhetherAnUpdateIsHandedOver(t *testing.T) {
	w, _ := installed(t, 3, keep+", "+approved)
	w.AddConfig("worker")
	w.Run(aWhile)
	w.Put(&katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "kata-renamed"}, Spec: katav1.KataConfigSpec{Rollout: w.Config().Spec.Rollout}})
	w.Run(time.Minute)
	w.Put(&katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "external"}, Spec: katav1.KataConfigSpec{Installer: katav1.InstallerExternal}})
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Equal(t, "kata-renamed", w.Config().Name)
}
