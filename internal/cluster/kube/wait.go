package kube

import (
	"context"
	"fmt"
	"time"
)

const pollInterval = 50 * time.Millisecond

// Eventually repeats an attempt until it succeeds. After the limit it returns the attempt's last error.
func Eventually(ctx context.Context, limit time.Duration, what string, attempt func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var last error
	for {
		err := attempt(limited)
		if err == nil {
			return nil
		}
		if last == nil || limited.Err() == nil {
			last = err
		}
		select {
		case <-limited.Done():
			if ctx.Err() != nil {
				return fmt.Errorf("%s: %w", what, context.Cause(ctx))
			}
			return fmt.Errorf("%s: gave up after %s: %w", what, limit, last)
		case <-time.After(pollInterval):
		}
	}
}
