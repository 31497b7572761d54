package cli_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/internal/cli/source"
	"github.com/katagate/katagate/test/model"
)

func layeredFleet(t *testing.T) *model.World {
	w := model.New(t)
	w.APIs.Layering = true
	w.BuildImages("first")
	w.Workers(3)
	w.Apply("")
	w.Run(time.Hour)
	return w
}

func TestAPlanCountsTheRebootsForANewImage(t *testing.T) {
	w := layeredFleet(t)
	w.Apply("rollout: {paused: true}")
	w.Run(time.Minute)
	w.BuildImages("second")
	w.Run(time.Hour)

	out, _ := save(t, w).run(config(model.ConfigName, ""), "plan -f -")
	assert.Contains(t, out, "3 reboots")
	assert.NotContains(t, out, "machineosconfigs")

	out, _ = save(t, w, func(c *source.Cluster) { c.OSConfigs = nil }).run(config(model.ConfigName, ""), "plan -f -")
	assert.Contains(t, out, "oc get machineosconfigs -o yaml")
}

func TestAnArchiveKeepsTheHaltOfABadImageButNotItsContainerfile(t *testing.T) {
	w := layeredFleet(t)
	w.BuildImages(model.BadContainerfile)
	w.Run(time.Hour)
	w.AddConfig("worker")
	w.Run(time.Hour)

	archive := save(t, w)
	out, _ := archive.run(config(model.ConfigName, ""), "plan -f -")
	assert.Contains(t, out, "No node reboots")
	assert.Contains(t, out, "The update of the pool kata-oc is halted.")

	content, err := os.ReadFile(archive.file)
	require.NoError(t, err)
	assert.NotContains(t, string(content), "content: "+model.BadContainerfile)
}

func TestAPlanCountsTheRebootsForAnImageThatIsStillBeingBuilt(t *testing.T) {
	w := layeredFleet(t)
	w.BuildsHang = true
	out, _ := save(t, w).run(config(model.ConfigName, ""), "plan -f -")
	assert.Contains(t, out, "No node reboots")

	w.BuildImages("second")
	w.Run(time.Minute)
	out, _ = save(t, w).run(config(model.ConfigName, ""), "plan -f -")
	assert.Contains(t, out, "3 reboots")
}

func TestAnArchiveTellsOfAReturnToTheStockImage(t *testing.T) {
	w := layeredFleet(t)
	w.Apply("rollout: {paused: true}")
	w.Run(time.Minute)
	w.StopBuildingImages()
	w.Run(time.Hour)

	out, _ := save(t, w).archived().run(config(model.ConfigName, ""), "plan -f -")
	assert.Contains(t, out, "3 reboots")
	assert.NotContains(t, out, "machineosconfigs")
}

// The plugin reads no MachineOSBuilds, so it cannot tell that the pool's image lags.
func TestAPlanDuringABuildAcceptsTheApprovalThatTheStatusGives(t *testing.T) {
	w := layeredFleet(t)
	w.BuildImages(model.BadContainerfile)
	w.Run(time.Hour)
	w.BuildsHang = true
	w.AddConfig("worker")
	w.Run(5 * time.Minute)

	approval := w.Config().Status.Approvals[0].Name
	out, _ := save(t, w).run(config(model.ConfigName, ""), "plan -f -")
	assert.Contains(t, out, approval)
	out, _ = save(t, w).run(config(model.ConfigName, "rollout: {approvedChanges: ["+approval+"]}"), "plan -f -")
	assert.Contains(t, out, "3 reboots")
}
