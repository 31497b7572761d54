package report

import (
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
)

// recentInstalls is how many go into the estimate. Older ones may be another
// rollout's, or a takeover's, which take no time.
const recentInstalls = 20

// timeLeft supposes that the waiting nodes take as long as the latest ones did,
// as many at a time as now. It is zero when there is nothing to go by.
func timeLeft(nodes []*katav1.KataNode, now time.Time) time.Duration {
	var done []katav1.NodeRecord
	var started []time.Time
	waiting := 0
	for _, node := range nodes {
		switch record := node.Status.NodeRecord; {
		case record.Phase == katav1.PhaseWaitingToInstall:
			waiting++
		case record.InstallStartedAt.IsZero():
		case record.FirstProvenAt.After(record.InstallStartedAt.Time):
			done = append(done, record)
		case record.Phase == katav1.PhaseInstalling || record.Phase == katav1.PhaseVerifying:
			started = append(started, record.InstallStartedAt.Time)
		}
	}
	if len(done) == 0 || len(started) == 0 {
		return 0
	}
	slices.SortFunc(done, func(a, b katav1.NodeRecord) int { return b.FirstProvenAt.Compare(a.FirstProvenAt.Time) })
	var durations []time.Duration
	for _, record := range done[:min(len(done), recentInstalls)] {
		durations = append(durations, record.FirstProvenAt.Sub(record.InstallStartedAt.Time))
	}
	slices.Sort(durations)
	typical := durations[len(durations)/2]

	// Each node in flight is a lane, and the waiting nodes take the lanes in turn.
	slices.SortFunc(started, time.Time.Compare)
	var longest time.Duration
	for lane, start := range started {
		followers := (waiting + len(started) - 1 - lane) / len(started)
		longest = max(longest, max(typical-now.Sub(start), 0)+time.Duration(followers)*typical)
	}
	if longest > 10*time.Minute {
		return longest.Round(time.Minute)
	}
	return longest
}
