package cli_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
)

func TestTheNextCommandAfterASlipIsNotItsApproval(t *testing.T) {
	w := installedWith(t, "")
	w.Apply("kataConfigPoolSelector: {matchLabels: {kaat: 'true'}}")
	w.Run(time.Minute)
	out, _ := save(t, w).run("", "explain w0")
	assert.Contains(t, oneLine(out), "oc kata approve removal-")
	assert.Contains(t, oneLine(out), "Next oc edit kataconfig kata")
}

func TestAnUpdateThatHasFailedGetsNoEstimate(t *testing.T) {
	w := installedWith(t, "")
	w.Apply(`runtimeClass: {settings: "hypervisor.qemu.default_memory = 4096"}`)
	w.RunUntil(func() bool { return w.Hosts()[0].Reboots == 2 })
	w.Hosts()[0].NoKVM = true
	w.Run(2 * time.Minute)
	require.Equal(t, "True/UpdateFailed", w.Condition(katav1.ConditionDegraded))
	out, _ := save(t, w).run("", "status")
	assert.NotContains(t, out, " left")
}
