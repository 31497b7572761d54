package model_test

import (
	"slices"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/test/model"
)

const goodContainerfile = "good"

// installedWithImage returns three nodes that have rebooted once, into a layered image with Kata.
func installedWithImage(t *testing.T, spec string) *model.World {
	w := model.New(t)
	w.APIs.Layering = true
	w.BuildImages(goodContainerfile)
	w.Workers(3)
	w.Apply(spec)
	w.Run(aWhile)
	require.Equal(t, []int{1, 1, 1}, w.Reboots())
	require.Len(t, w.WithRole(), 3)
	return w
}

func haltedByBadImage(t *testing.T) *model.World {
	w := installedWithImage(t, "")
	w.BuildImages(model.BadContainerfile)
	w.Run(aWhile)
	require.Equal(t, []int{2, 1, 1}, w.Reboots())
	require.Equal(t, katav1.UpdateHalted, w.Config().Status.Update.State)
	return w
}

func TestARevertOfABadImageRebootsOnlyTheNodeThatHasIt(t *testing.T) {
	w := haltedByBadImage(t)
	w.BuildImages(goodContainerfile)
	w.Run(aWhile)
	assert.Equal(t, []int{3, 1, 1}, w.Reboots())
	assert.Equal(t, healthy, degraded(w))
}

func TestAnUnrelatedConfigIsNoFixOfABadImage(t *testing.T) {
	w := haltedByBadImage(t)
	w.AddConfig("worker")
	w.PickBackwards()
	w.Run(aWhile)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())

	w.BuildImages(goodContainerfile)
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3)
	assert.Equal(t, healthy, degraded(w))
}

func TestABadImageIsSuspectedBesideTheConfigThatCameWithIt(t *testing.T) {
	w := installedWithImage(t, "")
	w.BuildImages(model.BadContainerfile)
	harmless := w.AddConfig("worker")
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionDegraded), "layered image")
	assert.Contains(t, message(w, katav1.ConditionDegraded), harmless)

	w.BuildImages(goodContainerfile)
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3)
}

func TestAnUnrelatedConfigIsNoFixOfAReturnToTheStockImage(t *testing.T) {
	w := installedWithImage(t, "")
	w.StopBuildingImages()
	w.Hosts()[0].NoInitrd = true
	w.Run(aWhile)
	require.Equal(t, []int{2, 1, 1}, w.Reboots())
	assert.Contains(t, message(w, katav1.ConditionDegraded), "layered image")

	w.AddConfig("worker")
	w.PickBackwards()
	w.Run(aWhile)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
}

func TestARevertOnALayeredPoolNeedsNoBrokenNodeToRecover(t *testing.T) {
	w := installedWithImage(t, "")
	added := w.AddConfig("worker")
	w.RunUntil(func() bool { return w.Hosts()[0].Reboots == 2 })
	w.Hosts()[0].NoInitrd = true
	w.Run(aWhile)
	require.Equal(t, katav1.UpdateHalted, w.Config().Status.Update.State)

	model.Delete[*mcfgv1.MachineConfig](w, added)
	w.Run(aWhile + time.Hour)
	assert.Equal(t, []int{3, 1, 1}, w.Reboots())
	assert.Nil(t, w.Config().Status.Update)
}

func TestAPlanNamesTheNodesThatANewImageWillReboot(t *testing.T) {
	w := installedWithImage(t, "")
	w.Apply(paused)
	w.Run(time.Minute)
	w.BuildImages("better")
	w.Run(aWhile)
	require.Equal(t, []int{1, 1, 1}, w.Reboots())

	applyAsForecast(w, "")
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestAPlanNamesTheNodesForAnImageThatIsStillBeingBuilt(t *testing.T) {
	w := installedWithImage(t, "")
	w.Apply(paused)
	w.Run(time.Minute)
	w.BuildsHang = true
	w.BuildImages("better")
	w.Run(time.Minute)

	w.BuildsHang = false
	applyAsForecast(w, "")
	assert.Equal(t, []int{2, 2, 2}, w.Reboots())
}

func TestAContainerfileThatIsNotYetBuiltStaysOutOfTheBaseline(t *testing.T) {
	w := installedWithImage(t, "")
	w.AddConfig("worker")
	w.RunUntil(func() bool { return w.Hosts()[2].Reboots == 2 })
	w.BuildsHang = true
	w.BuildImages(model.BadContainerfile)
	w.Run(10 * time.Minute)
	w.AddConfig("worker")
	w.Run(time.Minute)
	w.BuildsHang = false
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionDegraded), "layered image")

	w.BuildImages(goodContainerfile)
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 3)
}

