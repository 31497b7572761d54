package controllers

import apierrors "k8s.io/apimachinery/pkg/api/errors"

// isRace reports whether all that went wrong is that something changed since it
// was read.
func isRace(err error) bool { return err != nil && refusal(err) == nil }

// refusal returns the first of the joined errors that is no mere race, or nil.
func refusal(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			if refused := refusal(err); refused != nil {
				return refused
			}
		}
		return nil
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
