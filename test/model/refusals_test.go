package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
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
