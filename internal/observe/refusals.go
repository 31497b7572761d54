package observe

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// StatusWriter reads for and writes the KataConfigs' statuses. Only the metrics can tell of its refusal, which holds nothing up.
const StatusWriter = "status"

// answerLife is how long one answer stands for later ones. A broken webhook's text may differ
// each time, and news wakes the controllers, which would try again at once.
const answerLife = time.Minute

// Refusals holds a recent answer of the API server to each writer that it refuses. No
// read shows that, and a writer cannot count on storing it. After a restart, the
// next attempt finds it out again. The zero value is ready for use.
type Refusals struct {
	mu       sync.Mutex
	byWriter map[string]refusal
}

type refusal struct {
	answer string
	at     time.Time
}

// Note records a writer's outcome, which is empty if it was not refused, and
// reports whether that is news.
func (r *Refusals) Note(writer, answer string, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.byWriter[writer]
	switch {
	case answer == last.answer:
		return false
	case answer == "":
		delete(r.byWriter, writer)
		return true
	case last.answer != "" && now.Sub(last.at) < answerLife:
		return false
	}
	if r.byWriter == nil {
		r.byWriter = map[string]refusal{}
	}
	r.byWriter[writer] = refusal{answer, now}
	return true
}

// Has reports whether a writer was refused when it last tried.
func (r *Refusals) Has(writer string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byWriter[writer].answer != ""
}

// First is the answer to the first refused writer by name, leaving out one and StatusWriter.
func (r *Refusals) First(except string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, writer := range slices.Sorted(maps.Keys(r.byWriter)) {
		if writer != except && writer != StatusWriter {
			return r.byWriter[writer].answer
		}
	}
	return ""
}
