// Package retry repeats a step until it works.
package retry

import (
	"context"
	"fmt"
	"time"
)

const (
	firstDelay = 20 * time.Millisecond
	maxDelay   = 200 * time.Millisecond
)

// Until calls step until it succeeds or ctx ends. The error then says what was
// being done, why ctx ended, and how the last attempt failed.
func Until(ctx context.Context, what string, step func() error) error {
	for delay := firstDelay; ; delay = min(2*delay, maxDelay) {
		err := step()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s (%w): %w", what, err, context.Cause(ctx))
		case <-time.After(delay):
		}
	}
}
