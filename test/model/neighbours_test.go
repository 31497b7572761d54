package model_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	nodev1 "k8s.io/api/node/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func TestAnExternalInstallerLeavesEveryMachineConfigAlone(t *testing.T) {
	w := model.New(t)
	host := w.Join("m0", "master", "worker")
	w.OldOperator("master", nil)
	w.Run(aWhile)
	w.Apply("installer: External")
	w.Run(aWhile)
	assert.Equal(t, ready, host.State())
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Equal(t, []string{katav1.ExtensionConfigName}, w.Leftovers())
	assert.Equal(t, 1, host.Reboots)
}

func TestSomebodyElsesConfigOfOurNameIsNotSeized(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	w.OldOperator("worker", nil)
	w.Run(aWhile)
	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, "True/Unsupported", degraded(w))
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Equal(t, []string{katav1.ExtensionConfigName}, w.Leftovers())
	assert.Equal(t, 1, host.Reboots)
}

func TestAnAdminsOwnRuntimeConfigIsNotTakenForOurLogLevel(t *testing.T) {
	w := model.New(t)
	w.Workers(1)
	w.Put(&mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{
		Name:            "99-kata-oc-generated-containerruntime",
		Labels:          map[string]string{mcfgv1.MachineConfigRoleLabelKey: katav1.PoolName},
		OwnerReferences: []metav1.OwnerReference{{Kind: "ContainerRuntimeConfig", Name: "pids-limit", Controller: new(true)}},
	}})
	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, finished, inProgress(w))
}

func TestSomebodyElsesStuckUpdateIsNamed(t *testing.T) {
	w := model.New(t)
	w.Join("a0", "worker").DrainHangs = true
	host := w.Workers(1, "kata=true")[0]
	w.AddConfig("worker")
	w.Run(time.Minute)
	w.Apply(onlyKata)
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/OtherUpdate", host.State())
	w.Run(aWhile)
	assert.Equal(t, "True/Stalled", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), "another update, of a0")
}

func TestANewLogLevelThatReachesNoNodeCallsForAPerson(t *testing.T) {
	w, hosts := installed(t, 2, "")
	hosts[1].Cordon(true)
	w.Apply("logLevel: debug")
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	w.Run(aWhile)
	assert.Equal(t, "True/PoolStalled", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), "w1 (cordoned)")
}

func TestADeletionThatWaitsForACordonedNodeGivesTheCommand(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].Cordon(true)
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionInProgress), "oc adm uncordon w0")
}

func TestAnExistingPoolsConfigIsPutBackEvenWhilePaused(t *testing.T) {
	w := model.New(t)
	w.Join("m0", "master", "worker")
	w.Join("m1", "master", "worker")
	w.Apply("")
	w.Run(aWhile)
	w.Apply(paused)
	model.Delete[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName)
	w.AddPool("unrelated") // renders before the operator has looked
	w.Run(aWhile)
	assert.Equal(t, []int{1, 1}, w.Reboots())
}

func TestARefusedRuntimeClassDoesNotKeepTheProbeAway(t *testing.T) {
	w, hosts := installed(t, 1, "")
	w.Refuse = func(o client.Object) error {
		if _, ok := o.(*nodev1.RuntimeClass); ok {
			return apierrors.NewBadRequest("no")
		}
		return nil
	}
	model.Delete[*nodev1.RuntimeClass](w, "kata")
	model.Delete[*appsv1.DaemonSet](w, "katagate-probe")
	hosts[0].Reboot()
	w.Run(2 * time.Minute)
	assert.Equal(t, ready, hosts[0].State())
	assert.Equal(t, "True/WriteRefused", degraded(w))
}

func TestAnOverloadedAPIServerCallsForNoPerson(t *testing.T) {
	w := model.New(t)
	w.Workers(1)
	w.Refuse = func(o client.Object) error {
		if _, ok := o.(*katav1.KataConfig); !ok {
			return apierrors.NewTooManyRequests("later", 1)
		}
		return nil
	}
	w.Apply("")
	w.Run(time.Minute)
	assert.Equal(t, healthy, degraded(w))
}

