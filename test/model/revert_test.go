package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func TestAReturnToAConfigThatFailedStaysHaltedThoughItsNodeHasForgotten(t *testing.T) {
	w, hosts := installed(t, 4, "")
	bad := settings(wrongInitrd)
	w.Apply(bad)
	w.Run(aWhile)
	hosts[0].DropAnnotations()
	hosts[0].Cordon(true)
	w.Apply(bad + ", logLevel: debug, rollout: {maxFailures: 1, maxUnavailable: 2}")
	w.Run(aWhile)
	require.Len(t, w.WithRole(), 2)

	w.Apply(bad + ", rollout: {maxUnavailable: 2}")
	w.Run(aWhile)
	assert.Equal(t, "True/UpdateHalted", degraded(w))
	assert.Len(t, w.WithRole(), 2)
}

func TestAChangeThatReturnsBeforeItsRevertHasStartedStaysHaltedThoughItsNodeHasForgotten(t *testing.T) {
	w, hosts := installed(t, 4, "")
	const room = "rollout: {maxUnavailable: 2}"
	w.Apply(settings(wrongInitrd))
	w.Run(aWhile)
	hosts[0].DropAnnotations()
	hosts[0].Cordon(true) // which keeps the revert from it
	w.Apply(room)
	w.Run(time.Minute)

	w.Apply(settings(wrongInitrd) + ", " + room)
	w.Run(aWhile)
	assert.Equal(t, halted, degraded(w))
	assert.Len(t, w.WithRole(), 3)
}

func TestAChangeThatReturnsBeforeItsRevertHasLandedStaysHaltedThoughItsNodeHasForgotten(t *testing.T) {
	inEachCase(t, map[string]string{"by default": "", "with only our changes gated": "rollout: {gateUpdates: false}"}, func(t *testing.T, rollout string) {
		w, hosts := installed(t, 4, rollout)
		bad := settings(wrongInitrd) + ", " + rollout
		w.Apply(bad)
		w.Run(aWhile)
		hosts[0].DropAnnotations()
		hosts[0].DrainHangs = true
		w.Apply(rollout)
		w.Run(5 * time.Minute)

		w.Apply(bad)
		w.Run(time.Minute)
		hosts[0].DrainHangs = false
		w.Run(aWhile)
		assert.Equal(t, halted, degraded(w))
		assert.Len(t, w.WithRole(), 3)
	})
}

func TestARevertThatHangsOnANodeThatHasForgottenHoldsNoInstall(t *testing.T) {
	w, hosts := installed(t, 4, "")
	const room = "rollout: {maxUnavailable: 3}"
	w.Apply(settings(wrongInitrd) + ", " + room)
	w.Run(aWhile)
	hosts[0].DropAnnotations()
	hosts[0].DrainHangs = true
	w.Apply(room)
	w.Run(5 * time.Minute)

	joined := w.Join("joined", "worker")
	w.Run(aWhile)
	assert.Equal(t, ready, joined.State())
}

func TestAChangeThatReturnsWhileItsFixIsTriedIsBlamedAgain(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.SetPace(katav1.PoolName, "1")
	w.AddConfig("worker")
	w.AddBadConfig()
	w.Run(aWhile)
	hosts[0].Cordon(true)
	hosts[1].DrainHangs = true
	w.Apply("rollout: {maxUnavailable: 2}")
	w.RevertBadConfig()
	w.RunUntil(func() bool { return hosts[1].Node().Spec.Unschedulable })

	w.AddBadConfig()
	w.Run(time.Minute)
	w.AddConfig("worker")
	w.Run(time.Minute)
	require.Equal(t, halted, degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), model.BadConfigName)

	hosts[0].Cordon(false)
	hosts[1].DrainHangs = false
	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 4)
}

func TestANodeThatStillFailsAfterARevertHaltsNoLaterChange(t *testing.T) {
	w, hosts := installed(t, 4, "")
	w.SetPace(katav1.PoolName, "2")
	w.AddBadConfig()
	w.RunUntil(func() bool { return hosts[0].Reboots == 2 })
	hosts[0].NoInitrd = true
	w.Run(aWhile)
	hosts[1].Cordon(true) // so that the revert does not end
	w.RevertBadConfig()
	w.Run(aWhile)

	w.AddConfig(katav1.PoolName)
	w.Run(aWhile)
	assert.NotEqual(t, halted, degraded(w))
	assert.Equal(t, []int{2, 2}, w.Reboots()[2:])
}

