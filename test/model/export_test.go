package model

import (
	"maps"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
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

// TestPods are the host's boot tests.
func (h *Host) TestPods() []*corev1.Pod { return h.bootTests(h.w.live) }

// OperateFor lets time pass for the operator alone, so that all pods stay as they are.
func (w *World) OperateFor(d time.Duration) {
	for range d / time.Minute {
		w.advance(time.Minute)
		w.Operate()
	}
}

// NoteGuestFailed tells the oracle of a failure that a story has made by hand.
func (h *Host) NoteGuestFailed() { h.noteGuestFailed() }

// CheckStatusAtRest judges all that people read, as a history does at its end.
func (w *World) CheckStatusAtRest() { w.checkStatusAtRest() }

// RunPods lets the node's kubelet and probe act once.
func (h *Host) RunPods() { h.runPods() }

// PickBackwards has the MCO take a pool's last node first.
func (w *World) PickBackwards() { w.picksBackwards = true }

// CountReboots has the oracle refuse a reboot that nobody asked for, as in a history.
func (w *World) CountReboots() { w.ownsItsNames = true }

// RebootsAsked is how many more reboots the oracle would accept.
func (h *Host) RebootsAsked() int { return h.rebootsAsked }

// AcceptsMassRemoval reports whether the oracle would take that reason for true.
func (w *World) AcceptsMassRemoval() bool { return w.mayBeMassRemoval(w.Config()) }
