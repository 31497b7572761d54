package model

import (
	"maps"
	"reflect"
	"time"
)

// Render lets the MCO render its pools before the operator has looked.
func (w *World) Render() { w.render() }

// Assign lets the MCO start on nodes before the operator has looked.
func (w *World) Assign() { w.assign() }

// RestartWithPresent returns a restart whose cache has one kind as it is now, and the others as they are then.
func RestartWithPresent[O object](w *World) (restart func()) {
	kind := reflect.TypeFor[O]()
	present := w.live[kind]
	return func() {
		listed := maps.Clone(w.live)
		listed[kind] = present
		w.restartOnto(listed)
	}
}

// LogLevelFile is what the MCO renders for a level.
var LogLevelFile = logLevelFile

// BootBeforeAnOutage lets the operator see a new boot, and then be down while the probe reports on it.
func (w *World) BootBeforeAnOutage(host *Host, outage time.Duration) {
	host.boot()
	w.Operate()
	host.runPods()
	w.advance(outage)
	w.Restart()
}
