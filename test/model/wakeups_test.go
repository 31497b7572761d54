package model_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// In these stories, nothing else happens that would wake the operator.

func TestAPodThatNoWatchShowsIsNamedWhenItHoldsARemoval(t *testing.T) {
	w := model.New(t)
	w.Watched = "elsewhere"
	hosts := w.Workers(4, "kata=true")
	applyAsForecast(w, onlyKata)
	hosts[0].Label("kata=-")
	hosts[1].Label("kata=-")
	w.RunUntil(func() bool { return hosts[0].Node().Spec.Unschedulable })
	w.StartPod("late", "kata", hosts[1])
	w.Run(aWhile)
	assert.Equal(t, "WaitingToUninstall/KataPodsRunning", hosts[1].State())
}

func TestAFinalizerThatIsReplacedByAnotherComesBack(t *testing.T) {
	w, _ := installed(t, 1, "")
	model.Edit(w, model.ConfigName, func(config *katav1.KataConfig) { config.Finalizers = []string{"example.com/backup"} })
	w.Run(time.Minute)
	assert.Contains(t, w.Config().Finalizers, katav1.Finalizer)
}

func TestASoakEndsAlthoughAnotherDeadlineHasPassed(t *testing.T) {
	w, _ := installed(t, 3, "logLevel: debug, rollout: {updates: {soak: 1h}}")
	w.AddConfig("worker")
	w.Render()
	overrideOurs := func(rendered *mcfgv1.MachineConfig) { rendered.Spec.Config.Raw = model.LogLevelFile("warn") }
	model.Edit(w, ownPool(w).Spec.Configuration.Name, overrideOurs)
	w.Run(2 * time.Hour)
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestTheOperatorsOutageCostsNoNodeItsRole(t *testing.T) {
	w, hosts := installed(t, 1, "")
	w.StartPod("job", "kata", hosts[0])
	w.Operate()
	w.BootBeforeAnOutage(hosts[0], 11*time.Minute)
	w.Operate()
	assert.True(t, hosts[0].HasRole())
}
