package forecast

import (
	"time"

	"github.com/katagate/katagate/internal/estimate"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/status"
)

// UsualReboot is that of a cluster with none on record.
var UsualReboot = estimate.TypicalReboot(nil)

// MakeWaveByWave is Make with the planner asked before every wave.
func MakeWaveByWave(snapshot *facts.Snapshot, now time.Time, given ...GivenConfig) (*Forecast, error) {
	return play(newWorld(snapshot, &status.Last{}, now, UsualReboot, given), false)
}

// End is the cluster as the forecast leaves it.
func End(snapshot *facts.Snapshot, now time.Time) (*facts.Snapshot, error) {
	w := newWorld(snapshot, &status.Last{}, now, UsualReboot, nil)
	_, err := play(w, true)
	return &w.Snapshot, err
}