// putLogLevel writes a ContainerRuntimeConfig that has the name of ours, and no mark of an owner.
func putLogLevel(w *model.World, pool string) {
	w.Put(&mcfgv1.ContainerRuntimeConfig{
		ObjectMeta: metav1.ObjectMeta{Name: katav1.ContainerRuntimeConfigName},
		Spec: mcfgv1.ContainerRuntimeConfigSpec{
			MachineConfigPoolSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"pools.operator.machineconfiguration.openshift.io/" + pool: ""}},
			ContainerRuntimeConfig:    &mcfgv1.ContainerRuntimeConfiguration{LogLevel: "debug"},
		},
	})
}

func TestTheOldOperatorsLogLevelForMastersIsNotSomebodyElses(t *testing.T) {
	oldCompactCluster := func(t *testing.T) *model.World {
		w := model.New(t)
		w.Join("m0", "master", "worker", "kata-oc")
		w.OldOperator("master", nil)
		putLogLevel(w, "master")
		return w
	}
	t.Run("beside a layered image", func(t *testing.T) {
		w := oldCompactCluster(t)
		w.WithLayeredImage()
		w.Run(aWhile)
		w.Apply("logLevel: debug")
		w.Run(aWhile)
		assert.NotContains(t, message(w, katav1.ConditionDegraded), "somebody else's")
	})
	t.Run("once the extension has gone", func(t *testing.T) {
		w := oldCompactCluster(t)
		w.Run(aWhile)
		w.Apply("logLevel: debug")
		w.Run(aWhile)
		w.Hosts()[0].Cordon(true)
		w.DeleteConfig()
		w.Run(aWhile)
		model.Delete[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName)
		w.Hosts()[0].Cordon(false)
		w.Run(aWhile)
		assert.Empty(t, w.Leftovers())
	})
}

func TestSomebodyElsesRuntimeConfigWithOurNameIsLeftAlone(t *testing.T) {
	inEachCase(t, map[string]string{"for workers": "worker", "for masters": "master"}, func(t *testing.T, pool string) {
		w := model.New(t)
		putLogLevel(w, pool)
		w.Step()
		w.Join("selected", "worker", "kata=true")
		other := w.Join("other", pool)
		w.Apply(onlyKata)
		w.Run(aWhile)
		assert.Len(t, w.WithRole(), 1)

		w.Apply(onlyKata + ", logLevel: warn")
		w.Run(aWhile)
		assert.Equal(t, "True/Unsupported", degraded(w))

		w.DeleteConfig()
		w.Run(aWhile)
		assert.Nil(t, w.Config())
		assert.NotNil(t, model.Get[*mcfgv1.ContainerRuntimeConfig](w, katav1.ContainerRuntimeConfigName))
		assert.Zero(t, other.Reboots)
	})
}

func TestAPausedDeletionRebootsNoPoolThatTakesOurConfigs(t *testing.T) {
	w := model.New(t)
	w.AddPool("gpu")
	selected, other := w.Join("selected", "worker", "kata=true"), w.Join("other", "worker", "gpu")
	w.Apply(onlyKata)
	w.Run(aWhile)
	w.SelectRoles("gpu", "worker", katav1.PoolName, "gpu")
	w.Run(aWhile)
	before := other.Reboots
	selected.Leave()
	w.Apply(onlyKata + ", " + paused)
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Equal(t, before, other.Reboots)

	w.Apply(onlyKata)
	w.Run(aWhile)
	assert.Empty(t, w.Leftovers())
}

func TestAPausedDeletionWaitsForNoEmptyPool(t *testing.T) {
	w, hosts := installed(t, 1, "")
	w.AddPool("gpu")
	w.SelectRoles("gpu", "worker", katav1.PoolName, "gpu")
	hosts[0].Leave()
	w.Apply(paused)
	assertDeletes(t, w)
}

func TestAPausedDeletionWaitsForNoEmptyHeirOfADeletedPool(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.AddPool("gpu")
	w.SelectRoles("gpu", "worker", "infra", "gpu")
	host := w.Join("g0", "worker", "gpu")
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	host.Leave()
	model.Delete[*mcfgv1.MachineConfigPool](w, "infra")
	w.Apply(paused)
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Nil(t, w.Config())
}
