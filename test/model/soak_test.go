package model_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

const canaryFirst = "rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}, soak: 1h}]}"

func withCanary(t *testing.T) (*model.World, *model.Host) {
	t.Helper()
	w := model.New(t)
	w.Workers(2)
	return w, w.Join("x", "worker", "canary=true")
}

func TestAStageThatEmptiesHasNotPassed(t *testing.T) {
	phases := map[string]katav1.Phase{"while it soaks": katav1.PhaseReady, "while it installs": katav1.PhaseInstalling}
	inEachCase(t, phases, func(t *testing.T, phase katav1.Phase) {
		w, canary := withCanary(t)
		w.Apply(canaryFirst)
		w.RunUntil(inPhase(canary, phase))
		canary.Label("canary=false")
		w.Operate()
		assert.Equal(t, "True/StageEmpty", degraded(w))
		canary.Label("canary=true")
		w.Run(aWhile)
		assert.Equal(t, []int{0, 0, 1}, w.Reboots())
		w.Run(aWhile)
		assert.Len(t, w.WithRole(), 3)
	})
}

func TestAKataConfigFromAnExportStartsWithItsCanary(t *testing.T) {
	w, _ := withCanary(t)
	w.Apply(canaryFirst)
	w.Run(2 * time.Hour)
	require.Len(t, w.WithRole(), 3)
	exported := w.Config().DeepCopy()
	assertDeletes(t, w)

	w.Put(&katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: exported.Name, Annotations: exported.Annotations}, Spec: exported.Spec})
	w.Run(aWhile)
	assert.Equal(t, []string{"x"}, w.WithRole())
	assert.Equal(t, "True/Soaking", inProgress(w))
}

func TestACanaryThatBreaksUnderAnUnusableSpecSoaksAgain(t *testing.T) {
	inEachCase(t, map[string]string{
		"an unsupported field": "enablePeerPods: true, " + canaryFirst,
		"an invalid stage":     strings.Replace(canaryFirst, "soak: 1h", "soak: 1h, maxUnavailable: '0%'", 1),
	}, func(t *testing.T, unusable string) {
		w := model.New(t)
		canary, later := w.Join("canary", "worker", "canary=true"), w.Join("later", "worker")
		w.Apply(canaryFirst)
		w.Run(15 * time.Minute)
		w.Apply(unusable)
		canary.NoInitrd = true
		w.Run(time.Hour)
		canary.NoInitrd = false
		w.Run(2 * time.Minute)
		w.Apply(canaryFirst)
		w.Run(10 * time.Minute)
		assert.Equal(t, "WaitingToInstall/Soaking", later.State())
	})
}

func TestAnUnusableSpecRestartsNoSoakForAToleratedFailure(t *testing.T) {
	spec := strings.Replace(canaryFirst, "stages:", "maxFailures: 1, stages:", 1)
	w := model.New(t)
	w.Workers(2, "canary=true")[1].NoInitrd = true
	later := w.Join("x0", "worker")
	w.Apply(spec)
	w.Run(time.Hour)
	w.Apply("enablePeerPods: true, " + spec)
	w.Run(time.Minute)
	w.Apply(spec)
	w.Run(30 * time.Minute)
	assert.Equal(t, ready, later.State())
}
