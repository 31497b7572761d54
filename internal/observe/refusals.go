package observe

import (
	"maps"
	"slices"
	"sync"
)

// StatusWriter reads for and writes the KataConfigs' statuses. Only the metrics can tell of its refusal, which holds nothing up.
const StatusWriter = "status"

// Refusals holds the API server's last answer to each writer that it refuses. No
// read shows that, and a writer cannot count on storing it. After a restart, the
// next attempt finds it out again. The zero value is ready for use.
type Refusals struct {
	mu       sync.Mutex
	byWriter map[string]string
}

// Note records a writer's outcome, which is empty if it was not refused, and
// reports whether that is news.
func (r *Refusals) Note(writer, answer string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byWriter[writer] == answer {
		return false
	}
	if r.byWriter == nil {
		r.byWriter = map[string]string{}
	}
	if r.byWriter[writer] = answer; answer == "" {
		delete(r.byWriter, writer)
	}
	return true
}

// Has reports whether a writer was refused when it last tried.
func (r *Refusals) Has(writer string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byWriter[writer] != ""
}

// First is the answer to the first refused writer by name, leaving out one and StatusWriter.
func (r *Refusals) First(except string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, writer := range slices.Sorted(maps.Keys(r.byWriter)) {
		if writer != except && writer != StatusWriter {
			return r.byWriter[writer]
		}
	}
	return ""
}