func TestAContainerfileThatIsNeverBuiltIsNoFix(t *testing.T) {
	w := haltedByBadImage(t)
	w.PickBackwards()
	w.BuildsHang = true
	w.BuildImages("better")
	w.AddConfig("worker")
	w.Run(5 * time.Minute)
	w.BuildImages(model.BadContainerfile)
	w.BuildsHang = false
	w.Run(aWhile)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
}

func TestARebuildOfAHaltedImageIsTriedOnOneNode(t *testing.T) {
	w := haltedByBadImage(t)
	w.RebuildImage()
	w.Run(aWhile)
	assert.Equal(t, []int{3, 1, 1}, w.Reboots())
}

func TestTheImageThatIsBuiltWhenAnUnrelatedConfigGoesIsNoFix(t *testing.T) {
	w := haltedByBadImage(t)
	w.PickBackwards()
	unrelated := w.AddConfig("worker")
	w.Run(aWhile)
	w.BuildsHang = true
	model.Delete[*mcfgv1.MachineConfig](w, unrelated)
	w.Run(5 * time.Minute)
	w.BuildsHang = false
	w.RebuildImage()
	w.Run(aWhile)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
}

func TestAConfigThatReturnsBeforeItsImageReachesNoFurtherNode(t *testing.T) {
	inEachCase(t, map[string]bool{"the first node has failed": false, "its drain hangs": true}, func(t *testing.T, drainHangs bool) {
		w := installedWithImage(t, "")
		hosts := w.Hosts()
		hosts[0].DrainHangs = drainHangs
		w.Apply(settings(wrongInitrd) + ", rollout: {maxUnavailable: 2}")
		w.Run(aWhile)
		w.Apply(settings(moreMemory))
		w.Pass(controllers.FreshPass)
		w.Apply(settings(moreMemory) + ", " + paused)
		w.Run(aWhile)

		w.PickBackwards()
		w.Apply(settings(wrongInitrd) + ", rollout: {maxUnavailable: 2}")
		w.Run(aWhile)
		hosts[0].DrainHangs = false
		w.Run(aWhile)
		assert.Equal(t, []int{2, 1, 1}, w.Reboots())
		assert.Equal(t, "True/UpdateHalted", degraded(w))
	})
}

func TestAConfigThatReturnsBeforeItsImageStillNeedsItsApproval(t *testing.T) {
	w := installedWithImage(t, "")
	w.Apply(settings(moreMemory) + ", " + approved)
	w.Run(aWhile)
	require.Equal(t, "True/WaitingForApproval", inProgress(w))

	w.Apply(paused)
	w.Run(aWhile)
	w.Apply(settings(moreMemory) + ", " + approved)
	w.Run(aWhile)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
	assert.Equal(t, "True/WaitingForApproval", inProgress(w))
}

func TestAHarmlessConfigThatReturnsWithoutTheBadImageIsNotBlamed(t *testing.T) {
	w := installedWithImage(t, "")
	w.BuildImages(model.BadContainerfile)
	w.Apply(settings(moreMemory))
	w.Run(aWhile)
	require.Equal(t, halted, degraded(w))

	w.BuildImages(goodContainerfile)
	w.Apply(paused)
	w.Run(aWhile)
	w.Apply(settings(moreMemory))
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, []int{3, 2, 2}, w.Reboots())
}

func TestTheImageOfAConfigThatLackedDeletedSettingsIsNoFix(t *testing.T) {
	w := installedWithImage(t, "")
	w.BuildImages("better")
	w.Apply(settings(wrongInitrd))
	w.Run(aWhile)
	require.Equal(t, halted, degraded(w))

	w.PickBackwards()
	model.Delete[*mcfgv1.MachineConfig](w, katav1.SettingsConfigName)
	w.Render()
	w.Run(aWhile)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
	assert.Equal(t, halted, degraded(w))
}

func TestAFixWhoseImageIsNeverBuiltSaysSo(t *testing.T) {
	w := installedWithImage(t, "")
	w.Apply(settings(wrongInitrd))
	w.Run(aWhile)
	w.BuildsHang = true
	w.Apply(settings(moreMemory))
	w.Run(3 * time.Hour)
	assert.Contains(t, message(w, katav1.ConditionDegraded), "oc get machineosbuilds")

	w.BuildsHang = false
	w.Run(aWhile)
	assert.Equal(t, healthy, degraded(w))
	assert.Equal(t, []int{3, 2, 2}, w.Reboots())
}

