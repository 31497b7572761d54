package agent

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
)

var start = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// report has one check for each of the letters P, F, U and S, which is a suspicion.
func report(results string) *katav1.ProbeReport {
	r := &katav1.ProbeReport{BootID: "boot-1"}
	meaning := map[rune]katav1.CheckResult{'P': katav1.CheckPass, 'F': katav1.CheckFail, 'U': katav1.CheckUnknown, 'S': katav1.CheckFail}
	for i, letter := range results {
		r.Checks = append(r.Checks, katav1.Check{Name: string(rune('a' + i)), Result: meaning[letter], Suspicion: letter == 'S'})
	}
	return r
}

func holding(stored *katav1.ProbeReport) *katav1.KataNode {
	return &katav1.KataNode{Status: katav1.KataNodeStatus{Probe: stored}}
}

func started(stored *katav1.ProbeReport) state {
	return state{interval: DefaultInterval, retryInterval: DefaultRetryInterval}.saw(holding(stored))
}

func assertNext(t *testing.T, s state, want action, after time.Duration) {
	t.Helper()
	got, at := s.next(start)
	assert.Equal(t, want, got)
	assert.Equal(t, after, max(0, at.Sub(start)))
}

func TestConfirmation(t *testing.T) {
	for name, tc := range map[string]struct {
		looks []string
		want  *katav1.ProbeReport
	}{
		"a pass counts at once":             {[]string{"PP"}, report("PP")},
		"a failure at start-up waits":       {[]string{"PF"}, nil},
		"until it is seen again":            {[]string{"PF", "PF"}, report("PF")},
		"one bad look changes nothing":      {[]string{"PP", "PF"}, report("PP")},
		"nor does one that cannot tell":     {[]string{"PP", "PU"}, report("PP")},
		"nor two with a pass between":       {[]string{"PP", "PF", "PP", "PF"}, report("PP")},
		"another failure is no proof":       {[]string{"PP", "PF", "FP"}, report("PP")},
		"but ever new failures are":         {[]string{"PP", "PF", "FP", "PF"}, report("PF")},
		"from unsure to failed waits":       {[]string{"PU", "PU", "PF"}, report("PU")},
		"so does from suspected to failed":  {[]string{"PS", "PS", "PF"}, report("PS")},
		"until that is seen again":          {[]string{"PS", "PS", "PF", "PF"}, report("PF")},
		"a partial recovery counts at once": {[]string{"FF", "FF", "FP"}, report("FP")},
	} {
		t.Run(name, func(t *testing.T) {
			s := started(nil)
			for _, results := range tc.looks {
				s = s.looked(report(results), start)
			}
			assert.Equal(t, tc.want, s.confirmed)
		})
	}
}

func TestPace(t *testing.T) {
	settled := started(report("PP")).looked(report("PP"), start)
	assertNext(t, started(nil), look, 0)
	assertNext(t, settled, look, DefaultInterval)
	assertNext(t, settled.looked(report("PF"), start), look, DefaultRetryInterval)
	assertNext(t, settled.saw(nil), idle, 0)
	assertNext(t, settled.saw(holding(nil)), write, 0)

	t.Run("a new runtime starts afresh", func(t *testing.T) {
		node := holding(nil)
		node.Status.ContainerRuntime = "containerd"
		assertNext(t, settled.saw(node), look, 0)
	})
	t.Run("so does a new version of it", func(t *testing.T) {
		node := holding(nil)
		node.Status.ContainerRuntimeVersion = "2.1.4"
		assertNext(t, settled.saw(node), look, 0)
	})
	t.Run("a late event does not repeat a write at once", func(t *testing.T) {
		assertNext(t, settled.wrote(start).saw(holding(nil)), write, DefaultRetryInterval)
	})
	t.Run("a new report does not wait for that", func(t *testing.T) {
		assertNext(t, settled.wrote(start).looked(report("PPP"), start), write, 0)
	})
	t.Run("failed writes back off, and looks go on", func(t *testing.T) {
		s := settled.saw(holding(nil)).writeFailed(start)
		assertNext(t, s, write, firstBackoff)
		assertNext(t, s.writeFailed(start), write, 2*firstBackoff)
		for range 100 {
			s = s.writeFailed(start)
		}
		assert.Equal(t, maxBackoff, s.backoff)
		assertNext(t, s, look, DefaultInterval)
	})
}

func TestReadiness(t *testing.T) {
	settled := started(report("PP")).looked(report("PP"), start)
	require.NoError(t, settled.ready(start.Add(DefaultInterval)))
	require.NoError(t, settled.looked(report("PF"), start).ready(start), "a doubt alone changes nothing")

	rebooted := report("PF")
	rebooted.BootID = "boot-2"
	assert.ErrorContains(t, started(report("PP")).ready(start), "no confirmed report")
	assert.ErrorContains(t, settled.looked(rebooted, start).ready(start), "no confirmed report")
	assert.ErrorContains(t, settled.looked(nil, start).ready(start), "cannot examine")
	assert.ErrorContains(t, settled.saw(nil).ready(start), "waiting for")
	assert.ErrorContains(t, settled.saw(holding(report("PF"))).ready(start), "not stored")
	assert.ErrorContains(t, settled.ready(start.Add(DefaultInterval+grace+time.Second)), "stopped completing")
}
