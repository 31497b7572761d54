package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

// Each of these stories is a fault that a random history found.

func TestARevertCountsIfTheOperatorSeesItBeforeTheMCORenders(t *testing.T) {
	w, hosts := installed(t, 3, "")
	w.AddConfig("worker")
	w.AddBadConfig()
	w.RunUntil(func() bool { return poolIsPaused(w) })
	w.RevertBadConfig()
	w.Operate()
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Len(t, w.WithRole(), len(hosts))
}

func TestANodeOfTheOldOperatorIsProvenOnAConfigThatItFailedOn(t *testing.T) {
	w, hosts := oldInstall(t, 2)
	w.Run(aWhile)
	w.SparesSettings = true
	hosts[0].NoVM = true
	w.Apply(noBootTest)
	w.RunUntil(func() bool { return hosts[0].State() == ready })
	w.Apply(settings(moreMemory))
	w.Run(aWhile)

	w.Apply(noBootTest + ", " + settings(moreMemory))
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, finished, inProgress(w))
}

func TestAProbeThatCannotTellBeforeTheInstallCallsForAPerson(t *testing.T) {
	w := model.New(t)
	w.Workers(1)[0].Unreadable = true
	w.Apply("")
	w.Run(overAnHour)
	assert.Equal(t, "True/Stalled", degraded(w))
}

func TestARemovalBehindAnothersHungDrainCallsForAPerson(t *testing.T) {
	w, _ := installed(t, 1, onlyKata+", rollout: {maxUnavailable: 2}")
	w.Join("x", "worker").DrainHangs = true
	w.AddConfig("worker")
	w.Run(aWhile)
	w.DeleteConfig()
	w.Run(overAnHour)
	assert.Equal(t, "True/Stalled", degraded(w))
}

func TestANodeThatFillsItsAnnotationsAsItLeavesKeepsNothingOfOurs(t *testing.T) {
	w, hosts := installed(t, 1, "")
	w.DeleteConfig()
	w.RunUntil(func() bool { return !hosts[0].Has(katav1.EnrolledLabel) })
	hosts[0].FillAnnotations(true)
	w.Run(aWhile)
	assert.Empty(t, w.Leftovers())
}

func TestAHaltBlamesAConfigThatCameBeforeTheFirstNodeStarted(t *testing.T) {
	w, _ := installed(t, 3, "")
	w.Apply(paused)
	w.Operate()
	w.AddConfig("worker")
	w.Run(time.Minute)
	w.Apply("")
	w.Operate()
	w.AddBadConfig()
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionDegraded), model.BadConfigName)

	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3)
}
