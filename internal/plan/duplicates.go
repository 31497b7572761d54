package plan

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// InForce picks the KataConfig that counts, which is nil if there is none, and
// returns the duplicates. One that was once a duplicate stays one: it would
// otherwise start reboots by surprise when the first is deleted.
func InForce(configs []*katav1.KataConfig) (inForce *katav1.KataConfig, duplicates []*katav1.KataConfig) {
	var candidates []*katav1.KataConfig
	for _, config := range configs {
		switch {
		case config.Status.Condition(katav1.ConditionReady).Reason == katav1.ReasonDuplicate && !IsClaimed(config):
			duplicates = append(duplicates, config)
		case config.DeletionTimestamp.IsZero() || IsClaimed(config):
			candidates = append(candidates, config)
		}
	}
	if len(candidates) == 0 {
		return nil, duplicates
	}
	slices.SortFunc(candidates, func(a, b *katav1.KataConfig) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return candidates[0], append(duplicates, candidates[1:]...)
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

// DuplicateStatus is the status of a KataConfig that is not in force.
func DuplicateStatus(config *katav1.KataConfig, now time.Time) katav1.KataConfigStatus {
	why := &cause{katav1.ReasonDuplicate, "An older KataConfig existed when this one was created, so this one does nothing. " +
		"Delete it, and edit the other; or create it again once the other is gone."}
	at := metav1.NewTime(now.Truncate(time.Second))
	return katav1.KataConfigStatus{
		ObservedGeneration: config.Generation,
		Conditions: []katav1.Condition{
			nextCondition(config, katav1.ConditionReady, false, why, at),
			nextCondition(config, katav1.ConditionInProgress, false, why, at),
			nextCondition(config, katav1.ConditionDegraded, true, why, at),
		},
	}
}
