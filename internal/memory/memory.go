// Package memory is all that katagate remembers from one pass to the next. Each
// fact is kept once, as JSON in an annotation of the object that it is about. An
// annotation changes in the same write as the label or pause that it explains, and
// it outlives a restore from backup, which drops every status.
package memory

import (
	"encoding/json"
)

// stored lists the types that have an annotation.
type stored interface {
	Node | Grant | Pool | Config
}

const nothing = "{}"

// recentVersions is how many values of one object's annotation are kept decoded.
const recentVersions = 4

// encode forgets a value that has no JSON form. Only a time that a node has forged has none.
func encode[T stored](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		return nothing
	}
	return string(data)
}

// decode takes an annotation that does not parse for an empty one.
func decode[T stored](annotation string) T {
	var value, empty T
	if annotation == "" || json.Unmarshal([]byte(annotation), &value) != nil {
		return empty
	}
	return value
}

// write sets an annotation, or removes it if there is nothing to remember.
func write[T stored](annotations map[string]string, key string, value T) {
	annotations[key] = encode(value)
	if annotations[key] == nothing {
		delete(annotations, key)
	}
}
