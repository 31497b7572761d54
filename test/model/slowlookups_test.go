package model_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/test/model"
)

// overheard lets a story act while the operator waits for an answer.
type overheard struct {
	controllers.Observer
	meanwhile func(facts.PodQuery)
}

func (o overheard) Ask(ctx context.Context, objects *observe.Objects, query facts.PodQuery) error {
	o.meanwhile(query)
	return o.Observer.Ask(ctx, objects, query)
}

func TestAPauseHoldsThatComesDuringASlowLookAtTheBudgets(t *testing.T) {
	w := model.New(t)
	w.Workers(2)
	hasPaused := false
	w.Operator.Cluster = overheard{w.Operator.Cluster, func(query facts.PodQuery) {
		isBeforeAGrant := query.Budgets && !query.MayLag
		if isBeforeAGrant && !hasPaused {
			hasPaused = true
			w.Apply(paused)
			model.Deliver[*katav1.KataConfig](w)
		}
	}}
	w.Apply("")
	w.Run(aWhile)
	assert.True(t, hasPaused)
	assert.Equal(t, []int{0, 0}, w.Reboots())
}

func TestADeletionThatAnUnwatchedPodHoldsSeldomListsAllPods(t *testing.T) {
	w, hosts := installed(t, 1, "")
	w.Watched = "elsewhere"
	w.Restart()
	w.StartPod("db", "kata", hosts[0])
	w.DeleteConfig()
	w.Run(time.Minute)

	lists := 0
	w.Operator.Cluster = overheard{w.Operator.Cluster, func(query facts.PodQuery) {
		if query.Everywhere {
			lists++
		}
	}}
	w.Run(10 * time.Minute)
	assert.InDelta(t, 30, lists, 12)
}

func TestAnUnwatchedPodThatTurnsIdleFreesADeletionWithinHalfAMinute(t *testing.T) {
	w, hosts := installed(t, 2, "")
	w.Watched = "elsewhere"
	w.Restart()
	w.StartPod("db", "kata", hosts[0])
	hosts[1].Exclude(true)
	w.Operate()
	w.DeleteConfig()
	w.Run(time.Minute)

	w.MarkIdle("db", true)
	w.Operate()
	w.CheckStatusAtRest()
	assert.Equal(t, katav1.ReasonBlockedByExistingKataPods, hosts[1].Record().Reason)
	w.Run(30 * time.Second)
	assert.NotEqual(t, "True/BlockedByExistingKataPods", inProgress(w))
}
