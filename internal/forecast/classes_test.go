package forecast_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

const (
	moreMemory  = `runtimeClass: {settings: "hypervisor.qemu.default_memory = 4096"}`
	wrongInitrd = `runtimeClass: {settings: "hypervisor.qemu.initrd = '` + model.BadValue + `'"}`
	tunedTDX    = `additionalClasses: [{name: kata-tdx, settings: "hypervisor.qemu.default_memory = 8192"}]`
	byThree     = ", rollout: {maxUnavailable: 3}"
)

func waveSizes(t *testing.T, w *model.World) (sizes []int) {
	t.Helper()
	for _, wave := range forecastOf(t, w).Waves {
		sizes = append(sizes, len(wave))
	}
	return sizes
}

func TestThePaceIsForecastToRiseOnceAClassIsTried(t *testing.T) {
	w := model.New(t)
	w.Workers(10)[3].TDX = true
	install(w, "additionalClasses: [{name: kata-tdx}]"+byThree)
	w.Apply(tunedTDX + byThree)
	assert.Equal(t, []int{1, 1, 1, 1, 3, 3}, waveSizes(t, w))
}

func TestTheEndOfARemovedClassIsForecastAsASecondUpdate(t *testing.T) {
	for _, node := range []int{0, 4} {
		t.Run(fmt.Sprint("the last pod is on node ", node), func(t *testing.T) {
			w := model.New(t)
			hosts := w.Workers(7)
			hosts[node].TDX = true
			install(w, tunedTDX+byThree)
			w.StartPod("secret", model.TDX, hosts[node])
			assertSkipsNothing(t, w, moreMemory)
			assertSkipsNothing(t, w, moreMemory+byThree)
		})
	}
}

func TestARevertThatBringsAClassBackIsForecastToEndTheHalt(t *testing.T) {
	w := model.New(t)
	w.Workers(3)[1].TDX = true
	install(w, tunedTDX)
	install(w, wrongInitrd)
	require.Equal(t, "True/UpdateHalted", w.Condition(katav1.ConditionDegraded))

	w.Apply(tunedTDX)
	f := forecastOf(t, w)
	assert.False(t, f.Condition(katav1.ConditionDegraded).IsTrue())
	assert.Equal(t, []string{model.TDX}, f.Settings.NotKnown, "so the waves are the most that it can cost")
	assert.Equal(t, []string{"w0", "w1", "w2"}, order(f))
}

func TestALogLevelAndANewClassAreOneUpdate(t *testing.T) {
	w, _ := installedOn(t, 3)
	w.Apply(`logLevel: debug, additionalClasses: [{name: kata-gpu, settings: "hypervisor.qemu.default_memory = 8192"}]`)
	f := forecastOf(t, w)
	assert.Equal(t, []string{"w0", "w1", "w2"}, order(f))
	assertOrder(t, w, f)
}
