package model_test

import (
	"fmt"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// almostTwoHours is within the promise that work which stands still is Degraded.
const almostTwoHours = 110 * time.Minute

var othersFinalizer = []string{"example.com/hold"}

func keepRebootingANewNode(w *model.World, meanwhile func(round int)) {
	host := w.Join("x0", "worker", "kata=true")
	host.NoVM = true
	w.RunUntil(inPhase(host, katav1.PhaseVerifying))
	for round := range int(almostTwoHours / (5 * time.Minute)) {
		host.Reboot()
		meanwhile(round)
		w.Run(5 * time.Minute)
	}
}

func TestWorkWithNoDeadlineOfItsOwnIsDegradedToo(t *testing.T) {
	// Each story stands still for almostTwoHours, and returns what the message must name.
	inEachCase(t, map[string]func(*testing.T) (*model.World, string){
		"a node keeps rebooting before its first proof": func(t *testing.T) (*model.World, string) {
			w, _ := installed(t, 1, "")
			keepRebootingANewNode(w, func(int) {})
			return w, "x0: "
		},
		"it does so while a Kata pod holds another node": func(t *testing.T) (*model.World, string) {
			w, hosts := installed(t, 2, "")
			w.StartPod("job", "kata", hosts[0])
			hosts[0].Exclude(true)
			w.Run(aWhile)
			keepRebootingANewNode(w, func(int) {})
			return w, "x0: "
		},
		"it does so while other workers join": func(t *testing.T) (*model.World, string) {
			w, _ := installed(t, 1, onlyKata)
			keepRebootingANewNode(w, func(round int) { w.Join(fmt.Sprint("a", round), "worker") })
			return w, "x0: "
		},
		"a removal waits behind a plain worker's drain": func(t *testing.T) (*model.World, string) {
			w, hosts := installed(t, 2, onlyKata)
			w.Join("a0", "worker").DrainHangs = true
			w.Run(time.Minute)
			hosts[0].Label("kata=false")
			w.RunUntil(func() bool { return !hosts[0].Has(katav1.EnrolledLabel) })
			w.AddConfig("worker")
			w.Run(almostTwoHours)
			return w, "updates the pool worker"
		},
		"a finalizer holds a MachineConfig": func(t *testing.T) (*model.World, string) {
			w, _ := installed(t, 2, "")
			model.Edit(w, katav1.ExtensionConfigName, func(config *mcfgv1.MachineConfig) { config.Finalizers = othersFinalizer })
			w.DeleteConfig()
			w.Run(almostTwoHours)
			return w, "machineconfig/" + katav1.ExtensionConfigName
		},
		"a finalizer holds a KataNode": func(t *testing.T) (*model.World, string) {
			w, _ := installed(t, 2, "")
			model.Edit(w, "w0", func(kataNode *katav1.KataNode) { kataNode.Finalizers = othersFinalizer })
			w.DeleteConfig()
			w.Run(almostTwoHours)
			return w, "oc get katanodes -o yaml"
		},
		"settings wait for a silent probe": func(t *testing.T) (*model.World, string) {
			w, hosts := installed(t, 3, "")
			hosts[0].ProbeDown = true
			hosts[0].LoseStatus()
			w.Apply(settings(moreMemory))
			w.Run(almostTwoHours)
			return w, "Waits for the probes"
		},
		"a class's test pod has no room": func(t *testing.T) (*model.World, string) {
			w, hosts := installed(t, 1, "")
			hosts[0].TDX, hosts[0].Full = true, true
			w.Join("x0", "worker").Cordon(true) // whose own wait excuses no other
			w.Apply("additionalClasses: [{name: kata-tdx, bootSandbox: true}]")
			w.Run(almostTwoHours)
			return w, "kata-tdx"
		},
	}, func(t *testing.T, story func(*testing.T) (*model.World, string)) {
		w, named := story(t)
		assert.Equal(t, "True/NoProgress", degraded(w))
		assert.Contains(t, message(w, katav1.ConditionDegraded), named)
	})
}

func TestAWaitThatTheGuaranteesAllowIsNotDegraded(t *testing.T) {
	inEachCase(t, map[string]func(*testing.T) *model.World{
		"a cluster upgrade": func(t *testing.T) *model.World {
			w := model.New(t)
			w.Workers(2)
			w.Put(&configv1.ClusterVersion{ObjectMeta: metav1.ObjectMeta{Name: "version"}, Status: configv1.ClusterVersionStatus{
				Conditions: []configv1.ClusterOperatorStatusCondition{{Type: configv1.OperatorProgressing, Status: configv1.ConditionTrue}},
			}})
			w.Apply("")
			return w
		},
		"another tool": func(t *testing.T) *model.World {
			w := model.NewKubernetes(t)
			w.Join("n0")
			w.Apply("")
			return w
		},
		"a Kata pod": func(t *testing.T) *model.World {
			w, hosts := installed(t, 2, "")
			w.StartPod("job", "kata", hosts[0])
			hosts[0].Exclude(true)
			return w
		},
		"a Kata pod in an existing pool": func(t *testing.T) *model.World {
			w := model.New(t)
			w.AddPool("infra")
			w.Workers(3)
			busy := w.Join("i0", "worker", "infra")
			w.Join("i1", "worker", "infra")
			w.Apply("existingPools: [infra]")
			w.Run(aWhile)
			w.StartPod("job", "kata", busy)
			w.Apply("")
			return w
		},
		"a cordon": func(t *testing.T) *model.World {
			w := model.New(t)
			w.Workers(3)[2].Cordon(true)
			w.Apply("rollout: {maxUnavailable: 2}")
			return w
		},
		"a long verifyTimeout": func(t *testing.T) *model.World {
			w := model.New(t)
			w.Workers(2)[0].NoInitrd = true
			w.Apply("rollout: {verifyTimeout: 6h}")
			return w
		},
	}, func(t *testing.T, start func(*testing.T) *model.World) {
		w := start(t)
		w.Run(5 * time.Hour)
		assert.NotEqual(t, finished, inProgress(w))
		assert.Equal(t, healthy, degraded(w))
	})
}

func TestASlowUpdateOfOtherNodesIsProgress(t *testing.T) {
	w := model.New(t)
	others := w.Workers(4)
	for _, host := range others {
		host.DrainHangs = true
	}
	w.AddConfig("worker")
	w.Run(time.Minute)
	w.Join("x0", "worker", "kata=true")
	w.Apply(onlyKata)
	for _, host := range others {
		w.Run(aWhile)
		assert.Equal(t, healthy, degraded(w))
		host.DrainHangs = false
	}
}

func TestAnUnreadableRuntimeConfigStallsTheInstall(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	host.RuntimeConfig = katav1.CheckUnknown
	w.Apply("")
	w.Run(overAnHour)
	assert.Equal(t, "WaitingToInstall/Stalled", host.State())
}

func TestAContestedClassLabelIsDegraded(t *testing.T) {
	w := model.New(t)
	hosts := w.Workers(2)
	hosts[0].TDX, hosts[1].TDX = true, true
	w.Apply(tdx)
	w.Run(aWhile)
	hosts[0].Exclude(true)
	label := katav1.ClassLabel(model.TDX)
	for range 60 {
		w.Step()
		hosts[0].Label(label + "=")
	}
	w.Operate()
	assert.Equal(t, "WaitingToUninstall/RoleContested", hosts[0].State())
	assert.Equal(t, "True/RoleContested", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), label)
}

func TestAKataPodInADroppedPoolExcusesNoOtherStandstill(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	w.Workers(3)
	busy := w.Join("i0", "worker", "infra")
	w.Apply("existingPools: [infra]")
	w.Run(aWhile)
	w.StartPod("job", "kata", busy)
	w.Apply("")
	w.Run(aWhile)
	keepRebootingANewNode(w, func(int) {})
	assert.Equal(t, "True/NoProgress", degraded(w))
}
