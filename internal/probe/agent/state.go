package agent

import (
	"cmp"
	"errors"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/probe"
)

const (
	// maxDoubts ends the wait for two looks that agree. A host that fails in a
	// new way each time must not keep its passing report.
	maxDoubts = 3
	// grace is how late a round may be before the agent counts as stuck.
	grace = 30 * time.Second

	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second
)

// state holds all of the agent's decisions. Its methods do no I/O and take the
// time as an argument; each returns the state that follows an event.
type state struct {
	interval, retryInterval time.Duration

	// exists, runtime and stored mirror the KataNode.
	exists  bool
	runtime Runtime
	stored  *katav1.ProbeReport

	// confirmed is the report that the agent stands behind, if any.
	confirmed *katav1.ProbeReport
	// suspect is bad news that awaits another look, and doubts counts such
	// looks in a row.
	suspect *katav1.ProbeReport
	doubts  int
	// blind is set while rounds give no report.
	blind  bool
	lookAt time.Time

	// No write starts before writeAt. backoff is the wait after the last one,
	// if it failed.
	writeAt time.Time
	backoff time.Duration
}

// saw records the KataNode as the API server has it; nil means that it is gone.
func (s state) saw(node *katav1.KataNode) state {
	if node == nil || runtimeOf(node) != s.runtime {
		// What was found no longer answers the question.
		s = state{interval: s.interval, retryInterval: s.retryInterval}
	}
	if node != nil {
		s.exists, s.runtime, s.stored = true, runtimeOf(node), node.Status.Probe
	}
	return s
}

func runtimeOf(node *katav1.KataNode) Runtime {
	return Runtime{Name: node.Status.ContainerRuntime, Version: node.Status.ContainerRuntimeVersion}
}

// looked records a round; nil means that it gave no report. Good news counts
// at once. Bad news must be seen twice, because a file that is being replaced
// looks broken for a moment.
func (s state) looked(report *katav1.ProbeReport, now time.Time) state {
	s.lookAt, s.blind = now.Add(s.retryInterval), report == nil
	if s.blind || s.confirmed != nil && s.confirmed.BootID != report.BootID {
		s.confirmed, s.suspect, s.doubts = nil, nil, 0
	}
	if s.blind {
		return s
	}
	if worse(report, s.confirmed) && worse(report, s.suspect) && s.doubts+1 < maxDoubts {
		s.suspect = report
		s.doubts++
		return s
	}
	if s.backoff == 0 && !equal(report, s.confirmed) {
		s.writeAt = time.Time{}
	}
	s.confirmed, s.suspect, s.doubts = report, nil, 0
	if probe.Settled(report) {
		s.lookAt = now.Add(s.interval)
	}
	return s
}

// wrote records a write that succeeded. The same report is not sent again at
// once, since the watch may still deliver older versions of the object.
func (s state) wrote(now time.Time) state {
	s.stored, s.backoff, s.writeAt = s.confirmed, 0, now.Add(s.retryInterval)
	return s
}

// writeFailed records a write that failed, and backs off.
func (s state) writeFailed(now time.Time) state {
	s.backoff = min(max(2*s.backoff, firstBackoff), maxBackoff)
	s.writeAt = now.Add(s.backoff)
	return s
}

type action int

const (
	// idle lasts until the KataNode appears.
	idle action = iota
	look
	write
)

// next says what to do and when. A look that is due goes before a write, so
// that what is written is never stale.
func (s state) next(now time.Time) (action, time.Time) {
	switch {
	case !s.exists:
		return idle, time.Time{}
	case s.confirmed != nil && !equal(s.confirmed, s.stored) && now.Before(s.lookAt) && s.writeAt.Before(s.lookAt):
		return write, s.writeAt
	default:
		return look, s.lookAt
	}
}

// ready returns why the stored report cannot be trusted, or nil if it can.
func (s state) ready(now time.Time) error {
	switch {
	case !s.exists:
		return errors.New("waiting for this node's KataNode")
	case s.blind:
		return errors.New("cannot examine the host; see the log")
	case s.confirmed == nil:
		return errors.New("no confirmed report yet")
	case now.After(s.lookAt.Add(grace)):
		return errors.New("the checks have stopped completing; a host filesystem may be hung")
	case !equal(s.confirmed, s.stored):
		return errors.New("the current report is not stored yet")
	default:
		return nil
	}
}

// worse reports whether a check does not pass, and had another result before.
func worse(report, before *katav1.ProbeReport) bool {
	before = cmp.Or(before, &katav1.ProbeReport{})
	return anyWorse(report.Checks, before.Checks) || slices.ContainsFunc(report.Handlers, func(handler katav1.HandlerReport) bool {
		var earlier []katav1.Check
		if i := slices.IndexFunc(before.Handlers, func(old katav1.HandlerReport) bool { return old.Name == handler.Name }); i >= 0 {
			earlier = before.Handlers[i].Problems
		}
		return anyWorse(handler.Problems, earlier)
	})
}

func anyWorse(checks, before []katav1.Check) bool {
	return slices.ContainsFunc(checks, func(check katav1.Check) bool {
		same := func(old katav1.Check) bool {
			turnsCertain := old.Suspicion && !check.Suspicion // which no pod can overrule
			return old.Name == check.Name && old.Result == check.Result && !turnsCertain
		}
		return check.Result != katav1.CheckPass && !slices.ContainsFunc(before, same)
	})
}

func equal(a, b *katav1.ProbeReport) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.BootID == b.BootID && a.ConfigDigest == b.ConfigDigest && a.Kata == b.Kata && slices.Equal(a.Checks, b.Checks) &&
		slices.EqualFunc(a.Handlers, b.Handlers, func(a, b katav1.HandlerReport) bool {
			return a.Name == b.Name && a.BootID == b.BootID && a.ConfigDigest == b.ConfigDigest && a.Kata == b.Kata && slices.Equal(a.Problems, b.Problems)
		})
}
