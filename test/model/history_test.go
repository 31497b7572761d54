package model_test

import (
	"flag"
	"os"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/test/model"
)

// TestMain fixes the seed, so that every run checks the same histories. "make
// soak" passes other values.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	debug.SetGCPercent(800) // histories make much garbage and keep little
	os.Exit(m.Run())
}

// A cache that had seen the role go, but not the node's new record, must not give
// the role back.
func TestAStaleRecordGivesNoRole(t *testing.T) {
	w, hosts := installed(t, 1, "")
	w.DeleteConfig()
	w.Pass(controllers.FreshPass)
	model.Deliver[*katav1.KataConfig](w)
	hosts[0].Reconcile()
	model.Deliver[*corev1.Node](w)
	hosts[0].Reconcile()
	assert.False(t, hosts[0].HasRole())
}

func TestPromisesHoldThroughRandomHistories(t *testing.T) {
	rapid.Check(t, model.RunHistory)
}

func TestPromisesHoldOnALayeredPool(t *testing.T) {
	rapid.Check(t, model.RunLayeredHistory)
}
