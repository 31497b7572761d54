package forecast

import (
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/estimate"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/schedule"
)

// Timing is when the waves would run, if the change were applied now.
type Timing struct {
	RebootTime estimate.RebootTime `json:"rebootTime"`
	// WorkSeconds is what all waves and soaks take, without the waits between them.
	WorkSeconds int `json:"workSeconds"`
	// WaveStarts has the start of each wave before Stop.
	WaveStarts []time.Time `json:"waveStarts,omitempty"`
	// EndsAt is unset if there is a Stop.
	EndsAt time.Time `json:"endsAt,omitzero"`
	// Windows are those that the waves before Stop span, and Freezes those that delay them.
	Windows []estimate.Window `json:"windows,omitempty"`
	Freezes []katav1.Freeze   `json:"freezes,omitempty"`
	Stop    *Stop             `json:"stop,omitempty"`
}

// Stop is the first hold whose end nobody knows, such as an approval. Nothing after it has a date.
type Stop struct {
	Reason katav1.Reason `json:"reason"`
	At     time.Time     `json:"at"`
	// WorkSeconds and WindowCount are what the waves and soaks after it need.
	WorkSeconds int `json:"workSeconds"`
	WindowCount int `json:"windowCount,omitempty"`
}

// waveStart is what a wave waits for, besides the wave before it and the holds between them.
type waveStart struct {
	// followsSchedule is true if katagate starts the wave, and so only as the windows and freezes allow.
	followsSchedule bool
	// notBefore is the end of removalDelay, or zero.
	notBefore time.Time
}

// with adds one of the wave's reboots.
func (s waveStart) with(w *world, n *facts.Node, reboot Reboot) waveStart {
	wasGranted := w.granted.Has(n.Name)
	isGated := reboot.Pool == katav1.PoolName && w.OwnPool.Memory.Update.Target != ""
	// A wave that the planner has let go outside the schedule is exempt from it.
	isExempt := reboot.Started || w.last.Intent.WaitsForSchedule()
	s.followsSchedule = s.followsSchedule || (!isExempt && (wasGranted || isGated || w.wroteConfigs))

	delay := w.start.Config.Spec.WithDefaults().Rollout.RemovalDelay
	if (wasGranted || w.wroteConfigs) && reboot.Purpose == Remove && !w.last.Intent.Deleting {
		if end := n.Memory.DeselectedAt.Add(delay.Duration); end.After(s.notBefore) {
			s.notBefore = end
		}
	}
	return s
}

// addTiming dates the waves. Each takes as long as one reboot.
func (f *Forecast) addTiming(reboot estimate.RebootTime) {
	clock := estimate.NewClock(f.schedule, f.now)
	timing := &Timing{RebootTime: reboot}
	var later *estimate.Clock
	current, holds := clock, f.Holds
	for wave := range len(f.Waves) + 1 {
		for ; len(holds) > 0 && holds[0].BeforeWave == wave+1; holds = holds[1:] {
			if later == nil && !holds[0].endsInTime() {
				timing.Stop, later = &Stop{Reason: holds[0].Reason, At: clock.Now}, f.clockOfUnknownDay(clock.Now)
				current = later
			}
			current.Pass(time.Duration(holds[0].SoakSeconds) * time.Second)
		}
		if wave == len(f.Waves) {
			break
		}
		start := f.starts[wave].run(current, reboot.Duration())
		if later == nil {
			timing.WaveStarts = append(timing.WaveStarts, start)
		}
	}

	timing.WorkSeconds, timing.Windows = int(clock.Worked.Seconds()), clock.Windows
	for _, freeze := range clock.Freezes {
		timing.Freezes = append(timing.Freezes, katav1.Freeze{Start: cause.Stamp(freeze.Start), End: cause.Stamp(freeze.End), Reason: freeze.Reason})
	}
	if later == nil {
		timing.EndsAt = clock.Now
	} else {
		timing.Stop.WorkSeconds, timing.Stop.WindowCount = int(later.Worked.Seconds()), len(later.Windows)
		timing.WorkSeconds += timing.Stop.WorkSeconds
	}
	if timing.WorkSeconds > 0 {
		f.Timing = timing
	}
}

func (s waveStart) run(clock *estimate.Clock, takes time.Duration) (start time.Time) {
	clock.WaitUntil(s.notBefore)
	if s.followsSchedule {
		return clock.Wave(takes)
	}
	return clock.WaveAtOnce(takes)
}

// clockOfUnknownDay counts windows for work that has no date: from the opening of one, and with no freeze.
func (f *Forecast) clockOfUnknownDay(from time.Time) *estimate.Clock {
	windows := f.schedule.Windows
	clock := estimate.NewClock(schedule.Schedule{Windows: windows}, from)
	if windows.Open(from) {
		clock.WaitUntil(windows.NextChange(from))
	}
	return clock
}
