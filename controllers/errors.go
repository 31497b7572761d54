package controllers

import (
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/katagate/katagate/internal/observe"
)

var errNoKataNodeCRD = errors.New("the CustomResourceDefinition of KataNodes is missing")

// isRace reports whether all that went wrong is that something changed since it
// was read.
func isRace(err error) bool {
	return err != nil && !slices.ContainsFunc(causes(err), func(err error) bool { return !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) })
}

// refusal returns the first error that retrying will not cure, and so that an
// admin must hear of. It is empty if there is none.
func refusal(err error) string {
	for _, err := range causes(err) {
		brokenWebhook := apierrors.IsInternalError(err) && strings.Contains(err.Error(), "webhook")
		isDenied := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
		if isDenied || brokenWebhook || errors.Is(err, errNoKataNodeCRD) || errors.Is(err, observe.ErrPodsTimeOut) {
			return err.Error()
		}
	}
	return ""
}

// causes undoes errors.Join.
func causes(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, err := range joined.Unwrap() {
		all = append(all, causes(err)...)
	}
	return all
}
