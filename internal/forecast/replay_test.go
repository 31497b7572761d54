package forecast_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/internal/forecast"
	"github.com/katagate/katagate/internal/plan/status"
	"github.com/katagate/katagate/test/model"
)

func assertSkipsNothing(t *testing.T, w *model.World, spec string) {
	t.Helper()
	w.Apply(spec)
	slow, err := forecast.MakeWaveByWave(snapshotOf(t, w), w.Clock.Now())
	require.NoError(t, err)
	fast, err := forecast.Make(snapshotOf(t, w), &status.Last{}, w.Clock.Now(), forecast.UsualReboot)
	require.NoError(t, err)
	assert.Equal(t, slow.Waves, fast.Waves, spec)
}

func TestSkippingAheadChangesNoMixOfAnUpdateAndASelection(t *testing.T) {
	for name, disturb := range map[string]func(*model.World){
		"at rest":          func(*model.World) {},
		"cordoned nodes":   func(w *model.World) { w.Hosts()[2].Cordon(true); w.Hosts()[9].Cordon(true) },
		"a foreign update": func(w *model.World) { w.SetPace("worker", "2"); w.AddConfig("worker"); w.Step() },
	} {
		for _, before := range []string{"", rackA} {
			t.Run(name, func(t *testing.T) {
				w := model.New(t)
				hosts := w.Workers(13, "rack=a")
				for _, host := range hosts[7:] {
					host.Label("rack=b")
				}
				hosts[3].TDX, hosts[8].TDX = true, true
				install(w, before+tunedTDX+byThree)
				disturb(w)
				for _, spec := range mixedSpecs() {
					assertSkipsNothing(t, w, spec)
				}
			})
		}
	}
}

func mixedSpecs() (specs []string) {
	for _, selection := range []string{"", rackA, rackB} {
		for _, update := range []string{tunedTDX, tunedTDX + ", logLevel: debug", moreMemory, "additionalClasses: [{name: kata-tdx}]"} {
			for _, pace := range []string{"1", "3"} {
				specs = append(specs, selection+update+", rollout: {maxRemovals: 100%, maxUnavailable: "+pace+"}")
			}
		}
	}
	return specs
}
