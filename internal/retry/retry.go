// Package retry repeats a call that a busy server has put off. It gives up
// within minutes, leaving longer outages to the queue's own retries.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	attempts  = 8
	firstWait = 100 * time.Millisecond // doubles each time: about 13 s in all
	maxWait   = time.Minute
)

type later struct {
	error
	wait time.Duration
}

func (l later) Unwrap() error { return l.error }

// Later marks err as worth another try. retryAfter is the server's Retry-After
// header, or "".
func Later(err error, retryAfter string) error {
	wait, _ := After(retryAfter) // with none, the usual wait is left
	return later{err, min(wait, maxWait)}
}

// Do repeats call for as long as it returns an error from Later, up to a limit.
// The error that Do returns is never so marked, so nested calls do not multiply.
func Do(ctx context.Context, call func() error) error {
	for attempt, wait := 1, firstWait; ; attempt, wait = attempt+1, wait*2 {
		err := call()
		var l later
		if !errors.As(err, &l) {
			return err
		}
		if attempt == attempts {
			return fmt.Errorf("after %d tries: %w", attempts, l.error)
		}
		select {
		case <-time.After(max(l.wait, wait*3/4+rand.N(wait/2))):
		case <-ctx.Done():
			return fmt.Errorf("%w, after: %w", ctx.Err(), l.error)
		}
	}
}
