package model_test

import (
	"context"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/test/model"
)

func TestARefusedMachineConfigDoesNotOpenTheGate(t *testing.T) {
	w, _ := installed(t, 4, "")
	w.AddPool("infra")
	w.Join("x0", "worker", "infra")
	w.RefuseWrites("MachineConfig")
	w.Apply("existingPools: [infra]")
	w.Run(2 * time.Minute)
	w.AddBadConfig()
	w.Run(20 * time.Minute)
	assert.Len(t, w.WithRole(), 3)
}

func TestARefusedKataConfigLetsNoUpdatePastAMassRemoval(t *testing.T) {
	w, hosts := installed(t, 4, onlyKata)
	w.RefuseWrites("KataConfig")
	for _, host := range hosts[1:] {
		host.Label("kata=-")
	}
	w.Run(2 * time.Minute)
	w.AddConfig("worker")
	w.Run(20 * time.Minute)
	assert.Len(t, w.WithRole(), 4)
}

func TestAMissingCRDOfKataNodesCallsAPerson(t *testing.T) {
	w, _ := installed(t, 1, "")
	w.Refuse = func(object client.Object) error {
		if _, isKataNode := object.(*katav1.KataNode); isKataNode {
			return apierrors.NewNotFound(schema.GroupResource{Resource: "katanodes"}, "")
		}
		return nil
	}
	w.Join("x0", "worker")
	w.Run(time.Minute)
	assert.Equal(t, "True/WriteRefused", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), "CustomResourceDefinition")
}

// podsTimeOut is an API server that cannot list all pods.
type podsTimeOut struct{ controllers.Observer }

func (o podsTimeOut) Ask(ctx context.Context, objects *observe.Objects, query facts.PodQuery) error {
	if observe.ListsAllPods(query) {
		return observe.ErrPodsTimeOut
	}
	return o.Observer.Ask(ctx, objects, query)
}

func TestADeletionThatCannotGoOnDoesNotOpenTheGate(t *testing.T) {
	inEachCase(t, map[string]func(*model.World){
		"its successor cannot be marked": func(w *model.World) {
			w.Apply(keep)
			w.RefuseWrites("KataConfig")
			w.Put(&katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "successor"}})
		},
		"it keeps Kata, and cannot end": func(w *model.World) {
			w.Apply(keep)
			w.RefuseWrites("KataNode")
		},
		"the pods cannot be listed": func(w *model.World) {
			w.Watched = "elsewhere"
			w.Operator.Cluster = podsTimeOut{w.Operator.Cluster}
		},
	}, func(t *testing.T, hinder func(*model.World)) {
		w, _ := installed(t, 4, "")
		hinder(w)
		w.DeleteConfig()
		w.Run(time.Minute)
		w.AddBadConfig()
		w.Run(20 * time.Minute)
		assert.Len(t, w.WithRole(), 3)
	})
}

func TestAHandoverThatCannotEndDoesNotOpenTheGate(t *testing.T) {
	w, _ := installed(t, 4, keep)
	w.RefuseWrites("KataNode")
	w.DeleteConfig()
	w.Put(&katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "kata-renamed"}})
	w.Run(time.Minute)
	successor := model.Get[*katav1.KataConfig](w, "kata-renamed")
	assert.Contains(t, successor.Status.Condition(katav1.ConditionReady).Message, "takes over")
	w.AddBadConfig()
	w.Run(20 * time.Minute)
	assert.Equal(t, []int{2, 1, 1, 1}, w.Reboots())

	w.Refuse = nil
	w.Run(aWhile)
	assert.Equal(t, "kata-renamed", w.Config().Name)
	assert.Equal(t, "True/UpdateHalted", degraded(w))
	assert.Equal(t, []int{2, 1, 1, 1}, w.Reboots())
}

func TestADeletionThatCannotListPodsCallsAPerson(t *testing.T) {
	inEachCase(t, map[string]string{"all namespaces are watched": "", "one is": "elsewhere"}, func(t *testing.T, watched string) {
		w, _ := installed(t, 2, "")
		w.Watched = watched
		healthyCluster := w.Operator.Cluster
		w.Operator.Cluster = podsTimeOut{healthyCluster}
		w.DeleteConfig()
		w.Run(time.Minute)
		assert.Equal(t, "True/WriteRefused", degraded(w))
		assert.Contains(t, message(w, katav1.ConditionDegraded), "pods timed out")

		w.Operator.Cluster = healthyCluster
		w.Run(aWhile)
		assert.Nil(t, w.Config())
	})
}

