package model_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// Each of these stories ends in a reboot that a control must hold.

func TestADeletionLiftsNoPauseOfThePoolWhilePaused(t *testing.T) {
	w, hosts := installed(t, 3, "")
	hosts[2].Drift(true)
	model.Edit(w, katav1.PoolName, func(pool *mcfgv1.MachineConfigPool) { pool.Spec.MaxUnavailable = new(intstr.FromInt(2)) })
	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)
	w.Apply(paused)
	w.DeleteConfig()
	w.Run(aWhile)
	assert.True(t, poolIsPaused(w))
}

func TestOurUpdateWaitsForARemoval(t *testing.T) {
	inEachCase(t, map[string]bool{"that has started": true, "that starts with it": false}, func(t *testing.T, hasStarted bool) {
		w, hosts := installed(t, 4, "")
		leaving := hosts[3]
		leaving.DrainHangs = true
		leaving.Exclude(true)
		if hasStarted {
			w.RunUntil(inPhase(leaving, katav1.PhaseUninstalling))
		} else {
			w.RunUntil(func() bool { return !leaving.HasRole() })
			w.Apply(paused)
			w.Run(time.Minute)
		}
		w.Apply("logLevel: debug")
		require.Equal(t, 1, mostAtOnce(w))

		leaving.DrainHangs = false
		w.Run(aWhile)
		assert.Equal(t, []int{2, 2, 2, 2}, w.Reboots())
	})
}

func TestANewImageTakesItsPlaceInTheBudget(t *testing.T) {
	w := model.New(t)
	w.APIs.Layering = true
	leaving := w.Workers(4)[3]
	w.Apply("")
	w.Run(aWhile)
	w.StartPod("job", "kata", leaving)
	leaving.Exclude(true)
	w.Run(aWhile)
	w.Apply(paused)
	w.Run(time.Minute)
	model.Delete[*corev1.Pod](w, "job")
	w.BuildImages(goodContainerfile)
	w.Run(aWhile)

	w.Apply("")
	w.Operate()
	assert.False(t, poolIsPaused(w))
	assert.True(t, leaving.Has(katav1.EnrolledLabel))
}

func TestABlockedPoolIsHandedNoInstallThatWouldStartLater(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	hosts := w.Workers(3, "infra")
	hosts[2].Cordon(true)
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	w.Apply("existingPools: [infra], " + paused)
	w.Run(aWhile)
	hosts[2].Leave()
	w.Run(aWhile)
	assert.Equal(t, []int{0, 0}, w.Reboots())
}

func TestAKataPodOfAnotherClassHoldsItsNode(t *testing.T) {
	for _, handler := range []string{"kata-x", "rs-kata"} {
		w, hosts := installed(t, 3, "")
		w.Put(&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "theirs"}, Handler: handler})
		w.StartPod("job", "theirs", hosts[0])
		hosts[0].Exclude(true)
		w.Run(aWhile)
		assert.Equal(t, 1, hosts[0].Reboots, handler)
	}
}

func TestAProbeThatCannotTellMovesNoSettings(t *testing.T) {
	w, hosts := installed(t, 2, settings(moreMemory))
	hosts[1].MainFolder = "/runtime-rs"
	w.Run(aWhile)
	hosts[0].RuntimeConfig, hosts[0].Unreadable = katav1.CheckUnknown, true
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1}, w.Reboots())
}
