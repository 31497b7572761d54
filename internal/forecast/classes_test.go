package forecast_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/forecast"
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
			w.Apply(moreMemory)
			assertSkipsNothing(t, w)
			w.Apply(moreMemory + byThree)
			assertSkipsNothing(t, w)
		})
	}
}

func assertSkipsNothing(t *testing.T, w *model.World) {
	t.Helper()
	slow, err := forecast.MakeWaveByWave(snapshotOf(t, w), w.Clock.Now())
	require.NoError(t, err)
	assert.Equal(t, slow.Waves, forecastOf(t, w).Waves)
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
	assert.Contains(t, order(f), "w0")
}