func TestAPoolsRemovalThatCannotListPodsCallsAPerson(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	for _, name := range []string{"i0", "i1", "i2", "i3"} {
		w.Join(name, "worker", "infra", "kata=true")
	}
	w.Workers(4, "kata=true")
	w.Apply(onlyKata + ", existingPools: [infra]")
	w.Run(2 * aWhile)
	healthyCluster := w.Operator.Cluster
	w.Operator.Cluster = podsTimeOut{healthyCluster}
	w.Apply(onlyKata)
	w.Run(aWhile)
	assert.Equal(t, "True/WriteRefused", degraded(w))

	w.Operator.Cluster = healthyCluster
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, []int{2, 2, 2, 2, 1, 1, 1, 1}, w.Reboots())
}

func TestANodeThatCanStoreNoTimeCausesNoWriteLoop(t *testing.T) {
	inEachCase(t, map[string]func(*model.World, *model.Host){
		"its annotations are full": func(w *model.World, host *model.Host) {
			host.FillAnnotations(true)
			w.SparesSettings = true
			w.Apply(settings(moreMemory))
		},
		"writes to it are refused": func(w *model.World, host *model.Host) {
			w.RefuseWrites("Node")
			host.Exclude(true)
		},
	}, func(t *testing.T, hinder func(*model.World, *model.Host)) {
		w, hosts := installed(t, 2, "")
		hinder(w, hosts[0])
		w.Run(time.Minute)
		w.CheckNoWriteLoop()
	})
}

func TestARefusalWhoseTextVariesIsRetriedAtLeisure(t *testing.T) {
	for _, kind := range []string{"MachineConfig", "MachineConfigPool", "Pod"} {
		t.Run(kind, func(t *testing.T) {
			w := model.New(t)
			w.Workers(3)
			answer, port := "connection reset", 40000
			w.Refuse = func(o client.Object) error {
				if reflect.TypeOf(o).Elem().Name() != kind {
					return nil
				}
				port++
				return apierrors.NewInternalError(fmt.Errorf("failed calling webhook: read tcp 127.0.0.1:%d: %s", port, answer))
			}
			w.Apply("")
			w.Run(5 * time.Minute)
			assert.Equal(t, "True/WriteRefused", degraded(w))

			answer = "bad certificate"
			w.Run(2 * time.Minute)
			assert.Contains(t, message(w, katav1.ConditionDegraded), answer)
		})
	}
}

func TestAnApprovalKeepsItsNameWhileThePoolCannotBeWritten(t *testing.T) {
	inEachCase(t, map[string]func(*model.World){
		"a halt":       (*model.World).AddBadConfig,
		"a first wave": func(w *model.World) { w.AddConfig(katav1.PoolName) },
	}, func(t *testing.T, change func(*model.World)) {
		w, hosts := installed(t, 3, "rollout: {updates: {approval: Manual}}")
		w.SetPace(katav1.PoolName, "2")
		hosts[2].Cordon(true) // so that the update has a node left
		w.Run(time.Minute)
		w.RefuseWrites("MachineConfigPool")
		change(w)
		w.Run(aWhile)
		before := w.Config().Status.Approvals
		require.Len(t, before, 1)

		w.Run(time.Minute)
		assert.Equal(t, before, w.Config().Status.Approvals)
		w.CheckNoWriteLoop()
	})
}

// withTwoOfFourCordoned has a pool whose updates reach one node at a time, and never the last two.
func withTwoOfFourCordoned(t *testing.T) (*model.World, []*model.Host) {
	t.Helper()
	w, hosts := installed(t, 4, "")
	w.SetPace(katav1.PoolName, "3")
	hosts[2].Cordon(true)
	hosts[3].Cordon(true)
	return w, hosts
}

func TestTheApprovalOfAnUpdateThatWasNeverStoredLiftsNoLaterHalt(t *testing.T) {
	w, hosts := withTwoOfFourCordoned(t)
	w.Run(time.Minute)
	failUnrecorded := func() {
		w.RefuseWrites("MachineConfigPool")
		w.AddBadConfig()
		w.Run(aWhile)
	}
	failUnrecorded()
	require.True(t, w.Approve())
	w.Refuse = nil
	w.Run(time.Minute)
	w.RevertBadConfig()
	w.Run(aWhile)

	failUnrecorded()
	w.Refuse = nil
	w.Run(time.Minute)
	hosts[2].Cordon(false)
	w.Run(aWhile)
	assert.Equal(t, []string{"w2", "w3"}, w.WithRole())
}

func TestTheApprovalOfAnUnstoredUpdateThatFollowsAStoredOneLiftsNoLaterHalt(t *testing.T) {
	w, hosts := withTwoOfFourCordoned(t)
	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)

	w.RefuseWrites("MachineConfigPool")
	w.AddBadConfig()
	w.Run(aWhile)
	require.True(t, w.Approve())
	w.Run(time.Minute)
	w.RevertBadConfig()
	w.Run(aWhile)

	w.AddBadConfig()
	w.Run(aWhile)
	w.Refuse = nil
	w.Run(time.Minute)
	hosts[2].Cordon(false)
	w.Run(aWhile)
	assert.Equal(t, []string{"w2", "w3"}, w.WithRole())
}