func TestADegradedNodeThatNeverGotAChangeDoesNotHaltItsRevert(t *testing.T) {
	w, hosts := installed(t, 3, "")
	w.SetPace(katav1.PoolName, "2")
	hosts[2].Drift(true)
	w.AddBadConfig()
	w.Run(aWhile)
	require.Equal(t, "True/UpdateHalted", degraded(w))

	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Equal(t, ready, hosts[0].State())
}

func TestANodeOnWhichKataNeverWorkedDoesNotHaltARevert(t *testing.T) {
	w, hosts := oldInstall(t, 3)
	w.Run(aWhile)
	hosts[2].NoIsolation = true
	w.Apply("")
	w.Run(aWhile)
	w.AddBadConfig()
	w.Run(aWhile)
	w.RevertBadConfig()
	w.Run(aWhile)
	assert.Equal(t, []string{"w0", "w1"}, w.WithRole())
}

func TestANodeWhoseFailureWasApprovedHaltsNoLaterRevert(t *testing.T) {
	inEachCase(t, map[string]int{"after its update": 3, "during its update": 4}, func(t *testing.T, workers int) {
		w, hosts := installed(t, workers, "")
		last := hosts[workers-1]
		w.AddConfig("worker")
		w.RunUntil(func() bool { return hosts[2].Reboots == 2 })
		hosts[2].NoInitrd = true
		w.Run(aWhile)
		last.Cordon(true)
		require.True(t, w.Approve())
		w.Run(time.Minute)
		last.Cordon(false)

		w.AddBadConfig()
		w.Run(aWhile)
		require.False(t, hosts[0].HasRole())
		w.RevertBadConfig()
		w.Run(aWhile)
		assert.True(t, hosts[0].HasRole())
	})
}

func TestAReturnToAConfigThatEveryNodeGotNeedsNoApproval(t *testing.T) {
	const gated = "rollout: {updates: {approval: Manual}}"
	w, hosts := installed(t, 2, gated)
	w.SetPace(katav1.PoolName, "2")
	w.AddConfig("worker")
	w.RunUntil(func() bool { return hosts[0].Reboots == 2 && hosts[1].Reboots == 2 })
	w.Apply(settings(wrongInitrd) + ", " + gated)
	w.Run(aWhile)
	require.Len(t, w.WithRole(), 1)

	w.Apply(gated)
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 2)
}

func TestAChangeThatReturnsWaitsForItsFirstWaveThatIsDown(t *testing.T) {
	const soak = "rollout: {updates: {soak: 1h}}"
	w, hosts := installed(t, 3, soak)
	w.Apply("logLevel: debug, " + soak)
	w.Run(10 * time.Minute)
	hosts[0].PowerOff(true)
	w.Apply(soak)
	w.Run(5 * time.Minute)

	w.Apply("logLevel: debug, " + soak)
	w.Run(5 * time.Minute)
	hosts[0].PowerOff(false)
	w.Run(30 * time.Minute)
	assert.Equal(t, []int{1, 1}, w.Reboots()[1:])

	w.Run(time.Hour)
	assert.Equal(t, []int{2, 2}, w.Reboots()[1:])
}

func TestARevertWhileADeletionWaitsSparesTheOtherNodesTheUpdate(t *testing.T) {
	w, hosts := installed(t, 3, "logLevel: debug")
	w.CountReboots()
	w.StartPod("job", "kata", hosts[2])
	w.Apply(approved)
	w.Run(aWhile)
	require.Equal(t, []int{2, 1, 1}, w.Reboots())

	w.DeleteConfig()
	asked := hosts[0].RebootsAsked()
	w.Apply("logLevel: warn, " + approved)
	w.Run(aWhile)
	require.Equal(t, asked, hosts[0].RebootsAsked(), "only a revert is worth a reboot")

	w.Apply("logLevel: debug, " + approved)
	require.Equal(t, asked+1, hosts[0].RebootsAsked())
	w.Run(aWhile)
	assert.Equal(t, []int{3, 1, 1}, w.Reboots())

	model.Delete[*corev1.Pod](w, "job")
	w.Run(aWhile)
	w.AddConfig("worker")
	w.Run(aWhile)
	assert.Equal(t, []int{5, 3, 3}, w.Reboots())
}
