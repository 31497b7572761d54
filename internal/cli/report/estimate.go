package report

import (
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/estimate"
)

// endsInTime are the reasons of InProgress under which the work goes on without a person.
var endsInTime = []katav1.Reason{
	katav1.ReasonInstalling, katav1.ReasonUpdating, katav1.ReasonOtherUpdate, katav1.ReasonWaitingForStage,
	katav1.ReasonSoaking, katav1.ReasonOutsideWindow, katav1.ReasonFrozen,
}

func (s *Status) addEstimate(config *katav1.KataConfig, nodes []*katav1.KataNode) {
	mayHalt := config.Status.Condition(katav1.ConditionDegraded).Reason == katav1.ReasonUpdateFailed
	if s.Stale || s.Deleting || mayHalt || !slices.Contains(endsInTime, s.progress().Reason) {
		return
	}
	left := estimate.TimeLeft(config, nodes, s.now)
	if left.Time > 10*time.Minute {
		left.Time = left.Time.Round(time.Minute)
	}
	if left.UntilApproval {
		s.SecondsToApproval = int(left.Time.Seconds())
	} else {
		s.SecondsLeft = int(left.Time.Seconds())
	}
}

// estimateInWords continues a sentence, and is empty if there is no estimate.
func (s *Status) estimateInWords() string {
	switch {
	case s.SecondsLeft > 0:
		return ", about " + inWords(s.SecondsLeft) + " left"
	case s.SecondsToApproval > 0:
		return ", about " + inWords(s.SecondsToApproval) + " to an approval"
	}
	return ""
}
