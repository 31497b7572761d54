package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/test/model"
)

func TestAStageThatRanAgainInVainStillNeedsANewApproval(t *testing.T) {
	w := model.New(t)
	w.Join("canary", "worker", "rack=a", "canary=true")
	first, second := w.Join("first", "worker", "rack=a"), w.Join("second", "worker", "rack=b")
	w.Apply(onRackA + canaryAndRest)
	w.Run(aSoak)
	w.Apply(strings.TrimPrefix(canaryAndRest, ", "))
	w.Run(time.Minute)
	first.Exclude(true)
	w.Apply(onRackA + canaryAndRest)
	w.Run(aWhile)

	w.Apply(strings.TrimPrefix(canaryAndRest, ", "))
	w.Run(aSoak)
	assert.Equal(t, "WaitingToInstall/WaitingForApproval", second.State())
}

func TestAnApprovalLeavesTheListWhileADeletionWaits(t *testing.T) {
	w := model.New(t)
	first := w.Join("first", "worker", "rack=a")
	w.Join("second", "worker", "rack=b")
	w.Apply(onRackA + canaryAndRest)
	w.Run(aWhile)
	w.Apply(strings.TrimPrefix(canaryAndRest, ", "))
	w.Run(aWhile)
	w.StartPod("job", "kata", first)
	w.DeleteConfig()
	w.Run(time.Minute)

	require.True(t, w.Approve())
	w.Run(time.Minute)
	assert.Empty(t, w.Config().Status.Approvals)
}

func TestAStageThatIsEmptyForAMomentKeepsItsNewApprovalPending(t *testing.T) {
	w := model.New(t)
	first, second := w.Join("first", "worker", "rack=a"), w.Join("second", "worker", "rack=b")
	w.Apply(onRackA + canaryAndRest)
	w.Run(aWhile)
	w.Apply(strings.TrimPrefix(canaryAndRest, ", "))
	w.Run(aWhile)
	for _, isExcluded := range []bool{true, false} {
		first.Exclude(isExcluded)
		second.Exclude(isExcluded)
		w.Run(time.Minute)
	}
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/WaitingForApproval", second.State())
}

// withNewCanaryLost widens an install whose canary is in an existing pool, and excludes
// the new rack's canary before it starts. It returns that rack's other node.
func withNewCanaryLost(t *testing.T) (*model.World, *model.Host) {
	t.Helper()
	const spec = "existingPools: [infra], " +
		"rollout: {stages: [{name: canary, selector: {matchLabels: {canary: 'true'}}, soak: 1h}, {name: rest}]}"
	w := model.New(t)
	w.AddPool("infra")
	w.Join("a0", "worker", "infra", "rack=a", "canary=true")
	lost, other := w.Join("b0", "worker", "rack=b", "canary=true"), w.Join("b1", "worker", "rack=b")
	w.Apply(onRackA + ", " + spec)
	w.Run(aSoak)
	require.Equal(t, []string{"a0"}, w.WithRole())

	lost.Cordon(true)
	w.Apply(spec)
	w.Run(time.Minute)
	lost.Exclude(true)
	w.Run(aWhile)
	require.Equal(t, "True/StageEmpty", degraded(w))
	return w, other
}

func TestAnOldCanaryInAnExistingPoolVouchesForNoNewRack(t *testing.T) {
	w, other := withNewCanaryLost(t)
	w.Run(aSoak)
	assert.Zero(t, other.Reboots)
	assert.Equal(t, "True/StageEmpty", degraded(w))
}

func TestANewCanaryInAnExistingPoolEndsStageEmpty(t *testing.T) {
	w, other := withNewCanaryLost(t)
	replacement := w.Join("b2", "worker", "infra", "rack=b", "canary=true")
	w.Run(aSoak)
	require.Equal(t, ready, replacement.State(), w)
	assert.NotEqual(t, "True/StageEmpty", degraded(w))
	assert.Equal(t, ready, other.State())
}

func TestAReplacementThatLeavesUnprovenLetsNoOldCanaryVouch(t *testing.T) {
	w, other := withNewCanaryLost(t)
	replacement := w.Join("b2", "worker", "infra", "rack=b", "canary=true")
	replacement.ProbeDown = true
	w.Run(time.Minute)
	require.False(t, replacement.HasRole())
	replacement.Leave()
	w.Run(aSoak)
	assert.Zero(t, other.Reboots)
	assert.Equal(t, "True/StageEmpty", degraded(w))
}

func TestANewCanaryEndsStageEmptyAfterTwentyOthersHaveLeft(t *testing.T) {
	w, other := withNewCanaryLost(t)
	unproven := w.Workers(20, "infra", "rack=b", "canary=true")
	for _, host := range unproven {
		host.ProbeDown = true
	}
	w.Run(time.Minute)
	for _, host := range unproven {
		host.Leave()
	}
	w.Run(aWhile)

	replacement := w.Join("b2", "worker", "infra", "rack=b", "canary=true")
	w.Run(aSoak)
	require.Equal(t, ready, replacement.State(), w)
	assert.NotEqual(t, "True/StageEmpty", degraded(w))
	assert.Equal(t, ready, other.State())
}

func TestNoneOfManyNewCanariesIsForgotten(t *testing.T) {
	inEachCase(t, map[string]func(*model.World, []*model.Host){
		"a slip": func(w *model.World, added []*model.Host) {
			for _, label := range []string{"canary=-", "canary=true"} {
				for _, host := range added {
					host.Label(label)
				}
				w.Run(time.Minute)
			}
		},
		"others come and go": func(w *model.World, _ []*model.Host) {
			var passing []*model.Host
			for i := range 20 {
				passing = append(passing, w.Join(fmt.Sprint("p", i), "worker", "late", "rack=b", "canary=true"))
			}
			w.Run(10 * time.Minute)
			for _, host := range passing {
				host.Leave()
			}
		},
		"all are replaced by one": func(w *model.World, added []*model.Host) {
			for _, host := range added[1:] {
				host.Leave()
			}
			w.Join("new", "worker", "late", "rack=b", "canary=true")
			w.Run(10 * time.Minute)
			added[0].Leave()
		},
	}, func(t *testing.T, meanwhile func(*model.World, []*model.Host)) {
		const spec = "existingPools: [infra, late], " + canaryFirst
		w := model.New(t)
		w.AddPool("infra")
		w.AddPool("late")
		w.SetPace("late", "100%")
		w.Join("a0", "worker", "infra", "rack=a", "canary=true")
		added := w.Workers(20, "late", "rack=b", "canary=true")
		other := w.Join("b1", "worker", "rack=b")
		w.Apply("kataConfigPoolSelector: {matchLabels: {rack: a}}, " + spec)
		w.Run(2 * time.Hour)
		w.Apply(spec)
		w.Run(20 * time.Minute)
		require.Equal(t, "WaitingToInstall/Soaking", other.State())

		meanwhile(w, added)
		w.Run(2 * time.Hour)
		assert.Equal(t, ready, other.State())
	})
}
