package report

import (
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/screen"
	"github.com/katagate/katagate/internal/estimate"
	"github.com/katagate/katagate/internal/forecast"
)

// zoneOf is the time zone that the admin thinks in: that of the first window, or UTC.
func zoneOf(rollout katav1.RolloutSpec) *time.Location {
	if len(rollout.Windows) == 0 {
		return time.UTC
	}
	zone, err := time.LoadLocation(rollout.Windows[0].TimeZone)
	if err != nil {
		return time.UTC
	}
	return zone
}

func (p *Plan) stamp(t time.Time) string { return t.In(p.zone).Format("Mon 2006-01-02 15:04 MST") }

func inWords(seconds int) string { return duration.HumanDuration(time.Duration(seconds) * time.Second) }

func (p *Plan) durationHeading() string {
	return "Reboots and soaks take about " + inWords(p.Timing.WorkSeconds)
}

// premise starts a sentence on when things happen.
func (p *Plan) premise() string {
	switch {
	case p.Deleted:
		return "If you delete it now, "
	case !p.Created && len(p.Changes)+len(p.MachineConfigs) == 0:
		return "As things stand, "
	}
	return "If you apply it now, "
}

// aboutTiming says what the duration rests on, and when the work would end.
func (p *Plan) aboutTiming() (sentences []string) {
	timing := p.Timing
	if len(p.Waves) > 0 {
		sentences = append(sentences, basisOf(timing.RebootTime))
	}
	start := p.premise()
	if len(timing.WaveStarts) > 0 {
		start += "the first wave starts at " + p.stamp(timing.WaveStarts[0]) + ", and "
	}
	stop := timing.Stop
	switch {
	case stop == nil:
		return append(sentences, start+"the work ends at about "+p.stamp(timing.EndsAt)+".")
	case stop.WorkSeconds == timing.WorkSeconds:
		sentences = append(sentences, "No dates can be given, because the work first waits for "+awaited(stop)+".")
	default:
		sentences = append(sentences, start+"from about "+p.stamp(stop.At)+" the work waits for "+awaited(stop)+". "+
			"No date can be given for the "+inWords(stop.WorkSeconds)+" of work after that.")
	}
	if stop.WindowCount > 0 {
		sentences = append(sentences, "After that wait, the waves need about "+count(stop.WindowCount, "maintenance window")+".")
	}
	return sentences
}

func basisOf(reboot estimate.RebootTime) string {
	takes := inWords(reboot.Seconds)
	switch reboot.Basis {
	case estimate.Measured:
		return "That allows " + takes + " for a wave, the median of " + count(reboot.Reboots, "recent reboot") + " in this cluster."
	case estimate.Given:
		return "That allows " + takes + " for a wave, as --reboot-time says."
	}
	return "That assumes " + takes + " for a wave, because this cluster has no reboot on record. --reboot-time sets another figure."
}

func awaited(stop *forecast.Stop) string {
	switch stop.Reason {
	case katav1.ReasonPaused, katav1.ReasonPoolPaused:
		return "the pause to end"
	case katav1.ReasonClusterUpgrading:
		return "the cluster's upgrade"
	}
	return "an approval"
}

func (p *Plan) aboutFreezes() (sentences []string) {
	for _, freeze := range p.Timing.Freezes {
		name := "the freeze"
		if freeze.Reason != "" {
			name += " " + strconv.Quote(freeze.Reason)
		}
		end, _ := time.Parse(time.RFC3339, freeze.End) // the forecast wrote it
		sentences = append(sentences, "The waves wait for "+name+", which ends at "+p.stamp(end)+".")
	}
	return sentences
}

func (p *Plan) windowsLead() string {
	windows := count(len(p.Timing.Windows), "maintenance window")
	if p.Timing.Stop != nil {
		return "Before that wait, the waves span " + windows + ":"
	}
	return "The waves span " + windows + ":"
}

func wavesIn(window estimate.Window) string {
	if window.FirstWave == window.LastWave {
		return fmt.Sprint("wave ", window.FirstWave)
	}
	return fmt.Sprintf("waves %d to %d", window.FirstWave, window.LastWave)
}

func (p *Plan) drawTiming(page *screen.Page) {
	if p.Timing == nil {
		return
	}
	page.Heading("%s", p.durationHeading())
	for _, sentence := range p.aboutTiming() {
		page.Say(0, screen.Plain, sentence)
	}
	for _, sentence := range p.aboutFreezes() {
		page.Quote(0, screen.Cell{}, sentence)
	}
	if len(p.Timing.Windows) > 0 {
		page.Say(0, screen.Plain, p.windowsLead())
	}
	windows, rest := firstOf(p.Timing.Windows, p.limit(maxListed))
	for _, window := range windows {
		page.Say(2, screen.Plain, p.stamp(window.From)+" to "+p.stamp(window.Until)+": "+wavesIn(window))
	}
	drawRest(page, rest)
}
