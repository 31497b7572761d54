// Package identity answers: which KataConfig counts, and what was settled when it was first seen?
package identity

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
)

// Active picks the KataConfig that counts, which is nil if there is none, and
// returns the duplicates. One that was once a duplicate stays one: it would
// otherwise start reboots by surprise when the first is deleted.
func Active(configs []*katav1.KataConfig) (active *katav1.KataConfig, duplicates []*katav1.KataConfig) {
	var candidates []*katav1.KataConfig
	for _, config := range configs {
		switch {
		case IsClaimed(config):
			candidates = append(candidates, config)
		case memory.ReadConfig(config).Duplicate:
			duplicates = append(duplicates, config)
		case config.DeletionTimestamp.IsZero():
			candidates = append(candidates, config)
		}
	}
	if len(candidates) == 0 {
		return nil, duplicates
	}
	slices.SortFunc(candidates, func(a, b *katav1.KataConfig) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), ByAge(a, b))
	})
	return candidates[0], append(duplicates, candidates[1:]...)
}

// ByAge puts the oldest KataConfig first.
func ByAge(a, b *katav1.KataConfig) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// DuplicateMark is the memory that the duplicates of a KataConfig should have.
func DuplicateMark(active *katav1.KataConfig) string {
	leaving := active != nil && !active.DeletionTimestamp.IsZero() && active.Spec.DeletionPolicy == katav1.DeletionKeep
	return memory.Config{Duplicate: !leaving, Successor: leaving}.Encode()
}

// rank puts a claimed config first, as creation times tie within a second.
func rank(config *katav1.KataConfig) int {
	if IsClaimed(config) {
		return 0
	}
	return 1
}

// IsClaimed reports whether the KataConfig has our finalizer.
func IsClaimed(config *katav1.KataConfig) bool {
	return slices.Contains(config.Finalizers, katav1.Finalizer)
}
