package model_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

const (
	onNet     = onlyKata + ", existingPools: [net]"
	netConfig = katav1.ExtensionConfigName + "-net"
)

// withPoolNet has one selected node in a pool that takes the given roles, and one plain worker.
func withPoolNet(t *testing.T, roles ...string) *model.World {
	t.Helper()
	w := model.New(t)
	w.AddPool("net")
	w.SelectRoles("net", roles...)
	w.Join("n0", "worker", "net", "kata=true")
	w.Workers(1)
	return w
}

func roleOfNetConfig(w *model.World) string {
	return model.Get[*mcfgv1.MachineConfig](w, netConfig).Labels[mcfgv1.MachineConfigRoleLabelKey]
}

func TestAPoolWhoseRoleIsNotItsNameGetsKataAndLosesIt(t *testing.T) {
	w := withPoolNet(t, "worker", "worker-net")
	applyAsForecast(w, onNet)
	require.Equal(t, []string{"n0"}, w.WithRole())
	assert.Equal(t, []int{1, 0}, w.Reboots())

	model.Edit(w, netConfig, func(config *mcfgv1.MachineConfig) { config.Labels[mcfgv1.MachineConfigRoleLabelKey] = "worker" })
	w.Run(aWhile)
	assert.Equal(t, "worker-net", roleOfNetConfig(w), "an edited role is repaired")

	w.DeleteConfig()
	w.RunAsForecast()
	assert.Equal(t, []int{2, 0}, w.Reboots())
	assert.Empty(t, w.Leftovers())
}

func TestAPoolWithNoRoleOfItsOwnIsRefusedUntilItHasOne(t *testing.T) {
	inEachCase(t, map[string]struct{ otherRole, spec string }{
		"only worker":            {"gpu", onNet},
		"shared with another":    {"fast", onNet},
		"shared, and both named": {"fast", onlyKata + ", existingPools: [net, gpu]"},
	}, func(t *testing.T, test struct{ otherRole, spec string }) {
		w := withPoolNet(t, "worker", test.otherRole)
		w.AddPool("gpu")
		w.SelectRoles("gpu", "worker", test.otherRole)
		applyAsForecast(w, test.spec)
		require.Equal(t, "True/PoolRefused", degraded(w))
		assert.Contains(t, message(w, katav1.ConditionDegraded), "Add the role net to its spec.machineConfigSelector")
		assert.Nil(t, model.Get[*mcfgv1.MachineConfig](w, netConfig))

		w.SelectRoles("net", "worker", "net")
		w.RunAsForecast()
		assert.Equal(t, []string{"n0"}, w.WithRole())
	})
}

func TestAPoolKeepsItsRoleWhenAnotherComesToInheritIt(t *testing.T) {
	w := withPoolNet(t, "worker", "worker-net")
	applyAsForecast(w, onNet)
	w.AddPool("gpu")
	w.SelectRoles("gpu", "worker", "worker-net", "gpu")
	w.SelectRoles("net", "worker", "worker-net", "a-second-role")
	w.Join("g0", "worker", "gpu", "kata=true")
	w.Run(aWhile)
	assert.Equal(t, "worker-net", roleOfNetConfig(w))
	assert.ElementsMatch(t, []string{"n0", "g0"}, w.WithRole())
	w.DeleteConfig()
	w.RunAsForecast()
	assert.Empty(t, w.Leftovers())
}

func TestAPoolKeepsItsRoleWhenANewPoolTakesThatName(t *testing.T) {
	w := withPoolNet(t, "worker", "fast")
	applyAsForecast(w, onNet)
	w.AddPool("fast")
	w.Run(aWhile)
	assert.Equal(t, "fast", roleOfNetConfig(w))
	assert.Equal(t, []int{1, 0}, w.Reboots())
}

func TestARepairAimsTheExtensionAtNoOtherPool(t *testing.T) {
	w := withPoolNet(t, "worker", "fast")
	w.AddPool("gpu")
	w.SelectRoles("gpu", "worker", "shared")
	other := w.Join("g0", "worker", "gpu")
	applyAsForecast(w, onNet)
	w.SelectRoles("net", "worker", "shared")
	w.Run(aWhile)
	assert.Zero(t, other.Reboots)
}

func TestCorrectingTheRoleThatTheLastReleaseWroteWaitsForThePause(t *testing.T) {
	w := withPoolNet(t, "worker", "worker-net")
	w.Put(&mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{
			Name: netConfig, Annotations: map[string]string{"kataconfiguration.openshift.io/pool": "net"},
			Labels: map[string]string{mcfgv1.MachineConfigRoleLabelKey: "net", "app.kubernetes.io/managed-by": "katagate"},
		},
		Spec: mcfgv1.MachineConfigSpec{Extensions: []string{"sandboxed-containers"}, Config: runtime.RawExtension{Raw: []byte(`{"ignition":{"version":"3.2.0"}}`)}},
	})
	applyAsForecast(w, onNet+", "+paused)
	require.Equal(t, []string{"WaitingToInstall/Paused", "-"}, w.States())
	applyAsForecast(w, onNet)
	assert.Equal(t, []string{"n0"}, w.WithRole())
	assert.Equal(t, []int{1, 0}, w.Reboots())
}

