package model

// Render lets the MCO render its pools before the operator has looked.
func (w *World) Render() { w.render() }

// Assign lets the MCO start on nodes before the operator has looked.
func (w *World) Assign() { w.assign() }