func TestAnUpdateWhoseImageIsNeverBuiltSaysSo(t *testing.T) {
	w := installedWithImage(t, "")
	w.BuildsHang = true
	w.Apply(settings(moreMemory))
	w.Run(3 * time.Hour)
	assert.Contains(t, message(w, katav1.ConditionDegraded), "oc get machineosbuilds")
}

func TestAnApprovalTellsOfANewerConfigDuringItsBuild(t *testing.T) {
	w := installedWithImage(t, "")
	w.Apply(settings(moreMemory) + ", " + approved)
	w.Run(aWhile)
	w.BuildsHang = true
	w.AddConfig("worker")
	w.Run(10 * time.Minute)
	assert.Contains(t, w.Config().Status.Approvals[0].Message, "newer config")
}

func TestTheMCOStartsOnANewImageOnlyOnceTheGateHasSeenIt(t *testing.T) {
	w := installedWithImage(t, "")
	w.BuildsHang = true
	w.AddBadConfig()
	w.Run(5 * time.Minute)
	w.BuildsHang = false
	w.Render() // the image is built
	w.Assign()

	w.BuildsHang = true
	w.AddConfig(katav1.PoolName)
	w.Render()
	w.Run(30 * time.Minute)
	w.BuildsHang = false
	w.Run(aWhile)
	assert.Len(t, w.WithRole(), 2)
}

func TestAPlanDuringABuildNamesWhatTheApprovalOfAHaltReboots(t *testing.T) {
	inEachCase(t, map[string]func(*model.World){
		"of a new config":        func(w *model.World) { w.AddConfig(katav1.PoolName) },
		"of a new Containerfile": func(w *model.World) { w.BuildImages("better") },
	}, func(t *testing.T, change func(*model.World)) {
		w := installedWithImage(t, "")
		w.Apply(settings(moreMemory))
		w.RunUntil(func() bool { return w.Hosts()[0].Reboots == 2 })
		w.Hosts()[0].NoInitrd = true
		w.Run(aWhile)
		require.Equal(t, halted, degraded(w))
		w.BuildsHang = true
		change(w)
		w.Run(5 * time.Minute)

		w.Apply(settings(moreMemory) + ", rollout: {approvedChanges: [" + w.Config().Status.Approvals[0].Name + "]}")
		planned := slices.Concat(w.Plan().Waves...)
		w.Run(time.Minute)
		w.BuildsHang = false
		w.Run(aWhile)
		assert.Equal(t, []int{3, 2, 2}, w.Reboots())
		assert.Len(t, planned, 3)
	})
}

func TestAnOutdatedApprovalHidesNoBuildThatHangs(t *testing.T) {
	inEachCase(t, map[string]string{"an edit": settings("hypervisor.qemu.default_memory = 3072") + ", ", "a revert": ""}, func(t *testing.T, next string) {
		w := installedWithImage(t, "")
		w.Apply(settings(moreMemory) + ", " + approved)
		w.Run(aWhile)
		require.Equal(t, "True/WaitingForApproval", inProgress(w))

		w.BuildsHang = true
		w.Apply(next + approved)
		w.Run(3 * time.Hour)
		assert.Contains(t, message(w, katav1.ConditionDegraded), "oc get machineosbuilds")
		assert.Empty(t, w.Config().Status.Approvals)
	})
}

func TestAnUnrelatedConfigThatGoesAsItsImageArrivesIsNoFix(t *testing.T) {
	w := haltedByBadImage(t)
	w.PickBackwards()
	w.BuildsHang = true
	unrelated := w.AddConfig("worker")
	w.Run(5 * time.Minute)
	w.BuildsHang = false
	w.Render() // its image is built

	w.BuildsHang = true
	model.Delete[*mcfgv1.MachineConfig](w, unrelated)
	w.Render()
	w.Run(5 * time.Minute)
	w.BuildsHang = false
	w.RebuildImage()
	w.Run(aWhile)
	assert.Equal(t, []int{2, 1, 1}, w.Reboots())
}

func TestAHaltSaysDuringABuildThatAnUnrelatedConfigIsNoFix(t *testing.T) {
	w := installedWithImage(t, "")
	w.AddBadConfig()
	w.Run(aWhile)
	w.BuildsHang = true
	w.AddConfig("worker")
	w.Run(10 * time.Minute)
	assert.Contains(t, message(w, katav1.ConditionDegraded), "still has that change")
}

func TestAnUngatedBadImageIsNotCalledAMachineConfig(t *testing.T) {
	w := installedWithImage(t, "rollout: {gateUpdates: false}")
	w.BuildImages(model.BadContainerfile)
	w.Run(aWhile)
	assert.Contains(t, message(w, katav1.ConditionDegraded), "fails after a change to the pool's layered image.")
}