func TestALayeredNodeGetsKataInPlace(t *testing.T) {
	w := withPoolNet(t, "worker", "net")
	model.Edit(w, "n0", func(node *corev1.Node) {
		node.Annotations["machineconfiguration.openshift.io/currentImage"] = "os"
		node.Annotations["machineconfiguration.openshift.io/desiredImage"] = "os"
	})
	applyAsForecast(w, onNet)
	assert.Equal(t, []string{"n0"}, w.WithRole())
}

func TestAPoolThatTakesOurRoleDoesNotGetOurPoolsConfig(t *testing.T) {
	w, hosts := installed(t, 1, onlyKata)
	w.AddPool("gpu")
	w.SelectRoles("gpu", "worker", katav1.PoolName, "gpu")
	mover := w.Join("x", "worker")
	w.Apply(onlyKata + ", existingPools: [gpu]")
	w.Run(aWhile)
	version := model.Get[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName).ResourceVersion

	mover.DrainHangs = true // a drain takes longer than a probe
	mover.Label("gpu")
	mover.Label("kata=true")
	w.Run(3 * time.Minute)
	mover.DrainHangs = false
	w.Run(aWhile)
	assert.Equal(t, version, model.Get[*mcfgv1.MachineConfig](w, katav1.ExtensionConfigName).ResourceVersion, "the config of kata-oc is rewritten")
	assert.Equal(t, 1, hosts[0].Reboots)
	assert.True(t, hosts[0].HasRole())
}

// withHeirOfNet returns a node of the pool gpu, which has Kata through the role of the pool net.
func withHeirOfNet(t *testing.T) (*model.World, *model.Host) {
	t.Helper()
	w := withPoolNet(t, "worker", "worker-net")
	applyAsForecast(w, onNet)
	w.AddPool("gpu")
	w.SelectRoles("gpu", "worker", "worker-net", "gpu")
	heir := w.Join("g0", "worker", "gpu", "kata=true")
	w.Run(aWhile)
	require.True(t, heir.HasRole(), w)
	return w, heir
}

func TestAPoolKeepsItsRoleWhenItComesToTakeItsName(t *testing.T) {
	w, heir := withHeirOfNet(t)
	before := heir.Reboots
	w.StartPod("db", "kata", heir)
	w.Apply(onNet + ", " + paused)
	w.Operate()

	w.SelectRoles("net", "worker", "worker-net", "net")
	w.Run(aWhile)
	assert.Equal(t, "worker-net", roleOfNetConfig(w))
	assert.Equal(t, before, heir.Reboots)
	assert.True(t, heir.HasRole())
}

func TestThePlanOfADeletionNamesTheHeirOfADeletedPool(t *testing.T) {
	w, heir := withHeirOfNet(t)

	w.Hosts()[1].Leave() // the only node of net
	model.Delete[*mcfgv1.MachineConfigPool](w, "net")
	w.Apply(onlyKata + ", existingPools: [gpu]")
	w.Run(aWhile)
	require.True(t, heir.Installed, w)
	before := heir.Reboots

	w.DeleteConfig()
	assert.NotEmpty(t, w.Plan().Waves, "the plan says that no node reboots")
	w.RunAsForecast()
	assert.Equal(t, before+1, heir.Reboots)
}

func TestADroppedPoolThatKeepsKataLosesItsRolesLikeAnyOther(t *testing.T) {
	w := model.New(t)
	w.AddPool("net")
	only := w.Join("n0", "worker", "net")
	w.Join("other", "worker")
	applyAsForecast(w, "existingPools: [net]")
	w.AddPool("gpu")
	w.SelectRoles("gpu", "worker", "net", "gpu")
	heirs := w.Workers(3, "gpu")
	w.Run(aWhile)
	only.Leave()
	model.Delete[*mcfgv1.MachineConfigPool](w, "net")
	applyAsForecast(w, "existingPools: [gpu]")

	w.Apply("")
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 4)
	heirs[0].Reboot()
	w.Run(aWhile)
	assert.True(t, heirs[1].HasRole(), "the removal is no smaller for a reboot")

	reboots := w.Reboots()
	approveRemoval(t, w)
	w.Run(aWhile)
	assert.Equal(t, []string{"other"}, w.WithRole())
	assert.Equal(t, "Ineligible/InOtherPool", heirs[0].State())
	assert.Equal(t, reboots, w.Reboots())
}
